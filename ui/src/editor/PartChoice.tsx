import { Labelled } from "../kit/Dialog";
import { t } from "../shell/language";

interface Props {
  columns?: string[];
  /** The option `within`. */
  value: unknown;
  onChange: (within: unknown) => void;
}

/** The part of a table in which a run may find rows gone. */
export function PartChoice({ columns = [], value, onChange }: Props) {
  const choices = new Map<string, string>([["null", t("The whole table", "整张表")]]);
  for (const name of typeof value === "string" ? [...columns, value] : columns)
    choices.set(
      JSON.stringify(name),
      t(`Only each "${name}" that the run has`, `仅限本次运行中出现的各“${name}”`),
    );
  const chosen = JSON.stringify(value);
  if (!choices.has(chosen)) choices.set(chosen, chosen);
  return (
    <>
      <Labelled label={t("Look for rows that are gone in", "查找已消失的行的范围")}>
        <select value={chosen} onChange={(event) => onChange(JSON.parse(event.target.value))}>
          {[...choices].map(([choice, label]) => (
            <option key={choice} value={choice}>
              {label}
            </option>
          ))}
        </select>
      </Labelled>
      <small>
        {t(
          "If rows fail, or most of them vanish at once, the table stays as it is until you accept the run.",
          "如果有行失败，或大部分行突然消失，表会保持原样，等你确认。",
        )}
      </small>
    </>
  );
}

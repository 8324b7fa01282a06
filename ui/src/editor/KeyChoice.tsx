import type { Schemas } from "../api/client";
import { ColumnList } from "../form/Collections";
import { Form } from "../form/Form";
import { listed } from "../form/schema";
import { Notice } from "../kit/States";
import { count, t } from "../shell/language";

interface Props {
  table?: Schemas["Table"] | null;
  value: string[];
  onChange: (key: string[]) => void;
}

/** The columns that tell one row from another. It warns if they do not, among the shown rows. */
export function KeyChoice({ table, value, onChange }: Props) {
  const columns = table?.columns.map(({ name }) => name) ?? [];
  const cells = value.map((name) => table?.values[columns.indexOf(name)] ?? []);
  const keys = (cells[0] ?? []).map((_, row) => JSON.stringify(cells.map((column) => column[row])));
  const repeats = count(keys.length - new Set(keys).size);
  const label = t("Key columns", "键（区分各行的列）");
  return (
    <div className="labelled">
      <span>{label}</span>
      <Form value={{ columns, live: false, known: {} }}>
        <ColumnList
          name="key"
          label={label}
          schema={{}}
          value={value.length ? value : null}
          onChange={(key) => onChange(listed(key).map(String))}
        />
      </Form>
      {!value.length && (
        <small>{t("Choose at least one column to go on.", "请至少选择一列作为键，才能导出。")}</small>
      )}
      {repeats !== "0" && (
        <Notice tone="warn">
          {t(
            `${repeats} of the shown rows repeat this key, and would overwrite one another. Add a column to it.`,
            `显示的行中有 ${repeats} 行的键重复，会互相覆盖。请再加一列作为键。`,
          )}
        </Notice>
      )}
    </div>
  );
}

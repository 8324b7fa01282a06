import { X } from "lucide-react";
import type { Schemas } from "../api/client";
import { IconButton } from "../kit/Button";
import { t } from "../shell/language";
import { useJob } from "./context";
import { EACH_WAY, pathsFrom, WAYS, type Way } from "./paths";

/** The selected entry's paths as a form, which does all that drawing them does. */
export function EntryPaths({ links }: { links: Schemas["EntryLinks"] }) {
  const { doc, at, lead } = useJob();
  const paths = pathsFrom(links);
  return (
    <div className="field">
      <span className="label">{t("What follows", "接下来")}</span>
      {paths.map(({ to, way }) => {
        const name = doc.paths[to]?.name;
        return (
          <div key={to} className="row path">
            <select
              aria-label={t(`When to go on to ${name}`, `何时转到 ${name}`)}
              value={way}
              onChange={({ target }) => lead(at, to, target.value as Way)}
            >
              {EACH_WAY.map((each) => (
                <option key={each} value={each}>
                  {WAYS[each].label}
                </option>
              ))}
            </select>
            <span className="grow clip">→ {name}</span>
            <IconButton
              icon={X}
              label={t(`Remove the path to ${name}`, `删除到 ${name} 的连线`)}
              onClick={() => lead(at, to, null)}
            />
          </div>
        );
      })}
      <select
        aria-label={t("Add a path", "添加连线")}
        value=""
        onChange={({ target }) => {
          const [way, to] = target.value.split(" ");
          lead(at, Number(to), way as Way);
        }}
      >
        <option value="">{t("Add a path…", "添加连线…")}</option>
        {EACH_WAY.map((way) => (
          <optgroup key={way} label={WAYS[way].label}>
            {doc.paths.map(
              ({ name }, to) =>
                !paths.some((path) => path.to === to) &&
                (to !== at || way === "failure") && (
                  <option key={to} value={`${way} ${to}`}>{`${WAYS[way].label} → ${name}`}</option>
                ),
            )}
          </optgroup>
        ))}
      </select>
      {!links.failure.length && (
        <label className="row path">
          <input
            type="checkbox"
            checked={links.ends_on_failure}
            onChange={() => lead(at, null, links.ends_on_failure ? null : "failure")}
          />
          {t("If it fails, end only this branch", "失败时只结束这条分支")}
        </label>
      )}
      <small>
        {links.failure.length || links.ends_on_failure
          ? t(
              "After a failure the job takes that path, and still ends as failed. A condition that does not hold is no failure.",
              "失败后作业沿失败连线继续，但结果仍记为失败。条件不成立不算失败。",
            )
          : t(
              "With no path for failure, the job stops here, and can be resumed from here.",
              "没有失败连线时，作业停在这里，之后可以从这里继续。",
            )}
      </small>
    </div>
  );
}

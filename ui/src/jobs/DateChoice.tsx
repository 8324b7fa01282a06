import { t } from "../shell/language";

const DATES = [
  ["today", t("The day of the run", "运行当天")],
  ["yesterday", t("The day before", "前一天")],
  ["today-7", t("Seven days before", "七天前")],
  ["week_start", t("Monday of that week", "当周周一")],
  ["month_start", t("The first of that month", "当月 1 日")],
  ["last_month_start", t("The first of the month before", "上月 1 日")],
  ["last_month_end", t("The last of the month before", "上月最后一天")],
];

/** A date keeps the spelling of the one that it replaces. */
function spelling(example: string) {
  if (/^20\d{6}$/.test(example)) return ":yyyyMMdd";
  if (/^\d{4}\/\d\d\/\d\d$/.test(example)) return ":yyyy/MM/dd";
  if (/^\d{4}年\d\d?月\d\d?日$/.test(example)) return ":yyyy年M月d日";
  return /^\$\{date\.[^:]*(:.*)\}$/.exec(example)?.[1] ?? "";
}

/** Makes a parameter a date that moves with each run. `usual` is the flow's own value for it. */
export function DateChoice(props: { value: string; usual: string; onChange: (value: string) => void }) {
  const { value, usual, onChange } = props;
  const name = /^\$\{date\.([^:]+).*\}$/.exec(value)?.[1];
  const fixed = usual.includes("{date.") ? "" : usual;
  return (
    <select
      aria-label={t("A date that moves with each run", "随运行日期变化")}
      value={DATES.some(([each]) => each === name) ? name : ""}
      onChange={({ target }) =>
        onChange(target.value ? `\${date.${target.value}${spelling(value || usual)}}` : fixed)
      }
    >
      <option value="">{t("As typed", "固定值")}</option>
      {DATES.map(([each, label]) => (
        <option key={each} value={each}>
          {label}
        </option>
      ))}
    </select>
  );
}

import { t } from "../shell/language";

const WEEK = t("Monday Tuesday Wednesday Thursday Friday Saturday Sunday", "一 二 三 四 五 六 日").split(" ");

export const EVERY_DAY = "* * *";

/** The days that the form offers, by the last three fields of a cron expression. */
export const DAYS = new Map<string, string>([
  [EVERY_DAY, t("Every day", "每天")],
  ["* * 1-5", t("Monday to Friday", "周一至周五")],
  ...WEEK.map((day, at): [string, string] => [`* * ${(at + 1) % 7}`, t(`Every ${day}`, `每周${day}`)]),
  ...Array.from({ length: 28 }, (_, at): [string, string] => [
    `${at + 1} * *`,
    t(`Day ${at + 1} of each month`, `每月 ${at + 1} 日`),
  ]),
  ["L * *", t("The last day of each month", "每月最后一天")],
]);

/** Nothing for an expression that the form cannot show. */
export function timeAndDays(cron?: string | null) {
  const [, minute = "", hour = "", days = ""] = /^(\d+) (\d+) (.+)$/.exec(cron ?? "") ?? [];
  return DAYS.has(days) ? { time: `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`, days } : undefined;
}

/** A time that is not filled in is passed on, for the server to refuse. */
export const asCron = (time: string, days: string) =>
  time.replace(/^0?(\d+):0?(\d+)$/, (_, hour, minute) => `${minute} ${hour} ${days}`);

export function inWords(when: string) {
  const known = timeAndDays(when);
  return known ? `${DAYS.get(known.days)}${t(" at ", " ")}${known.time}` : when;
}

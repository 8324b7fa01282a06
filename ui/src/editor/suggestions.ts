import type { Schemas } from "../api/client";
import type { Column } from "../grid/Grid";
import { t } from "../shell/language";
import type { NewStep } from "./context";
import { literal } from "./steps";

export interface Suggestion {
  label: string;
  step: NewStep;
}

const SHOWN_CHARACTERS = 200;
const LABELLED = /^[^\d:：/]{1,10}[:：](?!\/\/)/;
const PICTURE = /\.(png|jpe?g|gif|svg|webp|avif|ico)\b/i;

function most(values: string[], test: RegExp, share = 0.8) {
  return values.length > 0 && values.filter((value) => test.test(value)).length >= share * values.length;
}

export const filled = (values: (string | null)[] = []) => values.slice(0, 200).filter(Boolean) as string[];

export const areAddresses = (values: string[]) => most(values, /^https?:\/\//);

export const areLinks = (values: string[]) => areAddresses(values) && !most(values, PICTURE, 0.5);

/** Text as a pattern that matches just it. */
export const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Keeps the rows whose cell is this value. */
export function onlyValue(column: string, value: string): NewStep {
  // A long value reaches the grid cut short.
  const isCut = [...value].length === SHOWN_CHARACTERS;
  return {
    name: "filter",
    options: { column, ...(isCut ? { matches: `^${escaped(value)}` } : { equals: literal(value) }) },
  };
}

/** The steps that a column's values call for; and, for tidying, the same on all columns that need it. */
export function suggestFor(column: Column, { columns, values }: Schemas["Table"]): Suggestion[] {
  const all = columns.map((each, index) => suggest(each, values[index] ?? []));
  return (all[columns.indexOf(column)] ?? []).flatMap((own) => {
    const { name } = own.step;
    const alike = columns.filter((_, index) => all[index]?.some(({ step }) => step.name === name));
    if (!["trim", "strip_label", "half_width"].includes(name) || alike.length < 2) return [own];
    const label = t(
      `The same for all ${alike.length} such columns`,
      `对全部 ${alike.length} 个这样的列都这样做`,
    );
    return [own, { label, step: { name, options: { column: alike.map((each) => each.name) } } }];
  });
}

function suggest({ name: column, kind, filled: present }: Column, all: (string | null)[]): Suggestion[] {
  const values = filled(all);
  const found: Suggestion[] = [];
  const offer = (when: unknown, label: string, name: string, options = {}) =>
    when && found.push({ label, step: { name, options: { column, ...options } } });
  const some = (test: RegExp) => values.some((value) => test.test(value));
  const parts = (length: number) => Array.from({ length }, (_, index) => `${column}_${index + 1}`);
  if (kind === "text") {
    const label =
      most(values, LABELLED, 0.6) && values.map((value) => LABELLED.exec(value)?.[0]).find(Boolean);
    const number = most(values, /^\s*[-+¥￥$]?(?!0\d)[\d,]{1,14}(\.\d+)?\s*[万亿]?元?\s*$/);
    const date = most(values, /^\s*\d{4}\s*[-/.年]\s*\d{1,2}\s*[-/.月]\s*\d{1,2}/);
    const phone = most(values, /^(\+?86)?(1[3-9]\d{9}|0\d{2,3}-\d{7,8})$/);
    const link = most(values, /^https?:/);
    const simple = !(label || number || date || phone || link);
    offer(some(/^\s|\s$/), t("Trim white space", "清除两端的空白"), "trim");
    offer(label, t(`Remove the label "${label}"`, `去掉标签“${label}”`), "strip_label");
    offer(some(/[０-９Ａ-Ｚａ-ｚ]/), t("Make characters half-width", "全角转半角"), "half_width");
    offer(some(/&(#\d+|[a-z]+);/), t("Decode HTML entities", "解码 HTML 实体"), "unescape", { as: "html" });
    const epoch = most(values, /^1\d{12}$/) ? "milliseconds" : most(values, /^1\d{9}$/) && "seconds";
    offer(epoch, t("Convert timestamps to times", "时间戳转换为时间"), "convert", { to: "datetime", epoch });
    offer(number && !phone, t("Convert to numbers", "转换为数字"), "convert", { to: "decimal" });
    offer(date, t("Convert to dates", "转换为日期"), "convert", { to: some(/:\d\d/) ? "datetime" : "date" });
    const within = "\\d{4}[-/.年]\\d\\d?[-/.月]\\d\\d?日?";
    offer(!(date || link) && most(values, new RegExp(within)), t("Extract the date", "提取日期"), "regex", {
      pattern: within,
    });
    offer(phone, t("Verify phone numbers", "校验电话号码"), "verify", { as: "phone" });
    const range = simple && most(values, /^[\d.]+\s*[kK千万]?\s*[-~～至]\s*[\d.]+\D{0,6}$/);
    offer(range, t("Split the range", "拆分为最小值和最大值"), "split_range", { into: parts(2) });
    const address = simple && most(values, /^.{2,8}(省|市|自治区).{2,}/, 0.6);
    const places = t("province city district", "省 市 区县").split(" ");
    offer(address, t("Split into province, city, district", "拆分省市区"), "split_address", { into: places });
    offer(
      simple && !range && most(values, /^\D{0,8}\d[\d,.]*\D{0,8}$/),
      t("Extract the number", "提取数字"),
      "extract_number",
    );
    const dated = simple && !range && most(values, /(?<!\d)(19|20)\d\d(?!\d)/);
    const year = { pattern: "(?:^|\\D)((?:19|20)\\d\\d)(?:\\D|$)", into: `${column}_${t("year", "年份")}` };
    offer(dated || date, t("Extract the year", "提取年份"), "regex", year);
    const by = [..."-|/>、;；,，"].find(
      (mark) => values.filter((each) => each.includes(mark)).length > 0.7 * values.length,
    );
    if (by && simple && !range) {
      const pieces = Math.min(8, Math.max(...values.map((value) => value.split(by).length)));
      offer(true, t(`Split at "${by}"`, `按“${by}”拆分为多列`), "split", {
        by: literal(by),
        into: parts(pieces),
      });
    }
  }
  offer(most(values, /^\{"/), t("Spread JSON into columns", "JSON 展开为多列"), "flatten");
  offer(most(values, /^\[[{"\d]/), t("One row for each item", "列表展开为多行"), "explode");
  offer(present < all.length, t("Remove rows where it is empty", "删除此列为空的行"), "filter", {
    empty: false,
  });
  return found;
}

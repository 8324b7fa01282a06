import { useState } from "react";
import { api, got, query } from "../api/client";
import type { Column } from "../grid/Grid";
import { Dialog, Labelled } from "../kit/Dialog";
import { Tabs } from "../kit/Tabs";
import { t } from "../shell/language";
import { useEditor } from "./context";
import { literal } from "./steps";
import { escaped } from "./suggestions";

interface Test {
  label: string;
  /** The options of `filter` that test it. It takes as many values as the dialog asks for. */
  options: (...values: string[]) => Record<string, unknown>;
  /** Its values must be numbers or dates. */
  compares?: boolean;
}

const test = (label: string, options: Test["options"]): Test => ({ label, options });
const comparison = (label: string, options: Test["options"]): Test => ({ label, options, compares: true });

const IS = test(t("is", "等于"), (text) => ({ equals: literal(text) }));
const EMPTY = test(t("is empty", "为空"), () => ({ empty: true }));
const BETWEEN = comparison(t("is between", "介于"), (min, max) => ({ min, max }));
const SIZES = [
  comparison(t("is at least", "大于或等于"), (min) => ({ min })),
  comparison(t("is at most", "小于或等于"), (max) => ({ max })),
  comparison(t("is greater than", "大于"), (above) => ({ above })),
  comparison(t("is less than", "小于"), (below) => ({ below })),
  BETWEEN,
];
const TEXTS = [
  test(t("contains", "包含"), (text) => ({ matches: escaped(text) })),
  IS,
  test(t("starts with", "开头是"), (text) => ({ matches: `^${escaped(text)}` })),
  test(t("ends with", "结尾是"), (text) => ({ matches: `${escaped(text)}$` })),
  ...SIZES,
  test(t("matches the pattern", "匹配正则表达式"), (matches) => ({ matches })),
  EMPTY,
];
const TESTS: Record<Column["kind"], Test[]> = {
  text: TEXTS,
  json: TEXTS,
  number: [{ ...IS, compares: true }, ...SIZES, EMPTY],
  date: [
    { ...IS, compares: true },
    comparison(t("is on or after", "不早于"), (min) => ({ min })),
    comparison(t("is on or before", "不晚于"), (max) => ({ max })),
    comparison(t("is after", "晚于"), (above) => ({ above })),
    comparison(t("is before", "早于"), (below) => ({ below })),
    BETWEEN,
    EMPTY,
  ],
  boolean: [
    test(t("is yes", "为“是”"), () => ({ equals: "true" })),
    test(t("is no", "为“否”"), () => ({ equals: "false" })),
    EMPTY,
  ],
};

export function FilterDialog({ column, onClose }: { column: Column; onClose: () => void }) {
  const { insert, setPanel } = useEditor();
  const { name, kind } = column;
  const [way, setWay] = useState("keep");
  const [chosen, setChosen] = useState(0);
  const [typed, setTyped] = useState(["", ""]);
  const { options, compares } = TESTS[kind][chosen] ?? EMPTY;
  const values = typed.slice(0, options.length);
  async function filter() {
    for (const text of compares ? values : [])
      await got(api.GET("/api/preview/bound", query({ kind, text })));
    const others = way === "split" ? t("split off", "分出的行") : null;
    const fate = { ...(way !== "keep" && { invert: true }), ...(others && { others }) };
    const doc = await insert([{ name: "filter", options: { column: name, ...options(...values), ...fate } }]);
    const step = doc?.focus?.at(-1);
    if (others && step !== undefined) setPanel({ show: "export", rows: { step, output: others } });
  }
  const example = kind === "date" ? column.top[0]?.value : t("such as 12000", "如 12000 或 1.2万");
  return (
    <Dialog
      title={t(`Filter by "${name}"`, `按“${name}”筛选`)}
      onClose={onClose}
      submit={{ label: t("Filter", "筛选"), action: filter }}
    >
      <Tabs
        value={way}
        onChange={setWay}
        tabs={[
          ["keep", t("Keep the rows that fit", "保留符合条件的行")],
          ["drop", t("Remove them", "删除符合条件的行")],
          ["split", t("Export them apart", "把它们单独导出")],
        ]}
      />
      <div className="pairs">
        <Labelled label={t("Condition", "条件")}>
          <select value={chosen} onChange={(event) => setChosen(Number(event.target.value))}>
            {TESTS[kind].map(({ label }, index) => (
              <option key={label} value={index}>
                {label}
              </option>
            ))}
          </select>
        </Labelled>
        <div className="stack">
          {values.map((text, index) => (
            <Labelled key={index} label={index ? t("and", "至") : t("Value", "值")}>
              <input
                required
                placeholder={compares ? example : undefined}
                value={text}
                onChange={(event) => setTyped(typed.with(index, event.target.value))}
              />
            </Labelled>
          ))}
        </div>
      </div>
    </Dialog>
  );
}

import { useState } from "react";
import { Dialog, Labelled } from "../kit/Dialog";
import { Tabs } from "../kit/Tabs";
import { t } from "../shell/language";
import { useEditor } from "./context";
import { escaped } from "./suggestions";

/** Each condition, with the options of `filter` that test it. */
const TESTS: [string, (text: string) => Record<string, unknown>][] = [
  [t("contains", "包含"), (text) => ({ matches: escaped(text) })],
  [t("is", "等于"), (text) => ({ matches: `^${escaped(text)}$` })],
  [t("starts with", "开头是"), (text) => ({ matches: `^${escaped(text)}` })],
  [t("ends with", "结尾是"), (text) => ({ matches: `${escaped(text)}$` })],
  [t("is at least", "大于或等于"), (min) => ({ min })],
  [t("is at most", "小于或等于"), (max) => ({ max })],
  [t("matches the pattern", "匹配正则表达式"), (matches) => ({ matches })],
  [t("is empty", "为空"), () => ({ empty: true })],
];

export function FilterDialog({ column, onClose }: { column: string; onClose: () => void }) {
  const { insert } = useEditor();
  const [way, setWay] = useState("keep");
  const [test, setTest] = useState(0);
  const [text, setText] = useState("");
  const options = { column, ...TESTS[test]?.[1](text), ...(way === "drop" && { invert: true }) };
  return (
    <Dialog
      title={t(`Filter by "${column}"`, `按“${column}”筛选`)}
      onClose={onClose}
      submit={{ label: t("Filter", "筛选"), action: () => insert([{ name: "filter", options }]) }}
    >
      <Tabs
        value={way}
        onChange={setWay}
        tabs={[
          ["keep", t("Keep the rows that fit", "保留符合条件的行")],
          ["drop", t("Remove the rows that fit", "删除符合条件的行")],
        ]}
      />
      <div className="pairs">
        <Labelled label={t("Condition", "条件")}>
          <select value={test} onChange={(event) => setTest(Number(event.target.value))}>
            {TESTS.map(([label], index) => (
              <option key={label} value={index}>
                {label}
              </option>
            ))}
          </select>
        </Labelled>
        {!("empty" in options) && (
          <Labelled label={t("Value", "值")}>
            <input required value={text} onChange={(event) => setText(event.target.value)} />
          </Labelled>
        )}
      </div>
    </Dialog>
  );
}

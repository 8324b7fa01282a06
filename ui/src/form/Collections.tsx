import { Plus, X } from "lucide-react";
import { use } from "react";
import { IconButton } from "../kit/Button";
import { Code } from "../kit/Code";
import { TextInput } from "../kit/TextInput";
import { t } from "../shell/language";
import { Control, type ControlProps } from "./Control";
import { Form } from "./Form";
import { isMap, listed, orNull, type Schema } from "./schema";
import { useRows } from "./useRows";

export function ColumnList({ label, value, onChange }: ControlProps) {
  const chosen = listed(value).map(String);
  const others = use(Form).columns.filter((column) => !chosen.includes(column));
  return (
    <div className="chips">
      {Array.isArray(value) && !value.length && (
        <span className="chip">
          {t("None", "一列也不要")}
          <IconButton icon={X} label={t("Reset", "恢复默认")} onClick={() => onChange(null)} />
        </span>
      )}
      {chosen.map((column) => (
        <span key={column} className="chip">
          <span className="clip">{column}</span>
          <IconButton
            icon={X}
            label={t(`Remove ${column}`, `移除 ${column}`)}
            onClick={() => onChange(orNull(chosen.filter((each) => each !== column)))}
          />
        </span>
      ))}
      {others.length > 0 && (
        <select aria-label={label} value="" onChange={({ target }) => onChange([...chosen, target.value])}>
          <option value="">{t("Add a column…", "添加列…")}</option>
          {others.map((column) => (
            <option key={column} value={column}>
              {column}
            </option>
          ))}
        </select>
      )}
      <TextInput
        key={chosen.length}
        aria-label={t(`${label}: another name`, `${label}：其他列名`)}
        placeholder={t("or type a name", "或输入列名")}
        value=""
        onCommit={(name) => name && !chosen.includes(name) && onChange([...chosen, name])}
      />
    </div>
  );
}

/** A list of texts, one on each line. */
export function Lines({ label, value, onChange }: ControlProps) {
  const { live } = use(Form);
  const [lines, change] = useRows(
    value,
    onChange,
    (value) => listed(value).map(String),
    (lines) => orNull(lines.filter(Boolean)),
  );
  return (
    <Code
      language="text"
      label={label}
      hint={t("One on each line", "每行一个")}
      live={live}
      value={lines.join("\n")}
      onCommit={(text) => change(text.split("\n"))}
    />
  );
}

/** `schema` is that of one item. */
export function ItemList({ value, onChange, ...item }: ControlProps) {
  const [rows, change] = useRows(value, onChange, listed, (rows) =>
    orNull(rows.filter((each) => each !== null)),
  );
  const items = rows.length ? rows : [null];
  return (
    <div className="items">
      {items.map((each, index) => (
        <div key={index} className="row">
          <Control {...item} value={each} onChange={(changed) => change(items.with(index, changed))} />
          {index === items.length - 1 && each !== null && (
            <IconButton
              icon={Plus}
              label={t("Add another", "再加一项")}
              onClick={() => change([...items, null])}
            />
          )}
          {items.length > 1 && (
            <IconButton
              icon={X}
              label={t("Remove", "移除")}
              onClick={() => change(items.toSpliced(index, 1))}
            />
          )}
        </div>
      ))}
    </div>
  );
}

/** "count", or one total of one column, as in {sum: price}. */
export function Total({ label, value, onChange, totals }: ControlProps & { totals: Schema }) {
  const { columns } = use(Form);
  const [total, column] = (isMap(value) && Object.entries(value)[0]) || [value, null];
  const change = (total: unknown, column: unknown) =>
    onChange(total === "count" && !column ? total : { [String(total ?? "sum")]: column ?? columns[0] });
  return (
    <div className="items">
      <Control
        name=""
        label={label}
        schema={totals}
        value={total}
        onChange={(each) => change(each, column)}
      />
      <Control
        name=""
        label={`${label}: ${t("column", "列")}`}
        schema={{ type: "string", "x-kind": "column" }}
        value={column}
        onChange={(each) => change(total, each)}
      />
    </div>
  );
}

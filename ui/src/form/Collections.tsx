import { Plus, X } from "lucide-react";
import { use, useState } from "react";
import { Button, IconButton } from "../kit/Button";
import { complain } from "../kit/toast";
import { t } from "../shell/language";
import { Control, type ControlProps } from "./Control";
import { Form } from "./Form";
import { isMap, listed, plain, type Schema } from "./schema";

const orNull = <T,>(items: T[]) => (items.length ? items : null);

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
    </div>
  );
}

/** `schema` is that of one item. */
export function ItemList({ value, onChange, ...item }: ControlProps) {
  const items = listed(value);
  const [spareAt, setSpareAt] = useState(-1);
  const length = items.length + Number(!items.length || spareAt === items.length);
  function change(index: number, changed: unknown) {
    setSpareAt(-1);
    onChange(orNull(items.toSpliced(index, 1, ...(changed === null ? [] : [changed]))));
  }
  return (
    <div className="items">
      {Array.from({ length }, (_, index) => (
        <div key={index} className="row">
          <Control {...item} value={items[index]} onChange={(changed) => change(index, changed)} />
          {index === length - 1 && index < items.length && (
            <IconButton
              icon={Plus}
              label={t("Add another", "再加一项")}
              onClick={() => setSpareAt(items.length)}
            />
          )}
          {length > 1 && (
            <IconButton icon={X} label={t("Remove", "移除")} onClick={() => change(index, null)} />
          )}
        </div>
      ))}
    </div>
  );
}

/** A map. A new pair joins it once it has both a name and a value. */
export function Pairs({ label, schema, value, onChange }: ControlProps) {
  const form = use(Form);
  const pairs = Object.entries(isMap(value) ? value : {});
  const [spare, setSpare] = useState<[string, unknown] | null>(null);
  const shown: [string, unknown][] = spare || !pairs.length ? [...pairs, spare ?? ["", null]] : pairs;
  const names: Schema = { type: "string", ...schema.propertyNames };
  function change(index: number, pair: [string, unknown] | null) {
    if (pair && pairs.some(([name], other) => name === pair[0] && other !== index))
      return complain(t(`"${pair[0]}" is there already.`, `“${pair[0]}”已经存在。`));
    if (index === pairs.length) {
      const whole = pair?.[0] && pair[1] !== null;
      setSpare(whole ? null : pair);
      if (!whole) return;
    }
    const changed = pairs.toSpliced(index, 1, ...(pair ? [pair] : []));
    onChange(changed.length ? Object.fromEntries(changed) : null);
  }
  return (
    <div className="items">
      {shown.map(([name, inner], index) => (
        <div key={index} className="pair">
          <Form value={{ ...form, live: false }}>
            <Control
              name=""
              label={`${label}: ${t("name", "名称")}`}
              schema={{ ...names, default: names["x-kind"] ? null : t("name", "名称") }}
              value={name}
              onChange={(renamed) => change(index, [String(renamed ?? name), inner])}
            />
          </Form>
          <Control
            name=""
            label={name || label}
            schema={plain(schema.additionalProperties as Schema)}
            value={inner}
            onChange={(changed) => change(index, [name, changed ?? ""])}
          />
          <IconButton icon={X} label={t("Remove", "移除")} onClick={() => change(index, null)} />
        </div>
      ))}
      {shown.length === pairs.length && (
        <Button look="quiet" icon={Plus} onClick={() => setSpare(["", null])}>
          {t("Add", "添加")}
        </Button>
      )}
    </div>
  );
}

/** "count", or one total of one column, as in {sum: price}. */
export function Total({ label, value, onChange, totals }: ControlProps & { totals: string[] }) {
  const { columns } = use(Form);
  const [total, column] = (isMap(value) && Object.entries(value)[0]) || [value, null];
  const change = (total: unknown, column: unknown) =>
    onChange(total === "count" && !column ? total : { [String(total ?? "sum")]: column ?? columns[0] });
  return (
    <div className="items">
      <Control
        name=""
        label={label}
        schema={{ enum: totals }}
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

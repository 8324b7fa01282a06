import { Plus, X } from "lucide-react";
import { type ReactNode, use } from "react";
import { Button, IconButton } from "../kit/Button";
import { complain } from "../kit/toast";
import { t } from "../shell/language";
import { Control, type ControlProps } from "./Control";
import { Form } from "./Form";
import { isMap, listed, orNull, plain, type Schema } from "./schema";
import { useRows } from "./useRows";

type Pair = [name: string, value: unknown];

const pairsOf = (value: unknown): Pair[] => Object.entries(isMap(value) ? value : {});
const whole = (pairs: Pair[]) => pairs.filter(([name, value]) => name && value !== null);

/** A map. A new pair joins it once it has both a name and a value. */
export function Pairs({ label, schema, value, onChange }: ControlProps) {
  const form = use(Form);
  const [pairs, change] = useRows(value, onChange, pairsOf, (pairs) =>
    whole(pairs).length ? Object.fromEntries(whole(pairs)) : null,
  );
  const names: Schema = { type: "string", ...schema.propertyNames };
  return (
    <PairRows pairs={pairs} onChange={change}>
      {([name, inner], put) => (
        <>
          <Form value={{ ...form, live: false }}>
            <Control
              name=""
              label={`${label}: ${t("name", "名称")}`}
              schema={{ ...names, default: names["x-kind"] ? null : t("name", "名称") }}
              value={name}
              onChange={(renamed) =>
                renamed !== name && pairs.some(([other]) => other === renamed)
                  ? complain(t(`"${renamed}" is there already.`, `“${renamed}”已经存在。`))
                  : put([String(renamed ?? name), inner])
              }
            />
          </Form>
          <Control
            name=""
            label={name || label}
            schema={plain(schema.additionalProperties as Schema)}
            value={inner}
            onChange={(changed) => put([name, changed ?? ""])}
          />
        </>
      )}
    </PairRows>
  );
}

/** The columns by which the rows of two tables match. A name that both have stands alone. */
export function KeyPairs({ value, onChange }: ControlProps) {
  const [first = [], second = []] = use(Form).byInput ?? [];
  const [pairs, change] = useRows(
    value,
    onChange,
    (value) => listed(value).flatMap((key): Pair[] => (isMap(key) ? pairsOf(key) : [[String(key), key]])),
    (pairs) => orNull(whole(pairs).map(([left, right]) => (left === right ? left : { [left]: right }))),
  );
  const choice = (label: string, columns: string[], chosen: unknown, choose: (name: unknown) => void) => (
    <Form value={{ columns, live: false, known: {} }}>
      <Control
        name=""
        label={label}
        schema={{ type: "string", "x-kind": "column" }}
        value={chosen}
        onChange={choose}
      />
    </Form>
  );
  return (
    <PairRows pairs={pairs} onChange={change}>
      {([left, right], put) => (
        <>
          {choice(t("The first table's column", "第一个表的列"), first, left, (name) =>
            put([String(name ?? ""), right ?? (second.includes(String(name)) ? name : null)]),
          )}
          {choice(t("The second table's column", "第二个表的列"), second, right, (name) => put([left, name]))}
        </>
      )}
    </PairRows>
  );
}

function PairRows(props: {
  pairs: Pair[];
  onChange: (pairs: Pair[]) => void;
  children: (pair: Pair, put: (pair: Pair) => void) => ReactNode;
}) {
  const { onChange, children } = props;
  const pairs: Pair[] = props.pairs.length ? props.pairs : [["", null]];
  return (
    <div className="items">
      {pairs.map((pair, index) => (
        <div key={index} className="pair">
          {children(pair, (changed) => onChange(pairs.with(index, changed)))}
          <IconButton
            icon={X}
            label={t("Remove", "移除")}
            onClick={() => onChange(pairs.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button look="quiet" icon={Plus} onClick={() => onChange([...pairs, ["", null]])}>
        {t("Add", "添加")}
      </Button>
    </div>
  );
}

import { use } from "react";
import { Code } from "../kit/Code";
import { TextInput } from "../kit/TextInput";
import { t } from "../shell/language";
import { ColumnList, ItemList, Lines, Total } from "./Collections";
import { Fields, Form } from "./Form";

import { KeyPairs, Pairs } from "./Pairs";
import { Json, TypedRows } from "./Structured";
import { isMap, listed, numberOrText, plain, type Schema, type Values, withValue } from "./schema";

import { useOffered } from "./useOffered";

export interface ControlProps {
  name: string;
  label: string;
  schema: Schema;
  value: unknown;
  onChange: (value: unknown) => void;
}

/** The input that suits an option's type. */
export function Control(props: ControlProps) {
  const { name, label, schema, value, onChange } = props;
  const { columns, live, known, byInput } = use(Form);
  const kind = schema["x-kind"];
  const text = String(value ?? "");
  const usual = schema.default == null || typeof schema.default === "object" ? "" : String(schema.default);
  const commit = (typed: string) => onChange(typed === "" ? null : typed);
  const choose = (choices: [string, string][], parse: (choice: string) => unknown = (choice) => choice) => (
    <select
      aria-label={label}
      value={text || usual}
      onChange={({ target }) => onChange(target.value ? parse(target.value) : null)}
    >
      {!usual && <option value="">—</option>}
      {text && !choices.some(([choice]) => choice === text) && <option>{text}</option>}
      {choices.map(([choice, shown]) => (
        <option key={choice} value={choice}>
          {shown}
        </option>
      ))}
    </select>
  );

  if (name === "on" && byInput) return <KeyPairs {...props} />;
  if (name === "rows" && schema.anyOf) return <TypedRows {...props} />;
  if (name === "json") return <Json {...props} />;
  if (name === "script" && !kind)
    return <Code language="javascript" label={label} value={text} onCommit={commit} />;
  if (schema.enum)
    return choose(schema.enum.map((choice) => [choice, schema["x-labels"]?.[choice] ?? choice]));
  if (schema.type === "boolean" && schema.default === null)
    return choose(
      [
        ["true", t("Yes", "是")],
        ["false", t("No", "否")],
      ],
      (choice) => choice === "true",
    );
  if (schema.type === "boolean")
    return (
      <input
        type="checkbox"
        className="switch"
        aria-label={label}
        checked={(text || usual) === "true"}
        onChange={({ target }) => onChange(target.checked === schema.default ? null : target.checked)}
      />
    );
  if (kind === "column" && columns.length) return choose(columns.map((column) => [column, column]));
  if (kind === "sql" || kind === "python" || (kind === "template" && !known[name]))
    return (
      <Code
        language={kind}
        label={label}
        hint={usual}
        columns={columns}
        live={live}
        value={text}
        onCommit={commit}
      />
    );
  if (schema.type === "string" && (kind === "text" || text.includes("\n")))
    return <Code language="text" label={label} live={live} value={text} onCommit={commit} />;
  if (schema.type === "string")
    return (
      <TextInput
        keeps
        aria-label={label}
        className={kind === "selector" ? "mono" : ""}
        placeholder={usual}
        suggestions={known[name] ?? (name === "column" ? columns : undefined)}
        live={live}
        value={text}
        onCommit={commit}
      />
    );
  if (schema.properties) return <Nested {...props} />;
  // A field may be written as just its type.
  const typed = schema.anyOf?.find((each) => each.properties?.type);
  if (typed) return <Typed {...props} schema={typed} />;
  if (schema.type === "array") return <List {...props} />;
  if (schema.type === "object" && isMap(schema.additionalProperties) && !Array.isArray(value))
    return <Pairs {...props} />;
  if (schema.type === "object" && schema.additionalProperties === true)
    return <Pairs {...props} schema={{ ...schema, additionalProperties: {} }} />;
  // A map by column may be written as just its columns.
  if (schema.propertyNames?.["x-kind"] === "column" && Array.isArray(value) && columns.length)
    return <ColumnList {...props} />;
  const totals = schema.anyOf?.find((each) => each.propertyNames?.enum)?.propertyNames;
  if (totals) return <Total {...props} totals={totals} />;
  const shape = schema.anyOf && shapeOf(schema.anyOf, value);
  if (shape) return <Control {...props} schema={shape} />;
  if (typeof value === "object" && value !== null) return <Json {...props} />;
  return (
    <TextInput
      keeps
      aria-label={label}
      inputMode={schema.type ? "decimal" : undefined}
      placeholder={usual}
      live={live}
      value={text}
      onCommit={(typed) => onChange(numberOrText(typed))}
    />
  );
}

/** Of the forms that an option may take: the one that its value has, or else the first that is not just text. */
function shapeOf(shapes: Schema[], value: unknown) {
  const type = Array.isArray(value) ? "array" : isMap(value) ? "object" : null;
  if (type) return shapes.find((each) => each.type === type);
  const fields = shapes.find((each) => each.properties);
  return shapes.find((each) => each.enum) ?? fields ?? shapes.find((each) => each.type === "array");
}

function List(props: ControlProps) {
  const { columns, known, byInput } = use(Form);
  const item = plain(props.schema.items);
  const items = listed(props.value);
  const second = props.name === "columns" ? byInput?.[1] : undefined;
  if (second?.length)
    return (
      <Form value={{ columns: second, live: false, known }}>
        <ColumnList {...props} />
      </Form>
    );
  if (item["x-kind"] === "column" && columns.length) return <ColumnList {...props} />;
  const isText = (item.type ?? "string") === "string" && !item.anyOf && !item.enum && !known[props.name];
  const fitsLines = items.every((each) => typeof each !== "object" && /^.+$/.test(String(each)));
  return isText && fitsLines ? <Lines {...props} /> : <ItemList {...props} schema={item} />;
}

/** An option that is a map of options. */
function Nested({ schema, value, onChange }: ControlProps) {
  const values = isMap(value)
    ? value
    : typeof value === "string" && schema.properties?.column
      ? sortKey(value)
      : {};
  const keys = useOffered(schema, values);
  const change = (key: string, inner: unknown) => {
    const changed = withValue(values, key, inner);
    onChange(Object.keys(changed).length ? changed : null);
  };
  return (
    <details className="nested" open={value != null || schema.default !== null || undefined}>
      <summary>{t("Settings", "设置")}</summary>
      <Fields schema={schema} keys={keys} values={values} onChange={change} />
    </details>
  );
}

/** Its type, with its other options folded away. */
function Typed({ label, schema, value, onChange }: ControlProps) {
  const { type = value == null ? "" : "text", ...others } = isMap(value)
    ? value
    : { type: value ?? undefined };
  const keys = Object.keys(schema.properties ?? {}).filter((key) => key !== "type");
  const change = (kind: unknown, more: Values) =>
    onChange(Object.keys(more).length ? { type: kind || "text", ...more } : kind);
  return (
    <div>
      <select aria-label={label} value={String(type)} onChange={({ target }) => change(target.value, others)}>
        {!type && <option value="">{t("Type…", "选择类型…")}</option>}
        {schema.properties?.type?.enum?.map((choice) => (
          <option key={choice} value={choice}>
            {schema.properties?.type?.["x-labels"]?.[choice] ?? choice}
          </option>
        ))}
      </select>
      <details className="nested" open={Object.keys(others).length > 0 || undefined}>
        <summary>{t("Settings", "设置")}</summary>
        <Fields
          schema={schema}
          keys={keys}
          values={others}
          onChange={(key, inner) => change(type, withValue(others, key, inner))}
        />
      </details>
    </div>
  );
}

/** The long form of "price desc". */
const sortKey = (text: string) => ({
  column: text.replace(/ (asc|desc)$/i, ""),
  ...(/ desc$/i.test(text) && { descending: true }),
});

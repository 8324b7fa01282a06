import { createContext, type ReactNode } from "react";
import { t } from "../shell/language";
import { Control } from "./Control";
import { plain, type Schema, type Values } from "./schema";

export const Form = createContext({
  columns: [] as string[],
  /** Whether text is committed as it is typed. */
  live: false,
  /** What to suggest, by the option's name. */
  known: {} as Record<string, string[] | undefined>,
});

interface Props {
  schema: Schema;
  keys: string[];
  values: Values;
  /** Null unsets the option. */
  onChange: (key: string, value: unknown) => void;
  below?: (key: string) => ReactNode;
}

/** Some options of a declaration, each with its label and help. */
export function Fields({ schema, keys, values, onChange, below }: Props) {
  return keys.map((key) => {
    const option = plain(schema.properties?.[key]);
    const label = option.title ?? key;
    const inline = option.type === "boolean" && option.default !== null;
    return (
      <div key={key} className={`field ${inline ? "inline" : ""}`}>
        <span className="label">
          {label}
          {schema.required?.includes(key) && values[key] == null && <em>{t("required", "必填")}</em>}
          <code>{label.toLowerCase().replaceAll(" ", "_") !== key && key}</code>
        </span>
        <Control
          name={key}
          label={label}
          schema={option}
          value={values[key]}
          onChange={(value) => onChange(key, value)}
        />
        {below?.(key)}
        <small>{option.description}</small>
      </div>
    );
  });
}

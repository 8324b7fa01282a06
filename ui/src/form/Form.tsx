import { createContext, type ReactNode } from "react";
import { t } from "../shell/language";
import { Control } from "./Control";
import { plain, type Schema, type Values } from "./schema";

interface Surroundings {
  columns: string[];
  /** For a step that combines tables, the columns of each. */
  byInput?: string[][];
  /** Whether text is committed as it is typed. */
  live: boolean;
  /** What to suggest, by the option's name. */
  known: Record<string, string[] | undefined>;
}

export const Form = createContext<Surroundings>({ columns: [], live: false, known: {} });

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
      <div key={key} data-option={key} className={`field ${inline ? "inline" : ""}`}>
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

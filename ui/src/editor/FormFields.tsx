import type { Schemas } from "../api/client";
import { Labelled } from "../kit/Dialog";

type Values = Record<number, string>;

/** The other fields of a site's search form. `values` holds those that the user has set. */
export function FormFields(props: {
  fields: Schemas["FormField"][];
  values: Values;
  onChange: (values: Values) => void;
}) {
  return (
    <div className="wrap">
      {props.fields.map((field) => {
        const value = props.values[field.element] ?? field.value;
        const set = (to: string) => props.onChange({ ...props.values, [field.element]: to });
        if (field.kind === "tick")
          return (
            <label key={field.element} className="row">
              <input
                type="checkbox"
                checked={!!value}
                onChange={({ target }) => set(target.checked ? "on" : "")}
              />
              {field.label}
            </label>
          );
        return (
          <Labelled key={field.element} label={field.label}>
            {field.kind === "text" ? (
              <input value={value} onChange={({ target }) => set(target.value)} />
            ) : (
              <select value={value} onChange={({ target }) => set(target.value)}>
                {!field.value && <option value="" />}
                {field.choices.map(({ element, label }) => (
                  <option key={element} value={element}>
                    {label}
                  </option>
                ))}
              </select>
            )}
          </Labelled>
        );
      })}
    </div>
  );
}

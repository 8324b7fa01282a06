import { type ComponentProps, useState } from "react";
import { Labelled } from "./Dialog";

/** A dialog's texts, and a labelled input for each. */
export function useFields<Form extends Record<string, string>>(first: Form) {
  const [form, setForm] = useState(first);
  const field = (name: keyof Form, label: string, more?: ComponentProps<"input">) => (
    <Labelled label={label}>
      <input
        {...more}
        value={form[name]}
        onChange={({ target }) => setForm({ ...form, [name]: target.value })}
      />
    </Labelled>
  );
  return { form, field };
}

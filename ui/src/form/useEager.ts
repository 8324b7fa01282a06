import { useState } from "react";
import type { Values } from "./schema";

/** A form's values with its changes shown at once, so that a field does not flicker while one is saved. */
export function useEager(saved: Values, save: (key: string, value: unknown) => Promise<unknown>) {
  const [pending, setPending] = useState<{ key: string; value: unknown }[]>([]);
  async function change(key: string, value: unknown) {
    const own = { key, value };
    setPending((all) => [...all, own]);
    await save(key, value);
    setPending((all) => all.filter((each) => each !== own));
  }
  const values: Values = { ...saved, ...Object.fromEntries(pending.map(({ key, value }) => [key, value])) };
  return [values, change] as const;
}

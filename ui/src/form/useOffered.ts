import { useRef } from "react";
import type { Schema, Values } from "./schema";

/**
 * The options that a form offers. One that exists for imports is among them only if it is set,
 * or has been since the form opened, so that it does not vanish while it is being edited.
 */
export function useOffered(schema: Schema | undefined, values: Values) {
  const seen = useRef(new Set<string>()).current;
  for (const key of Object.keys(values)) seen.add(key);
  return Object.entries(schema?.properties ?? {})
    .filter(([key, option]) => !option["x-for-imports"] || seen.has(key))
    .map(([key]) => key);
}

import { useState } from "react";

/** The same, whatever the order of a map's keys. An empty map or list is as good as none. */
const canonical = (value: unknown) =>
  JSON.stringify(value ?? [], (_, each) =>
    each && typeof each === "object" && !Array.isArray(each)
      ? Object.entries(each).sort(([a], [b]) => a.localeCompare(b))
      : each,
  );

/**
 * The rows in which a list or a map is edited. They are the control's own until the value changes elsewhere,
 * so a row that is half filled in, or that the value would put in another place, stays under the cursor.
 */
export function useRows<Row>(
  value: unknown,
  onChange: (value: unknown) => void,
  split: (value: unknown) => Row[],
  join: (rows: Row[]) => unknown,
) {
  const [own, setOwn] = useState<Row[] | null>(null);
  const rows = own && canonical(join(own)) === canonical(value) ? own : split(value);
  function change(changed: Row[]) {
    setOwn(changed);
    if (canonical(join(changed)) !== canonical(value)) onChange(join(changed));
  }
  return [rows, change] as const;
}

import { useMemo, useState } from "react";
import { count, t } from "../shell/language";

export type Path = (string | number)[];
export interface Picking {
  pickPath: (path: Path) => void;
  /** The column that a value is in. */
  fieldAt: (path: Path) => string | undefined;
}
const SHOWN = 100;

interface Shared {
  picking?: Picking;
  /** The value to show and mark. */
  marked?: Path | null;
}

const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: "center" });

export function JsonTree({ text, ...shared }: Shared & { text: string }) {
  const value: unknown = useMemo(() => JSON.parse(text), [text]);
  return (
    <div className="json scroll">
      <Node key={String(shared.marked)} value={value} path={[]} {...shared} />
    </div>
  );
}

function Node({ value, path, picking, marked }: Shared & { value: unknown; path: Path }) {
  const leads = !!marked && path.every((key, depth) => key === marked[depth]);
  const mark = leads && path.length === marked.length ? { "aria-current": true, ref: reveal } : {};
  const [open, setOpen] = useState(
    leads || (path.length < 5 && path.every((key) => typeof key === "string" || (key === 0 && !marked))),
  );
  const [most, setMost] = useState(SHOWN);
  const name = <span className="key">{path.at(-1) ?? "$"}</span>;
  if (typeof value !== "object" || value === null)
    return (
      <button
        type="button"
        className="clip"
        {...mark}
        disabled={!picking}
        aria-pressed={!!picking?.fieldAt(path)}
        onClick={() => picking?.pickPath(path)}
      >
        {name} {String(value)}
      </button>
    );
  const children = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return (
    <details
      open={open}
      onToggle={(event) => event.target === event.currentTarget && setOpen(event.currentTarget.open)}
    >
      <summary {...mark}>
        {name} <small>{Array.isArray(value) ? `[${count(children.length)}]` : `{${children.length}}`}</small>
      </summary>
      {open &&
        children
          .filter(([key], index) => index < most || (leads && key === marked[path.length]))
          .map(([key, child]) => (
            <Node key={key} value={child} path={[...path, key]} picking={picking} marked={marked} />
          ))}
      {open && children.length > most && (
        <button type="button" className="link" onClick={() => setMost(most + SHOWN)}>
          {t("More…", "更多…")}
        </button>
      )}
    </details>
  );
}

export const spell = (path: Path) =>
  `$${path.map((key) => (typeof key === "string" && /^[\p{L}_][\p{L}\d_]*$/u.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`)).join("")}`;

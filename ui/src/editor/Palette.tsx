import { useDraggable } from "@dnd-kit/core";
import { Search } from "lucide-react";
import { Fragment, type KeyboardEvent, useEffect, useRef, useState } from "react";
import { t } from "../shell/language";
import { type Kind, useEditor } from "./context";
import { addStep, iconOf, stepFor } from "./steps";

/** Lower is better; Infinity is no match. */
function distance(kind: Kind, text: string) {
  const names = kind.search.split("\n");
  const tests = [
    names.includes(text),
    names.some((name) => name.startsWith(text)),
    kind.search.includes(text),
    kind.help.toLowerCase().includes(text),
  ];
  return tests.includes(true) ? tests.indexOf(true) : Infinity;
}

export function Palette({ column }: { column?: string }) {
  const editor = useEditor();
  const [typed, setTyped] = useState("");
  const [active, setActive] = useState(0);
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => void (editor.panel && input.current?.focus()), [editor.panel]);
  const text = typed.trim().toLowerCase();
  // An empty flow needs a source first; a table needs cleaning more often than fetching.
  const order = (kind: Kind) =>
    kind.source ? (editor.doc.steps.length ? 2 : -1) : Number(kind.group === "web");
  const found = editor.catalog.steps
    .filter((kind) => !kind.for_imports && distance(kind, text) < Infinity)
    .sort((a, b) =>
      text ? distance(a, text) - distance(b, text) || order(a) - order(b) : order(a) - order(b),
    );
  const add = (kind?: Kind) => kind && addStep(editor, stepFor(kind, column));
  const groupOf = (kind?: Kind) => (kind?.source ? "sources" : (kind?.group ?? ""));
  function key(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const next = Math.max(0, Math.min(found.length - 1, active + (by ?? 0)));
    if (by) {
      setActive(next);
      document.getElementById(`kind-${found[next]?.name}`)?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter") add(found[active]);
    else if (event.key === "Escape") editor.setPanel(null);
    else return;
    event.preventDefault();
  }
  return (
    <>
      <label className="search">
        <Search size={15} />
        <input
          ref={input}
          aria-label={t("Search steps", "搜索步骤")}
          placeholder={t("Search in English, Chinese or pinyin", "搜索名称或拼音首字母，如 th")}
          value={typed}
          onKeyDown={key}
          onChange={(event) => {
            setTyped(event.target.value);
            setActive(0);
          }}
        />
      </label>
      <div className="palette scroll">
        {found.map((kind, index) => (
          <Fragment key={kind.name}>
            {!text && groupOf(kind) !== groupOf(found[index - 1]) && (
              <h3>{editor.catalog.groups[groupOf(kind)]}</h3>
            )}
            <Choice
              kind={kind}
              active={index === active}
              onHover={() => setActive(index)}
              onAdd={() => add(kind)}
            />
          </Fragment>
        ))}
        {!found.length && <p className="muted">{t("No step matches.", "没有匹配的步骤。")}</p>}
      </div>
      <footer>
        <p>{found[active]?.help}</p>
        <small>{t("Click to add it, or drag it onto a column.", "点击即可添加，也可以拖到某一列上。")}</small>
      </footer>
    </>
  );
}

function Choice(props: { kind: Kind; active: boolean; onHover: () => void; onAdd: () => void }) {
  const { kind } = props;
  const { setNodeRef, listeners } = useDraggable({ id: `kind-${kind.name}`, data: { kind } });
  const Icon = iconOf(kind);
  return (
    <button
      ref={setNodeRef}
      id={`kind-${kind.name}`}
      type="button"
      tabIndex={-1}
      className={props.active ? "active" : ""}
      onMouseMove={props.onHover}
      onClick={props.onAdd}
      {...listeners}
    >
      <span className={`glyph ${kind.group}`}>
        <Icon size={13} />
      </span>
      <span className="grow clip">{kind.label}</span>
      <small>{kind.name}</small>
    </button>
  );
}

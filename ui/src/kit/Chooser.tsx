import { Search } from "lucide-react";
import { Fragment, type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { t } from "../shell/language";

interface Findable {
  name: string;
  help: string;
  /** Its spellings, a line for each. */
  search: string;
}

export interface ChoiceProps {
  id: string;
  type: "button";
  tabIndex: number;
  className: string;
  onMouseMove: () => void;
  onClick: () => void;
}

/** Lower is better; Infinity is no match. */
function distance(item: Findable, text: string) {
  const names = item.search.split("\n");
  const tests = [
    names.includes(text),
    names.some((name) => name.startsWith(text)),
    item.search.includes(text),
    item.help.toLowerCase().includes(text),
  ];
  return tests.includes(true) ? tests.indexOf(true) : Infinity;
}

interface Props<Item> {
  items: Item[];
  label: string;
  none: string;
  hint: string;
  /** The search box takes the focus whenever this changes. */
  opened: unknown;
  heading: (item: Item) => string | undefined;
  choice: (item: Item, props: ChoiceProps) => ReactNode;
  onChoose: (item: Item) => unknown;
  onClose: () => void;
}

/** A palette: a list to search, and to choose from by mouse or keyboard. */
export function Chooser<Item extends Findable>(props: Props<Item>) {
  const { heading, onChoose, opened } = props;
  const [typed, setTyped] = useState("");
  const [active, setActive] = useState(0);
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => void (opened && input.current?.focus()), [opened]);
  const text = typed.trim().toLowerCase();
  const found = props.items
    .filter((item) => distance(item, text) < Infinity)
    .sort((a, b) => (text ? distance(a, text) - distance(b, text) : 0));
  function key(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const next = Math.max(0, Math.min(found.length - 1, active + (by ?? 0)));
    if (by) {
      setActive(next);
      document.getElementById(`kind-${found[next]?.name}`)?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter") found[active] && onChoose(found[active]);
    else if (event.key === "Escape") props.onClose();
    else return;
    event.preventDefault();
  }
  const headings = found.map(heading);
  return (
    <>
      <label className="search">
        <Search size={15} />
        <input
          ref={input}
          aria-label={props.label}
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
        {found.map((item, index) => (
          <Fragment key={item.name}>
            {!text && headings[index] !== headings[index - 1] && <h3>{headings[index]}</h3>}
            {props.choice(item, {
              id: `kind-${item.name}`,
              type: "button",
              tabIndex: -1,
              className: index === active ? "active" : "",
              onMouseMove: () => setActive(index),
              onClick: () => onChoose(item),
            })}
          </Fragment>
        ))}
        {!found.length && <p className="muted">{props.none}</p>}
      </div>
      <footer>
        <p>{found[active]?.help}</p>
        <small>{props.hint}</small>
      </footer>
    </>
  );
}

// biome-ignore-all lint/a11y: the grid takes the focus and the keys for all its cells
import {
  type KeyboardEvent,
  type PointerEvent,
  type ReactNode,
  useEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import type { Schemas } from "../api/client";
import { useSize } from "../kit/useSize";
import { t } from "../shell/language";

const ROW = 30;
const HEADER = 56;
// Browsers cap an element's height, so beyond this the scroll bar covers more rows than pixels.
const TALLEST = 8_000_000;
const SPARE_ROWS = 6;

export type Column = Schemas["Column"];
export interface Place {
  row: number;
  column: string;
}

interface Props {
  columns: Column[];
  height: number;
  /** Undefined while it is loading. */
  value: (row: number, column: number) => string | null | undefined;
  header: (column: Column) => ReactNode;
  look?: (row: number, column: string) => string;
  selected: Place | null;
  onSelect: (place: Place) => void;
  onRange?: (first: number, last: number) => void;
  /** The columns to bring into view. */
  reveal?: string[];
}

const breadth = (text: string) => text.length * 8.3 + (text.match(/[^ -~]/g)?.length ?? 0) * 4.9;

function fitted({ name, longest }: Column) {
  const widest = Math.max(breadth(name) * 1.12 + 68, breadth(longest) + 26);
  return Math.round(Math.min(/^https?:/.test(longest) ? 170 : 260, Math.max(116, widest)));
}

/** Draws only the cells in view. */
export function Grid({ columns, height, value, header, look, selected, onSelect, onRange, reveal }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const size = useSize(scroller);
  const [scroll, setScroll] = useState({ top: 0, left: 0 });
  const [dragged, setDragged] = useState(new Map<string, number>());
  const gutter = 26 + String(height).length * 8;
  const spans = useMemo(() => {
    let left = gutter;
    return columns.map((column, index) => {
      const width = dragged.get(column.name) ?? fitted(column);
      left += width;
      return { column, index, left: left - width, width };
    });
  }, [columns, dragged, gutter]);
  const width = spans.reduce((sum, span) => sum + span.width, gutter);
  const inView = spans.filter(
    (span) => span.left + span.width > scroll.left - 300 && span.left < scroll.left + size.width + 300,
  );

  const [room, tall] = [size.height - HEADER, Math.min(height * ROW, TALLEST)];
  const scale = height * ROW > TALLEST ? (height * ROW - room) / (TALLEST - room) : 1;
  const shift = scroll.top - scroll.top * scale;
  const first = Math.max(0, Math.floor((scroll.top * scale) / ROW) - SPARE_ROWS);
  const last = Math.min(height, first + Math.ceil(room / ROW) + 2 * SPARE_ROWS);
  useEffect(() => onRange?.(first, last), [onRange, first, last]);

  const wanted = spans.filter((span) => reveal?.includes(span.column.name));
  const [from, to] = [wanted[0]?.left, (wanted.at(-1)?.left ?? 0) + (wanted.at(-1)?.width ?? 0)];
  useEffect(() => {
    if (scroller.current && from !== undefined) showSpan(scroller.current, from - gutter, to);
  }, [from, to, gutter]);

  // The selected cell stays in view, also when a panel opens and takes some of the room.
  const chosen = spans.find((span) => span.column.name === selected?.column);
  const [left, right, row] = [chosen?.left, (chosen?.left ?? 0) + (chosen?.width ?? 0), selected?.row];
  useEffect(() => {
    const box = scroller.current;
    if (!box || left === undefined || row === undefined || !size.width) return;
    box.scrollTop = Math.max(
      Math.min(box.scrollTop, (row * ROW) / scale),
      ((row + 1) * ROW - room) / scale + 1,
    );
    showSpan(box, left - gutter, right);
  }, [left, right, row, gutter, room, scale, size.width]);

  function move(event: KeyboardEvent) {
    const page = Math.floor(room / ROW);
    const moves: Record<string, [number, number]> = {
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
      PageUp: [-page, 0],
      PageDown: [page, 0],
      Home: [-height, 0],
      End: [height, 0],
    };
    const [step, box] = [moves[event.key], scroller.current];
    if (!step || !box || !height || event.target !== box) return;
    event.preventDefault();
    const at = columns.findIndex((column) => column.name === selected?.column);
    const row = Math.max(0, Math.min(height - 1, (selected?.row ?? -1) + step[0]));
    const span = spans[Math.max(0, Math.min(spans.length - 1, at + step[1]))];
    if (span) onSelect({ row, column: span.column.name });
  }

  function resize(event: PointerEvent<HTMLElement>, name: string, width: number) {
    const [handle, start] = [event.currentTarget, event.clientX];
    handle.setPointerCapture(event.pointerId);
    handle.onpointermove = ({ clientX }) =>
      setDragged((old) => new Map(old).set(name, Math.max(70, width + clientX - start)));
    handle.onpointerup = () => {
      handle.onpointermove = null;
    };
  }

  return (
    <div
      ref={scroller}
      className="grid"
      role="grid"
      tabIndex={0}
      aria-rowcount={height}
      aria-label={t("Rows", "数据")}
      onKeyDown={move}
      onScroll={({ currentTarget }) =>
        setScroll({ top: currentTarget.scrollTop, left: currentTarget.scrollLeft })
      }
    >
      <div className="grid-head" role="row" style={{ width, height: HEADER }}>
        <div className="gutter" style={{ width: gutter }} />
        {inView.map(({ column, left, width }) => (
          <div
            key={column.name}
            role="columnheader"
            style={{ left, width }}
            className={look?.(-1, column.name)}
          >
            {header(column)}
            <span className="handle" onPointerDown={(event) => resize(event, column.name, width)} />
          </div>
        ))}
      </div>
      <div className="grid-body" style={{ width, height: tall }}>
        {Array.from({ length: Math.max(0, last - first) }, (_, offset) => first + offset).map((row) => (
          <div key={row} role="row" aria-rowindex={row + 1} style={{ top: row * ROW + shift, height: ROW }}>
            <div className="gutter" style={{ width: gutter }}>
              {row + 1}
            </div>
            {inView.map(({ column, index, left, width }) => {
              const text = value(row, index);
              return (
                <div
                  key={column.name}
                  role="gridcell"
                  aria-selected={selected?.row === row && selected.column === column.name}
                  className={`${column.kind} ${text === null ? "null" : ""} ${look?.(row, column.name) ?? ""}`}
                  style={{ left, width }}
                  onClick={() => onSelect({ row, column: column.name })}
                >
                  {text?.replace(/^https?:\/\/[^/\s]+(?=\/\S+$)/, (site) =>
                    width < breadth(text) ? "…" : site,
                  )}
                </div>
              );
            })}
          </div>
        ))}
      </div>
    </div>
  );
}

function showSpan(box: HTMLElement, left: number, right: number) {
  box.scrollLeft = Math.min(Math.max(box.scrollLeft, right - box.clientWidth), left);
}

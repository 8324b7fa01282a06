import { rowCount, t } from "../shell/language";
import { type Editor, useEditor } from "./context";
import { iconOf, outputName, summary } from "./steps";

const BOX = { width: 220, height: 50 };
const CELL = { width: 250, height: 82 };

interface Edge {
  from: number;
  to: number;
  label: string;
  waits: boolean;
}

function edgesOf({ doc }: Editor): Edge[] {
  return doc.links.flatMap(({ inputs, after }, to) => [
    ...inputs.map(({ step, output }) => ({ from: step, to, label: outputName(output), waits: false })),
    ...after.map((from) => ({ from, to, label: "", waits: true })),
  ]);
}

/** Each step goes below all that it reads, in the first free lane from its input's on. */
function layOut(length: number, edges: Edge[]) {
  const places: { lane: number; depth: number }[] = [];
  for (let index = 0; index < length; index++) {
    const above = edges.flatMap(({ from, to }) => (to === index && places[from]) || []);
    const depth = Math.max(-1, ...above.map((place) => place.depth)) + 1;
    let lane = above[0]?.lane ?? Math.max(-1, ...places.map((place) => place.lane)) + 1;
    while (places.some((place) => place.lane === lane && place.depth >= depth)) lane++;
    places.push({ lane, depth });
  }
  return places.map(({ lane, depth }) => ({ left: lane * CELL.width, top: depth * CELL.height }));
}

export function GraphView() {
  const editor = useEditor();
  const { doc, kinds, preview } = editor;
  const edges = edgesOf(editor);
  const places = layOut(doc.steps.length, edges);
  const width = Math.max(0, ...places.map(({ left }) => left)) + BOX.width;
  const height = Math.max(0, ...places.map(({ top }) => top)) + BOX.height;
  return (
    <div className="graph scroll">
      <div style={{ width, height }}>
        <svg width={width} height={height} role="img" aria-label={t("Links between steps", "步骤之间的连线")}>
          {edges.map(({ from, to, label, waits }, key) => {
            const [a, b] = [places[from], places[to]];
            if (!a || !b) return null;
            const [x1, y1, x2, y2] = [
              a.left + BOX.width / 2,
              a.top + BOX.height,
              b.left + BOX.width / 2,
              b.top,
            ];
            // An edge that skips steps in its own lane runs beside them.
            const skips = x1 === x2 && y2 - y1 > CELL.height;
            const [side, out] = [a.left, a.left - 12 - Math.min(44, 4 * (to - from))];
            const [leaves, joins] = [a.top + BOX.height / 2, b.top + BOX.height / 2];
            const path = skips
              ? `M${side} ${leaves}H${out + 10}q-10 0 -10 10V${joins - 10}q0 10 10 10H${side}`
              : `M${x1} ${y1}C${x1} ${y2} ${x2} ${y2 - 32} ${x2} ${y2}`;
            return (
              <g key={key} className={waits ? "waits" : ""}>
                <path d={path} />
                <circle cx={skips ? side : x2} cy={skips ? joins : y2} r={4} />
                <text x={x2 + 9} y={y2 - 8}>
                  {waits ? t("after", "等待") : label}
                </text>
              </g>
            );
          })}
        </svg>
        {doc.steps.map((step, index) => {
          const kind = kinds.get(step.name);
          const Icon = iconOf(kind);
          const report = preview.data?.steps[index];
          return (
            <button
              key={index}
              type="button"
              aria-pressed={index === editor.at}
              className={`${step.wiring.enabled === false ? "off" : ""} ${report?.problems.length ? "wrong" : ""}`}
              style={{ ...places[index], ...BOX }}
              onClick={() => {
                editor.select([index]);
                editor.setPanel({ show: "step" });
              }}
              onDoubleClick={() => editor.setTab("data")}
            >
              <span className={`glyph ${kind?.group}`}>
                <Icon size={14} />
              </span>
              <span className="grow">
                <b className="clip">{`${index + 1} ${kind?.label}`}</b>
                <small className="clip">{summary(step, kind)}</small>
              </span>
              <small>{report?.counts && rowCount(report.counts.emitted)}</small>
            </button>
          );
        })}
      </div>
    </div>
  );
}

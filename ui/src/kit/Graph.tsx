import { type CSSProperties, Fragment, type ReactNode, useRef } from "react";

const BOX = { width: 220, height: 58 };
const LANE = 270;
const CORNER = 8;

export interface Edge {
  from: number;
  to: number;
  /** Its class. */
  look?: string;
  label?: string;
  /** It leaves the main line. */
  aside?: boolean;
  /** A control on the line. */
  knob?: ReactNode;
}

interface Place {
  lane: number;
  depth: number;
}
type Point = [x: number, y: number];

/** Each box goes below those before it in `order` that lead to it, in the first free lane from theirs on. */
function layOut(order: number[], edges: Edge[]) {
  const places = new Map<number, Place>();
  for (const index of order) {
    const taken = [...places.values()];
    const above = edges.flatMap(({ from, to, aside }) => {
      const place = to === index && places.get(from);
      return place ? [{ ...place, aside: Number(!!aside) }] : [];
    });
    const depth = Math.max(-1, ...above.map((place) => place.depth)) + 1;
    const [main] = above.toSorted((a, b) => a.aside - b.aside);
    let lane = main ? main.lane + main.aside : Math.max(-1, ...taken.map((place) => place.lane)) + 1;
    while (taken.some((place) => place.lane === lane && place.depth >= depth)) lane++;
    places.set(index, { lane, depth });
  }
  return places;
}

function rounded(points: Point[]) {
  const near = ([x, y]: Point, [toX, toY]: Point) => {
    const share = Math.min(0.5, CORNER / (Math.hypot(toX - x, toY - y) || 1));
    return [x + (toX - x) * share, y + (toY - y) * share];
  };
  const parts = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before) return `M${point}`;
    return after ? `L${near(point, before)}Q${point} ${near(point, after)}` : `L${point}`;
  });
  return parts.join("");
}

/** A line keeps to the gaps between rows and lanes, so that it crosses no box. */
function route({ aside, to }: Edge, a: Place, b: Place, row: number) {
  const gap = row - BOX.height;
  const start: Point = [a.lane * LANE + BOX.width / 2 + (aside ? 60 : 0), a.depth * row + BOX.height];
  const across = start[1] + gap * (aside || b.lane > a.lane ? 0.36 : 0.6);
  const [left, top] = [b.lane * LANE, b.depth * row];
  if (b.depth === a.depth + 1) {
    const x = a.lane === b.lane ? start[0] : left + BOX.width / 2 - 40 * Math.sign(b.lane - a.lane);
    const points: Point[] = [start, [start[0], across], [x, across], [x, top]];
    return { points, knob: [x, across] as Point };
  }
  const fromRight = a.lane > b.lane || (a.lane === b.lane && !!aside);
  const side = left + (fromRight ? BOX.width : 0);
  const gutter = side + (fromRight ? 1 : -1) * ((aside ? 26 : 12) + 5 * (to % 3));
  const joins = top + BOX.height / 2;
  const points: Point[] = [start, [start[0], across], [gutter, across], [gutter, joins], [side, joins]];
  return { points, knob: [gutter + 24 * Math.sign(start[0] - gutter), across] as Point };
}

interface Props {
  /** The boxes' indexes, each before those that it leads to, as far as loops allow. */
  order: number[];
  edges: Edge[];
  label: string;
  rowHeight?: number;
  box: (index: number, style: CSSProperties) => ReactNode;
  /** A line that is being drawn, from a box to a point of the window. */
  loose?: { from: number; x: number; y: number; look: string };
}

/** Boxes and the arrows between them, laid out from the top down. */
export function Graph({ order, edges, label, rowHeight = 90, box, loose }: Props) {
  const sheet = useRef<HTMLDivElement>(null);
  const places = layOut(order, edges);
  const corner = ({ lane, depth }: Place) => ({ left: lane * LANE, top: depth * rowHeight });
  const corners = [...places.values()].map(corner);
  const width = Math.max(0, ...corners.map(({ left }) => left)) + BOX.width;
  const height = Math.max(0, ...corners.map(({ top }) => top)) + rowHeight;
  const lines = edges.flatMap((edge) => {
    const [a, b] = [places.get(edge.from), places.get(edge.to)];
    return a && b ? [{ edge, ...route(edge, a, b, rowHeight) }] : [];
  });
  const [origin, held] = [sheet.current?.getBoundingClientRect(), loose && places.get(loose.from)];
  return (
    <div className="graph scroll">
      <div ref={sheet} style={{ width, height }}>
        <svg width={width} height={height} role="img" aria-label={label}>
          <marker
            id="arrow"
            viewBox="0 0 8 8"
            refX={8}
            refY={4}
            markerWidth={6}
            markerHeight={6}
            orient="auto"
          >
            <path d="M0 0L8 4L0 8z" fill="context-stroke" />
          </marker>
          {lines.map(({ edge, points, knob: [x, y] }, key) => (
            <g key={key} className={edge.look}>
              <path d={rounded(points)} markerEnd="url(#arrow)" />
              <text x={x + 9} y={y + 8}>
                {edge.label}
              </text>
            </g>
          ))}
          {loose && origin && held && (
            <g className={loose.look}>
              <path
                d={rounded([
                  [corner(held).left + BOX.width / 2, corner(held).top + BOX.height],
                  [loose.x - origin.x, loose.y - origin.y],
                ])}
                markerEnd="url(#arrow)"
              />
            </g>
          )}
        </svg>
        {[...places].map(([index, place]) => (
          <Fragment key={index}>
            {box(index, { ...corner(place), ...BOX })}
            {lines.map(
              ({ edge, knob: [left, top] }) =>
                edge.from === index &&
                edge.knob && (
                  <span key={edge.to} className="knob" style={{ left, top }}>
                    {edge.knob}
                  </span>
                ),
            )}
          </Fragment>
        ))}
      </div>
    </div>
  );
}

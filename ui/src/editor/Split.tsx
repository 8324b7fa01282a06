import { type CSSProperties, type PointerEvent, type ReactNode, useState } from "react";

/** A page, if there is one, and the rows: side by side or, where that is too narrow, one above the other. */
export function Split({ stale, children }: { stale: boolean; children: [ReactNode, ReactNode] }) {
  const [share, setShare] = useState(0.48);
  function drag({ currentTarget: handle, pointerId, clientX, clientY }: PointerEvent<HTMLElement>) {
    const box = handle.parentElement?.getBoundingClientRect();
    if (!box || !handle.hasPointerCapture(pointerId)) return;
    const stacked = handle.offsetWidth > handle.offsetHeight;
    const wanted = stacked ? (clientY - box.top) / box.height : (clientX - box.left) / box.width;
    setShare(Math.max(0.2, Math.min(0.85, wanted)));
  }
  return (
    <div
      className={`split ${stale ? "stale" : ""}`}
      style={{ "--share": `${100 * share}%` } as CSSProperties}
    >
      {children[0]}
      <div
        className="divider"
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={drag}
      />
      {children[1]}
    </div>
  );
}

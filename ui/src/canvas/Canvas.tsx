import { Trash2, Workflow } from "lucide-react";
import { type CSSProperties, type KeyboardEvent, useEffect, useState } from "react";
import { lacking, summary } from "../editor/steps";
import { Button } from "../kit/Button";
import { type Edge, Graph } from "../kit/Graph";
import { Item, Menu, Rule } from "../kit/Menu";
import { Empty, Notice } from "../kit/States";
import { RunBadge } from "../run/RunBadge";
import { rowCount, t } from "../shell/language";
import { useJob } from "./context";
import { EntryIcon } from "./EntryIcon";
import { EACH_WAY, inOrder, pathsFrom, WAYS, type Way } from "./paths";

/** A path that has a beginning, and no end yet. It follows the pointer, if there is one. */
interface Drawing {
  from: number;
  way: Way;
  pointer?: { x: number; y: number };
}

const boxOf = (index?: number) => document.querySelector<HTMLElement>(`[data-entry="${index}"]`);

export function Canvas() {
  const job = useJob();
  const { doc, run } = job;
  const [drawing, setDrawing] = useState<Drawing | null>(null);
  const order = inOrder(doc.paths);
  const atWork = doc.steps.findIndex(({ id }) => id === run.latest?.entry_at_work);
  const watched = atWork >= 0 && !job.panel ? atWork : job.panel && job.at;
  useEffect(
    () => void boxOf(watched ?? -1)?.scrollIntoView({ block: "nearest", inline: "nearest" }),
    [watched],
  );

  /** With no entry to end at, a new one is offered. */
  function finish(to?: number) {
    if (!drawing) return;
    const { from, way } = drawing;
    setDrawing(null);
    if (to === undefined) {
      job.select([from]);
      return job.setPanel({ show: "palette", way });
    }
    const old = edges.find((edge) => edge.from === from && edge.to === to)?.look;
    if (to !== from || way === "failure") job.lead(from, to, old && old !== way ? "always" : way);
  }
  function key(event: KeyboardEvent) {
    if (!event.currentTarget.contains(event.target as Node)) return; // from a menu
    const by = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
    const focused = (event.target as HTMLElement).closest(".entry")?.querySelector("[data-entry]");
    const from = order.findIndex((index) => boxOf(index) === focused);
    const next = by && from >= 0 ? order[from + by] : undefined;
    if (next !== undefined) {
      boxOf(next)?.focus();
      if (!drawing) job.open(next);
    } else if (event.key === "Escape" && drawing) setDrawing(null);
    else return;
    event.preventDefault();
  }
  const edges = doc.paths.flatMap((links, from) =>
    pathsFrom(links).map(
      ({ to, way }): Edge => ({
        from,
        to,
        look: way,
        aside: way === "failure",
        knob: <PathMenu from={from} to={to} way={way} />,
      }),
    ),
  );
  if (!doc.steps.length)
    return (
      <Empty icon={Workflow} title={t("Pick the first flow", "先选择第一个流程")}>
        {t(
          "A job runs flows and other actions in turn, with paths for success and failure.",
          "作业依次运行多个流程和操作，可分别指定成功和失败后的走向。",
        )}
      </Empty>
    );
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it hears the buttons in it
    <div
      className={`canvas ${drawing ? "drawing" : ""}`}
      onKeyDown={key}
      onPointerMove={({ clientX: x, clientY: y }) => drawing && setDrawing({ ...drawing, pointer: { x, y } })}
      onPointerUp={({ clientX, clientY }) => {
        const under = document.elementFromPoint(clientX, clientY);
        if (under?.closest(".port, .notice")) return; // a click, after which the other end is clicked
        const box = under?.closest<HTMLElement>("[data-entry]");
        finish(box ? Number(box.dataset.entry) : undefined);
      }}
    >
      <Graph
        order={order}
        edges={edges}
        rowHeight={120}
        label={t("Paths between entries", "作业项之间的连线")}
        loose={drawing?.pointer && { from: drawing.from, look: drawing.way, ...drawing.pointer }}
        box={(index, style) => (
          <Entry
            index={index}
            style={style}
            onChoose={() => (drawing ? finish(index) : job.open(index))}
            onDraw={(way) => setDrawing({ from: index, way })}
          />
        )}
      />
      {drawing && (
        <Notice
          tone="info"
          action={<Button onClick={() => finish()}>{t("A new entry…", "新的作业项…")}</Button>}
        >
          {WAYS[drawing.way].label}
          {t(": choose the entry to go on to. Esc cancels.", "：请选择接下来运行的作业项。按 Esc 取消。")}
        </Notice>
      )}
    </div>
  );
}

function Entry(props: {
  index: number;
  style: CSSProperties;
  onChoose: () => void;
  onDraw: (way: Way) => void;
}) {
  const job = useJob();
  const { index } = props;
  const [entry, links, kind] = [job.doc.steps[index], job.doc.paths[index], job.kindOf(index)];
  if (!entry || !links) return null;
  const run = job.run.latest;
  const done = run?.entries.findLast(({ id }) => id === entry.id);
  const state = run?.entry_at_work === entry.id ? "running" : done?.status;
  const missing = lacking(entry, kind).join(t(", ", "、"));
  const problem = entry.problem || (missing && t(`Needs: ${missing}`, `请填写：${missing}`));
  const wrong = problem || job.problemsOf(entry.id)[0];
  const unreached = !links.is_reached && t("No path leads here", "没有连线通到这里，不会运行");
  const usual = links.file && !entry.wiring.note ? kind?.label : summary(entry, kind) || kind?.label;
  const rows =
    state !== "running" && done?.rows != null && rowCount(done.rows + (done.round?.earlier_rows ?? 0));
  const source = job.doc.paths[job.doc.steps.findIndex(({ id }) => id === entry.wiring.for_each)]?.name;
  const loop = source && t(`For each of ${source}`, `按“${source}”逐行`);
  const note = wrong || unreached || [loop, !(loop && links.file) && usual, rows].filter(Boolean).join(" · ");
  return (
    <div className="entry" style={props.style}>
      <button
        type="button"
        data-entry={index}
        aria-pressed={index === job.at}
        className={`box ${entry.wiring.enabled === false || unreached ? "off" : ""} ${wrong ? "wrong" : ""}`}
        title={`${links.name}\n${note}`}
        onClick={props.onChoose}
      >
        <EntryIcon kind={kind} />
        <span className="grow">
          <b className="clip">{links.name}</b>
          <small className="clip">{note}</small>
        </span>
      </button>
      {index === 0 && <small className="start">{t("Start", "开始")}</small>}
      {state && <RunBadge state={state} />}
      {EACH_WAY.map((way) => {
        const { icon: Icon, label } = WAYS[way];
        const title = t(`Draw a path from ${links.name}: ${label}`, `从 ${links.name} 连线：${label}`);
        return (
          <button
            key={way}
            type="button"
            className={`port ${way}`}
            aria-label={title}
            title={title}
            onPointerDown={() => props.onDraw(way)}
            onClick={() => props.onDraw(way)}
          >
            <Icon size={11} />
          </button>
        );
      })}
    </div>
  );
}

function PathMenu({ from, to, way }: { from: number; to: number; way: Way }) {
  const { doc, lead } = useJob();
  const { icon: Icon, label } = WAYS[way];
  const title = `${doc.paths[from]?.name} → ${doc.paths[to]?.name}${t(": ", "：")}${label}`;
  return (
    <Menu
      trigger={
        <button type="button" className={way} aria-label={title} title={title}>
          <Icon size={11} strokeWidth={3} />
        </button>
      }
    >
      {EACH_WAY.map((each) => (
        <Item key={each} icon={WAYS[each].icon} action={() => lead(from, to, each)}>
          {WAYS[each].label}
        </Item>
      ))}
      <Rule />
      <Item icon={Trash2} action={() => lead(from, to, null)}>
        {t("Remove the path", "删除连线")}
      </Item>
    </Menu>
  );
}

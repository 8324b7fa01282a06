// biome-ignore-all lint/a11y: the list takes the focus and the keys for all its steps
import { SortableContext, useSortable, verticalListSortingStrategy } from "@dnd-kit/sortable";
import { CSS } from "@dnd-kit/utilities";
import { ArrowDown, ArrowUp, ClipboardPaste, Copy, Ellipsis, EyeOff, Plus, Trash2 } from "lucide-react";
import { type KeyboardEvent, type MouseEvent, useEffect, useMemo, useRef } from "react";
import { Button, IconButton } from "../kit/Button";
import { Item, Menu, Rule } from "../kit/Menu";
import { count, duration, pageCount, rowCount, t } from "../shell/language";
import { type Step, useEditor } from "./context";
import { between, copySteps, moveSteps, nudgeSteps, pasteSteps, removeSteps, toggleSteps } from "./selection";
import { iconOf, labelled, lacking, portName, summary } from "./steps";

export function StepList() {
  const editor = useEditor();
  const { doc, at, selection } = editor;
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => void list.current?.children[at]?.scrollIntoView({ block: "nearest" }), [at]);
  const { length } = doc.steps;
  const ids = useMemo(() => Array.from({ length }, (_, index) => `step-${index}`), [length]);
  function key(event: KeyboardEvent) {
    if (event.target !== list.current) return;
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const next = Math.max(0, Math.min(doc.steps.length - 1, at + (by ?? 0)));
    if (by && event.altKey) nudgeSteps(editor, by);
    else if (by) editor.select(event.shiftKey ? between(selection[0] ?? next, next) : [next]);
    else if (event.key === "Enter") editor.setPanel({ show: "step" });
    else if (event.key === " ") toggleSteps(editor, selection);
    else return;
    event.preventDefault();
  }
  return (
    <aside className="steps">
      <div
        ref={list}
        role="listbox"
        tabIndex={0}
        aria-multiselectable
        aria-label={t("Steps", "步骤")}
        aria-activedescendant={`step-${at}`}
        onKeyDown={key}
      >
        <SortableContext items={ids} strategy={verticalListSortingStrategy}>
          {doc.steps.map((step, index) => (
            <Row key={index} step={step} index={index} />
          ))}
        </SortableContext>
      </div>
      <Button
        look="soft"
        icon={Plus}
        title="Ctrl+K"
        disabled={!!doc.problem}
        onClick={() => editor.setPanel({ show: "palette" })}
      >
        {at < doc.steps.length - 1
          ? t(`Add a step after ${at + 1}`, `在第 ${at + 1} 步后添加`)
          : t("Add a step", "添加步骤")}
      </Button>
    </aside>
  );
}

function Row({ step, index }: { step: Step; index: number }) {
  const editor = useEditor();
  const { selection, at, tab } = editor;
  const sortable = useSortable({ id: `step-${index}`, data: { index }, animateLayoutChanges: () => false });
  const kind = editor.kinds.get(step.name);
  const Icon = iconOf(kind);
  const report = tab === "run" ? undefined : editor.preview.data?.steps[index];
  const counts = tab === "run" ? editor.run.latest?.steps[step.id] : report?.counts;
  const unfinished = lacking(step, kind).length > 0;
  const problem = unfinished ? undefined : (step.problem ?? report?.problems[0]);
  const fetches = ["fetch", "browse", "crawl"].includes(step.name);
  const off = step.wiring.enabled === false;
  const links = editor.doc.links[index];
  const feed = links?.inputs[0];
  const chosen = selection.includes(index) ? selection : [index];
  function click(event: MouseEvent) {
    const others = selection.filter((each) => each !== index);
    if (event.shiftKey) editor.select(between(selection[0] ?? index, index));
    else if (event.ctrlKey || event.metaKey)
      editor.select(others.length < selection.length ? others : [...others, index]);
    else {
      editor.select([index]);
      editor.setPanel({ show: "step" });
    }
  }
  const looks = [
    off && "off",
    problem && "wrong",
    unfinished && "unfinished",
    index > at && tab === "data" && "later",
    sortable.isOver && "over",
  ];
  return (
    <div
      ref={sortable.setNodeRef}
      id={`step-${index}`}
      role="option"
      aria-selected={selection.includes(index)}
      className={`step ${looks.filter(Boolean).join(" ")}`}
      style={{
        transform: CSS.Translate.toString(sortable.transform),
        zIndex: sortable.isDragging ? 2 : undefined,
      }}
    >
      <div className="step-body" onClick={click} {...sortable.listeners}>
        <span className={`glyph ${kind?.group}`}>
          <Icon size={14} />
        </span>
        <div>
          {feed && (feed.output || feed.step !== index - 1) && (
            <small className="clip feed">↳ {portName(editor, feed)}</small>
          )}
          <div className="row">
            <b className="clip grow" title={kind?.label}>
              <small>{index + 1}</small> {kind?.label ?? t("Unknown step", "无法识别的步骤")}
            </b>
            <small className="tally" title={counts ? duration(counts.seconds) : ""}>
              {off
                ? t("off", "已停用")
                : counts &&
                  (fetches ? pageCount(counts.emitted) : t(count(counts.emitted), rowCount(counts.emitted)))}
            </small>
          </div>
          <div className="row">
            <small className="clip grow about" title={problem}>
              {unfinished
                ? t("Not filled in yet", "还没有填完")
                : labelled(problem ?? "", kind) || summary(step, kind)}
            </small>
            {links?.is_dead_end && (
              <small
                className="dead-end"
                title={t("No destination gets its rows.", "它的行没有写入任何地方。")}
              >
                {t("not written", "未写入")}
              </small>
            )}
            {!!report?.warnings.length && (
              <small className="noted" title={report.warnings.join("\n")}>
                {t("notice", "有提示")}
              </small>
            )}
            {!!counts?.filtered && (
              <small title={t("Filtered out", "被筛掉的行")}>−{count(counts.filtered)}</small>
            )}
            {!!counts?.failed && (
              <small className="failed">
                {count(counts.failed)} {t("failed", "失败")}
              </small>
            )}
            {counts && counts.seconds >= 0.1 && <small>{duration(counts.seconds)}</small>}
          </div>
        </div>
      </div>
      <Menu
        trigger={
          <IconButton icon={Ellipsis} tabIndex={index === at ? 0 : -1} label={t("Step menu", "步骤菜单")} />
        }
      >
        <Item icon={EyeOff} hint={t("Space", "空格")} action={() => toggleSteps(editor, chosen)}>
          {off ? t("Enable", "启用") : t("Disable", "停用")}
        </Item>
        <Item icon={ArrowUp} hint="Alt+↑" action={() => moveSteps(editor, chosen, Math.min(...chosen) - 1)}>
          {t("Move up", "上移")}
        </Item>
        <Item icon={ArrowDown} hint="Alt+↓" action={() => moveSteps(editor, chosen, Math.min(...chosen) + 1)}>
          {t("Move down", "下移")}
        </Item>
        <Rule />
        <Item icon={Copy} hint="Ctrl+C" action={() => copySteps(editor, chosen)}>
          {t("Copy", "复制")}
        </Item>
        <Item
          icon={ClipboardPaste}
          hint="Ctrl+V"
          action={async () => pasteSteps(editor, await navigator.clipboard.readText(), index + 1)}
        >
          {t("Paste below", "粘贴到下方")}
        </Item>
        <Item icon={Trash2} hint="Delete" action={() => removeSteps(editor, chosen)}>
          {t("Delete", "删除")}
        </Item>
      </Menu>
    </div>
  );
}

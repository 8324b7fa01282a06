import { useDraggable } from "@dnd-kit/core";
import { type ChoiceProps, Chooser } from "../kit/Chooser";
import { t } from "../shell/language";
import { type Kind, useEditor } from "./context";
import { addStep, iconOf, stepFor } from "./steps";

export function Palette({ column }: { column?: string }) {
  const editor = useEditor();
  // An empty flow needs a source first; a table needs cleaning more often than fetching.
  const order = (kind: Kind) =>
    kind.source ? (editor.doc.steps.length ? 2 : -1) : Number(kind.group === "web");
  return (
    <Chooser
      items={editor.catalog.steps.filter((kind) => !kind.for_imports).sort((a, b) => order(a) - order(b))}
      label={t("Search steps", "搜索步骤")}
      none={t("No step matches.", "没有匹配的步骤。")}
      hint={t("Click to add it, or drag it onto a column.", "点击即可添加，也可以拖到某一列上。")}
      opened={editor.panel}
      heading={(kind) => editor.catalog.groups[kind.source ? "sources" : kind.group]}
      choice={(kind, props) => <Choice kind={kind} {...props} />}
      onChoose={(kind) => addStep(editor, stepFor(kind, column))}
      onClose={() => editor.setPanel(null)}
    />
  );
}

function Choice({ kind, ...props }: ChoiceProps & { kind: Kind }) {
  const { setNodeRef, listeners } = useDraggable({ id: props.id, data: { kind } });
  const Icon = iconOf(kind);
  return (
    <button ref={setNodeRef} {...props} {...listeners}>
      <span className={`glyph ${kind.group}`}>
        <Icon size={13} />
      </span>
      <span className="grow clip">{kind.label}</span>
      <small>{kind.name}</small>
    </button>
  );
}

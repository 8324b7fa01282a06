import { type Edge, Graph } from "../kit/Graph";
import { rowCount, t } from "../shell/language";
import { type Editor, useEditor } from "./context";
import { iconOf, outputName, summary } from "./steps";

function edgesOf({ doc }: Editor): Edge[] {
  return doc.links.flatMap(({ inputs, after }, to) => [
    ...inputs.map(({ step, output }) => ({ from: step, to, label: outputName(output) })),
    ...after.map((from) => ({ from, to, label: t("after", "等待"), look: "waits" })),
  ]);
}

export function GraphView() {
  const editor = useEditor();
  const { doc, kinds, preview } = editor;
  return (
    <Graph
      order={doc.steps.map((_, index) => index)}
      edges={edgesOf(editor)}
      label={t("Links between steps", "步骤之间的连线")}
      box={(index, style) => {
        const step = doc.steps[index];
        if (!step) return null;
        const kind = kinds.get(step.name);
        const Icon = iconOf(kind);
        const report = preview.data?.steps[index];
        return (
          <button
            type="button"
            aria-pressed={index === editor.at}
            className={`box ${step.wiring.enabled === false ? "off" : ""} ${report?.problems.length ? "wrong" : ""}`}
            style={style}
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
      }}
    />
  );
}

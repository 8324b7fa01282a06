import { Code } from "../kit/Code";
import { Notice } from "../kit/States";
import { t } from "../shell/language";
import { useEditor } from "./context";

export function YamlView() {
  const { doc, edit, preview, outsideEdits } = useEditor();
  const reports = preview.data?.version === doc.version ? preview.data.steps : [];
  const wrong = reports.findIndex(({ problems }) => problems.length);
  const line = doc.steps[wrong]?.line;
  const problem =
    doc.problem ?? (line && t(`Line ${line}: `, `第 ${line} 行：`) + reports[wrong]?.problems[0]);
  return (
    <div className="source">
      <Code
        key={outsideEdits}
        numbered
        language="yaml"
        label="YAML"
        value={doc.text}
        onCommit={(text) => edit([{ op: "replace", text }])}
      />
      <Notice tone={problem ? "bad" : "info"}>
        {problem ||
          t("Saved when you leave the text, or on Ctrl+Enter.", "离开编辑区或按 Ctrl+Enter 即保存。")}
      </Notice>
    </div>
  );
}

import { t } from "../shell/language";
import { useEditor } from "./context";
import { YamlText } from "./FileParts";

export function YamlView() {
  const editor = useEditor();
  const { doc, preview } = editor;
  const reports = preview.data?.version === doc.version ? preview.data.steps : [];
  const wrong = reports.findIndex(({ problems }) => problems.length);
  const line = doc.steps[wrong]?.line;
  const problem = line ? t(`Line ${line}: `, `第 ${line} 行：`) + reports[wrong]?.problems[0] : null;
  return <YamlText file={editor} problem={problem} />;
}

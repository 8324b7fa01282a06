import { FileUp, Table2 } from "lucide-react";
import { useState } from "react";
import { TablePicker } from "../home/TablePicker";
import { Button } from "../kit/Button";
import { t } from "../shell/language";
import { type Editor, type NewStep, type Port, useEditor } from "./context";
import { chooseFileSource, tableSource } from "./sources";
import { portName, summary } from "./steps";

const keyOf = (port?: Port) => (port ? `${port.step}.${port.output}` : "");

/** The outputs of the steps above one. */
function portsAbove({ doc, preview, kinds }: Editor, at: number): Port[] {
  return doc.steps.slice(0, at).flatMap(({ name }, step) => {
    const named = preview.data?.steps[step]?.outputs ?? [];
    const outputs = ["", ...named, ...(kinds.get(name)?.source ? [] : ["errors"])];
    return outputs.map((output) => ({ step, output }));
  });
}

function described(editor: Editor, port: Port) {
  const step = editor.doc.steps[port.step];
  const about = step && !port.output ? summary(step, editor.kinds.get(step.name)).slice(0, 30) : "";
  return [portName(editor, port), about].filter(Boolean).join(" · ");
}

/** Which rows a step reads, by the names in the list of steps. A further table may be a new file or table. */
export function Inputs({ at, most }: { at: number; most: number | null }) {
  const editor = useEditor();
  const [picking, setPicking] = useState(false);
  const inputs = editor.doc.links[at]?.inputs ?? [];
  const ports = new Map([...portsAbove(editor, at), ...inputs].map((port) => [keyOf(port), port]));
  const hasRoom = most === null || inputs.length < most;
  function choose(index: number, port?: Port) {
    const chosen = inputs.toSpliced(index, 1, ...(port ? [port] : []));
    editor.edit([{ op: "connect", at, inputs: chosen }]);
  }
  function add(source: NewStep) {
    const staying = hasRoom ? inputs : inputs.slice(0, -1);
    const connected = [...staying, { step: at, output: "" }];
    return editor.edit(
      [
        { op: "insert", at, steps: [source] },
        { op: "connect", at: at + 1, inputs: connected },
      ],
      [at + 1],
    );
  }
  async function addFile() {
    const source = await chooseFileSource(editor.doc.path);
    if (source) await add(source);
  }
  const title = (index: number) =>
    most === 1 ? t("Input", "输入") : t(`Table ${index + 1}`, `第 ${index + 1} 个表`);
  return (
    <div className="field" data-option="from">
      {[...inputs, ...(hasRoom ? [undefined] : [])].map((port, index) => (
        <label key={index} className="labelled">
          <span>{title(index)}</span>
          <select value={keyOf(port)} onChange={({ target }) => choose(index, ports.get(target.value))}>
            {index > 0 && <option value="">—</option>}
            {[...ports].map(([key, each]) => (
              <option key={key} value={key}>
                {described(editor, each)}
              </option>
            ))}
          </select>
        </label>
      ))}
      {most !== 1 && (
        <div className="wrap">
          <Button icon={FileUp} onClick={addFile}>
            {t("A file…", "选择文件…")}
          </Button>
          <Button icon={Table2} onClick={() => setPicking(true)}>
            {t("A database table…", "选择数据表…")}
          </Button>
        </div>
      )}
      {picking && (
        <TablePicker
          onClose={() => setPicking(false)}
          onPick={(table, db) => {
            setPicking(false);
            add(tableSource(table, db));
          }}
        />
      )}
    </div>
  );
}

/** The earlier steps that must finish before this one begins. */
export function Waits({ at }: { at: number }) {
  const editor = useEditor();
  const after = editor.doc.links[at]?.after ?? [];
  const toggle = (step: number) =>
    editor.edit([
      {
        op: "wait",
        at,
        steps: after.includes(step) ? after.filter((each) => each !== step) : [...after, step],
      },
    ]);
  return (
    <details className="nested" data-option="after" open={after.length > 0 || undefined}>
      <summary>{t("Wait until these have finished", "等这些步骤完成后再开始")}</summary>
      {editor.doc.steps.slice(0, at).map((_, step) => (
        <label key={step} className="row">
          <input type="checkbox" checked={after.includes(step)} onChange={() => toggle(step)} />
          <span className="clip">{described(editor, { step, output: "" })}</span>
        </label>
      ))}
    </details>
  );
}

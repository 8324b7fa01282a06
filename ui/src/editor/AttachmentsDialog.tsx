import { useState } from "react";
import { stem } from "../api/client";
import { Dialog, Labelled } from "../kit/Dialog";
import { t } from "../shell/language";
import { type Editor, type NewStep, useEditor } from "./context";
import { cellOf, freeName, literal } from "./steps";

const ADDRESSES = "::record(attachments)";
const NAMES = "::record(attachment_names)";

/** The shown column that a step fills by this selector. */
export function attachmentColumn({ doc, preview }: Editor, selector = ADDRESSES) {
  const fields = doc.steps.flatMap(({ options }) => Object.entries(options.fields ?? {}));
  const shown = preview.data?.table?.columns ?? [];
  return fields.find(([name, text]) => text === selector && shown.some((each) => each.name === name))?.[0];
}

/** Saves the files whose addresses are in `column`, one to a line; without it, those of each row's page. */
export function AttachmentsDialog({ column }: { column?: string }) {
  const editor = useEditor();
  const [folder, setFolder] = useState(`${stem(editor.doc.path)}${t(" files", " 附件")}`);
  const [reads, setReads] = useState(false);
  function save() {
    const table = editor.preview.data?.table;
    const taken = table?.columns.map(({ name }) => name) ?? [];
    const [link, file] = [
      column ?? freeName(t("attachment", "附件"), taken),
      freeName(t("file", "文件"), taken),
    ];
    const steps: NewStep[] = [];
    if (!column)
      steps.push({ name: "extract", options: { fields: { [link]: ADDRESSES }, allow_empty: true } });
    const isPages = !column || column === attachmentColumn(editor);
    // Each row's file then has its name, and the list of all names would mislead.
    const names = isPages && attachmentColumn(editor, NAMES);
    if (names) steps.push({ name: "drop", options: { columns: names } });
    if (isPages || table?.values[taken.indexOf(link)]?.some((value) => value?.includes("\n")))
      steps.push({ name: "split", options: { column: link, by: "\n", to_rows: true, keep_empty: true } });
    steps.push({ name: "download", options: { url: cellOf(link), folder: literal(folder), into: file } });
    if (reads)
      steps.push({ name: "read_file", options: { path: cellOf(file), sheet: "*", keep_empty: true } });
    return editor.insert(steps, editor.at + (editor.doc.steps[editor.at + 1]?.name === "dedupe" ? 2 : 1));
  }
  return (
    <Dialog
      title={t("Save attachments", "下载附件")}
      onClose={() => editor.setPanel(null)}
      submit={{ label: t("Add to the flow", "加入流程"), action: save }}
    >
      <p className="muted">
        {t(
          "A run saves each file under the name that the page gives it. Each file gets a row, and a record with none keeps its own.",
          "运行时按页面上的名字保存每个文件。每个文件一行，没有附件的记录也保留一行。",
        )}
      </p>
      <Labelled label={t("Folder", "保存到文件夹")}>
        <input required value={folder} onChange={({ target }) => setFolder(target.value)} />
      </Labelled>
      <label className="row">
        <input type="checkbox" checked={reads} onChange={({ target }) => setReads(target.checked)} />
        {t("Read their tables too (Excel, PDF, Word, zip)", "同时读取附件中的表格（Excel、PDF、Word、zip）")}
      </label>
    </Dialog>
  );
}

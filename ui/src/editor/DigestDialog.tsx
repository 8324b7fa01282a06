import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { stem, workspaceQuery } from "../api/client";
import { Dialog, Labelled } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { useFields } from "../kit/useFields";
import { t } from "../shell/language";
import { store } from "../workspace/store";
import { useAddress, wordsOf } from "../workspace/useAddress";
import { type NewStep, type Port, useEditor } from "./context";
import { escaped } from "./suggestions";

const SHOWN_IN_CHAT = 4;

interface Props {
  shown: Port;
  /** The Export dialog's own. */
  tabs: ReactNode;
  /** A column that tells the rows apart, if there is one. */
  proposed?: string;
  onClose: () => void;
}

/** Adds a branch that sends some of the shown rows to mail or a chat, and runs the flow. */
export function DigestDialog({ shown, tabs, proposed, onClose }: Props) {
  const editor = useEditor();
  const { doc, preview } = editor;
  const names = preview.data?.table?.columns.map(({ name }) => name) ?? [];
  const secrets = useQuery(workspaceQuery).data?.secrets;
  const areNew = !!shown.output || doc.steps.slice(0, shown.step + 1).some(({ name }) => name === "only_new");
  const address = useAddress();
  const { form, field } = useFields({ title: stem(doc.path), words: "" });
  // The defaults follow the preview, which may still be coming.
  const [key = areNew ? "" : (proposed ?? ""), setKey] = useState<string>();
  const [searched = names[0] ?? "", setSearched] = useState<string>();
  const [chosen, setChosen] = useState<string[]>();
  const [attaching, setAttaching] = useState(false);
  const columns = chosen ?? (address.isMail ? names : names.slice(0, SHOWN_IN_CHAT));
  const { takesFiles, secret: signs } = address;

  async function run() {
    let name = "DIGEST";
    for (let number = 2; secrets?.includes(name); number++) name = `DIGEST_${number}`;
    await store("secrets", name, address.to);
    if (signs) await store("secrets", `${name}_SIGN`, signs);
    const words = wordsOf(form.words).map(escaped);
    const steps: NewStep[] = [];
    if (words.length)
      steps.push({ name: "filter", options: { column: searched, matches: `(?i)${words.join("|")}` } });
    if (key) steps.push({ name: "only_new", options: { key } });
    steps.push({
      name: "send_digest",
      options: {
        to: `\${secret.${name}}`,
        title: form.title,
        columns,
        ...(takesFiles && attaching && { attach: true }),
        ...(signs && { secret: `\${secret.${name}_SIGN}` }),
      },
    });
    if (await editor.edit([{ op: "branch", shown, steps }])) await editor.start();
  }
  return (
    <Dialog
      title={t("Export all rows", "导出全部数据")}
      onClose={onClose}
      submit={{ label: t("Run and send", "运行并发送"), action: run, disabled: !secrets || !columns.length }}
    >
      {tabs}
      {doc.steps.some(({ name }) => name === "send_digest") && (
        <Notice tone="info">
          {t(
            "The flow sends a digest already, and this adds another. To change that one, select its step.",
            "流程中已有一个摘要，这里会再添加一个。如要修改原有的，请选中那个步骤。",
          )}
        </Notice>
      )}
      <div className="pairs">
        {address.way(t("Send to", "发送到"))}
        {field("title", t("Title", "标题"), { required: true })}
      </div>
      {address.fields}
      <Labelled label={t("On each run", "每次运行时")}>
        <select value={key} onChange={({ target }) => setKey(target.value)}>
          <option value="">{t("Send all of these rows", "发送这里的全部行")}</option>
          {names.map((name) => (
            <option key={name} value={name}>
              {t(`Send only rows with a new "${name}"`, `只发送“${name}”没出现过的行`)}
            </option>
          ))}
        </select>
      </Labelled>
      <div className="pairs">
        {field("words", t("Only with one of these words (optional)", "只发含任一关键词的（可不填）"))}
        <Labelled label={t("In the column", "在这一列中查找")}>
          <select value={searched} onChange={({ target }) => setSearched(target.value)}>
            {names.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </Labelled>
      </div>
      <div className="ticks">
        <small>{t("Columns:", "发送的列：")}</small>
        {names.map((name) => (
          <label key={name} className="row">
            <input
              type="checkbox"
              checked={columns.includes(name)}
              onChange={() => setChosen(names.filter((each) => (each === name) !== columns.includes(each)))}
            />
            {name}
          </label>
        ))}
      </div>
      {takesFiles && (
        <label className="row">
          <input
            type="checkbox"
            className="switch"
            checked={attaching}
            onChange={() => setAttaching(!attaching)}
          />
          {t("As an Excel workbook", "作为 Excel 附件发送")}
        </label>
      )}
      <small>
        {t(
          "The address is kept as a secret. For a digest every day, schedule the flow.",
          "地址会保存为密钥，不写入流程。如需每天发送，请为流程新建计划。",
        )}
      </small>
    </Dialog>
  );
}

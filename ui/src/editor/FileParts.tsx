import { ChevronRight, Redo2, Undo2 } from "lucide-react";
import { api, got, query, stem } from "../api/client";
import { Button, IconButton } from "../kit/Button";
import { Code } from "../kit/Code";
import { Notice } from "../kit/States";
import { TextInput } from "../kit/TextInput";
import { complain } from "../kit/toast";
import { useHasDrafts } from "../kit/useDraft";
import { t } from "../shell/language";
import { link } from "../shell/route";
import type { OpenFile } from "./useFlow";

// What the editors of flows and of jobs share.

export function FileTitle({ file, back }: { file: OpenFile; back: [href: string, label: string] }) {
  const { doc } = file;
  const isSaved = !useHasDrafts() && !file.saving && !file.typo;
  async function rename(title: string) {
    if (!title.trim() || title === stem(doc.path)) return;
    await file.saved();
    const { path } = await got(api.POST("/api/flow/name", { ...query({ flow: doc.path }), body: { title } }));
    location.replace(link(doc.is_job ? "job" : "flow", { path }));
  }
  return (
    <div className="row">
      <a className="muted clip" href={back[0]}>
        {back[1]}
      </a>
      <ChevronRight size={14} className="muted" />
      <TextInput
        className="title"
        aria-label={doc.is_job ? t("Name of the job", "作业名称") : t("Name of the flow", "流程名称")}
        value={stem(doc.path)}
        onCommit={(title) => rename(title).catch(complain)}
      />
      <small>{isSaved ? t("Saved", "已保存") : t("Not saved yet", "尚未保存")}</small>
    </div>
  );
}

export function UndoRedo({ file }: { file: OpenFile }) {
  return (
    <>
      <IconButton icon={Undo2} label={t("Undo", "撤销")} disabled={!file.canUndo} onClick={file.undo} />
      <IconButton icon={Redo2} label={t("Redo", "重做")} disabled={!file.canRedo} onClick={file.redo} />
    </>
  );
}

export function Unsaved({ file }: { file: OpenFile }) {
  return (
    <>
      {file.offline && <Notice tone="bad">{file.offline}</Notice>}
      {file.typo && (
        <Notice
          tone="bad"
          action={<Button onClick={file.dropTypo}>{t("Discard that text", "放弃这些修改")}</Button>}
        >
          {t("The text in the YAML view is not saved. ", "YAML 视图中的内容没有保存。") + file.typo.message}
        </Notice>
      )}
      {file.refused && (
        <Notice tone="warn" action={<Button onClick={file.dismissRefused}>{t("Dismiss", "关闭")}</Button>}>
          {t("This was not saved. Copy what you still need:", "以下内容没有保存，请复制仍然需要的部分：")}
          <textarea
            readOnly
            className="refused"
            aria-label={t("Not saved", "未保存的内容")}
            value={file.refused}
          />
        </Notice>
      )}
    </>
  );
}

export function YamlText({ file, problem }: { file: OpenFile; problem?: string | null }) {
  const wrong = file.doc.problem || problem;
  return (
    <div className="source">
      <Code
        key={file.outsideEdits}
        numbered
        language="yaml"
        label="YAML"
        value={file.typo?.text ?? file.doc.text}
        onCommit={(text) => file.edit([{ op: "replace", text }])}
      />
      <Notice tone={wrong ? "bad" : "info"}>
        {wrong || t("Saved when you leave the text, or on Ctrl+Enter.", "离开编辑区或按 Ctrl+Enter 即保存。")}
      </Notice>
    </div>
  );
}

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, type Schemas } from "../api/client";
import { Dialog, Labelled } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { t } from "../shell/language";
import { EntryHelp } from "./EntryHelp";
import { changed, runnableQuery } from "./queries";

const START = `windrow: 1
# alerts: https://oapi.dingtalk.com/robot/send?access_token=\${secret.DINGTALK}
entries:
  - flow: crawl.yaml
    id: crawl
  - sql: delete from companies where phone is null
  - log: \${crawl.rows}
`;

export function JobDialog({ path, onClose }: { path: string; onClose: () => void }) {
  const loaded = useQuery({ ...runnableQuery(path), staleTime: Infinity }).data;
  const [saved, setSaved] = useState<Schemas["Runnable"] | null>(null);
  const [title, setTitle] = useState(t("job", "作业"));
  const [typed, setTyped] = useState<string | null>(null);
  const file = saved ?? loaded;
  const text = typed ?? file?.text ?? (path ? "" : START);
  async function save() {
    const answer = await changed(
      api.PUT("/api/jobs", { body: { path: file?.path ?? title, text, version: file?.version } }),
    );
    setSaved(answer);
    if (answer.problems.length) throw new Error(t("Saved, but it cannot run yet.", "已保存，但还不能运行。"));
  }
  return (
    <Dialog
      title={file?.path ?? t("New job", "新建作业")}
      wide
      onClose={onClose}
      submit={{ label: t("Save", "保存"), action: save, disabled: !!path && !file }}
    >
      {!path && !file && (
        <Labelled label={t("Name", "名称")}>
          <input required value={title} onChange={({ target }) => setTitle(target.value)} />
        </Labelled>
      )}
      <div className="job-editor">
        <textarea
          className="mono"
          aria-label="YAML"
          wrap="off"
          spellCheck={false}
          value={text}
          onChange={({ target }) => setTyped(target.value)}
        />
        <EntryHelp />
      </div>
      {!!saved?.problems.length && <Notice tone="bad">{saved.problems.join("\n")}</Notice>}
    </Dialog>
  );
}

import { useQuery } from "@tanstack/react-query";
import { Send } from "lucide-react";
import { useState } from "react";
import { ApiError, api, got, query, type Schemas, stem } from "../api/client";
import { Button } from "../kit/Button";
import { Dialog, Labelled } from "../kit/Dialog";
import { tell } from "../kit/toast";
import { t } from "../shell/language";
import { EntryHelp } from "./EntryHelp";
import { changed, runnableQuery } from "./queries";

/** It runs as it stands, and changes nothing. */
const START = `windrow: 1
# alerts: https://oapi.dingtalk.com/robot/send?access_token=\${secret.DINGTALK}
entries:
  - log: ${t("The job has begun", "作业开始")}
  # - flow: ${t("my flow", "我的流程")}.yaml
`;

export function JobDialog({ path, onClose }: { path: string; onClose: () => void }) {
  const loaded = useQuery({ ...runnableQuery(path), staleTime: Infinity }).data;
  const [opened, setOpened] = useState<Schemas["Runnable"]>();
  const [title, setTitle] = useState(path ? stem(path) : t("job", "作业"));
  const [typed, setTyped] = useState<string | null>(null);
  const [unsound, setUnsound] = useState<string | null>(null);
  // Its version stays that of the text which the user began with, so another's change is never overwritten.
  if (loaded && !opened) setOpened(loaded);
  const first = opened?.text ?? (path ? "" : START);
  const text = typed ?? first;
  async function save(despite_problems = false) {
    if (!opened || text !== first) {
      const body = { path: opened?.path ?? title, text, version: opened?.version, despite_problems };
      setOpened(await changed(api.PUT("/api/jobs", { body })).catch(explain));
    }
    if (opened && title !== stem(opened.path))
      await changed(api.POST("/api/flow/name", { ...query({ flow: opened.path }), body: { title } }));
  }
  async function testAlerts() {
    await got(api.POST("/api/jobs/test-alerts", query({ path })));
    tell(t("A test message was sent.", "测试消息已发送。"));
  }
  function explain(error: Error): never {
    const status = error instanceof ApiError && error.status;
    if (status === 422) setUnsound(text);
    const changedElsewhere = t(
      "The file was changed elsewhere. Copy your text, and open the job again.",
      "文件已在别处被修改。请复制您的内容，再重新打开作业。",
    );
    throw new Error(`${t("Not saved.", "没有保存。")}\n${status === 409 ? changedElsewhere : error.message}`);
  }
  return (
    <Dialog
      title={opened?.path ?? t("New job", "新建作业")}
      wide
      unsaved={text !== first}
      onClose={onClose}
      submit={{ label: t("Save", "保存"), action: save, disabled: !!path && !opened }}
      aside={
        unsound === text ? (
          <Button onClick={() => save(true).then(onClose)}>
            {t("Save, though it cannot run", "仍然保存（还不能运行）")}
          </Button>
        ) : (
          /^alerts:/m.test(first) && (
            <Button icon={Send} disabled={text !== first} onClick={testAlerts}>
              {t("Send a test to its alerts", "向它的通知地址发送测试")}
            </Button>
          )
        )
      }
    >
      <Labelled label={t("Name", "名称")}>
        <input required value={title} onChange={({ target }) => setTitle(target.value)} />
      </Labelled>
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
    </Dialog>
  );
}

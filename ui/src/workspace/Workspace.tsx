import { useQuery } from "@tanstack/react-query";
import { Database, FileText, Folder, KeyRound, PlugZap, Plus, Trash2, Upload } from "lucide-react";
import { type ReactNode, useState } from "react";
import { upload, workspaceQuery } from "../api/client";
import { start } from "../home/start";
import { Button, IconButton } from "../kit/Button";
import { Dialog, Labelled } from "../kit/Dialog";
import { chooseFiles } from "../kit/files";
import { Loading } from "../kit/States";
import { count, t } from "../shell/language";
import { ConnectionDialog } from "./ConnectionDialog";
import { store, testConnection } from "./store";

export function Workspace() {
  const { data } = useQuery(workspaceQuery);
  const [adding, setAdding] = useState<"connection" | "secret" | null>(null);
  if (!data) return <Loading />;
  const remove = (kind: "secrets" | "connections", name: string) => (
    <IconButton
      icon={Trash2}
      label={t("Remove", "删除")}
      onClick={() => confirm(t(`Remove "${name}"?`, `删除“${name}”？`)) && store(kind, name, null)}
    />
  );
  return (
    <main className="screen">
      <div className="column">
        <h1>{t("Workspace", "工作区")}</h1>
        <p className="muted">{data.folder}</p>
        <Section
          title={t("Database connections", "数据库连接")}
          none={t(
            "Connect MySQL, PostgreSQL, MongoDB or SQLite.",
            "可连接 MySQL、PostgreSQL、MongoDB 或 SQLite。",
          )}
          action={
            <Button icon={Plus} onClick={() => setAdding("connection")}>
              {t("New connection", "新建连接")}
            </Button>
          }
        >
          {Object.entries(data.connections).map(([name, url]) => (
            <li key={name}>
              <Database size={16} />
              <b>{name}</b>
              <code className="grow clip muted">{url}</code>
              <Button look="quiet" icon={PlugZap} onClick={() => testConnection(name)}>
                {t("Test", "测试连接")}
              </Button>
              {remove("connections", name)}
            </li>
          ))}
        </Section>
        <Section
          title={t("Secrets", "密钥")}
          none={t(
            "Keep passwords and cookies here, out of the flow files that you share.",
            "把密码和 Cookie 存在这里，分享流程文件时就不会泄露。",
          )}
          action={
            <Button icon={Plus} onClick={() => setAdding("secret")}>
              {t("New secret", "新建密钥")}
            </Button>
          }
        >
          {data.secrets.map((name) => (
            <li key={name}>
              <KeyRound size={16} />
              <b>{name}</b>
              <code className="grow clip muted">{`\${secret.${name}}`}</code>
              {remove("secrets", name)}
            </li>
          ))}
        </Section>
        <Section
          title={t("Uploaded files", "已上传的文件")}
          none={t("Files that you open are copied here.", "打开过的文件会复制到这里。")}
          action={
            <Button
              icon={Upload}
              onClick={async () => Promise.all((await chooseFiles()).map((one) => upload([one])))}
            >
              {t("Upload", "上传")}
            </Button>
          }
        >
          {data.uploads.map(({ path, size, files }) => (
            <li key={path}>
              {files == null ? <FileText size={16} /> : <Folder size={16} />}
              <span className="grow clip">{path}</span>
              <small>
                {files != null && t(`${count(files)} file(s) · `, `${count(files)} 个文件 · `)}
                {count(Math.ceil(size / 1000))} kB
              </small>
              <Button look="quiet" onClick={() => start({ kind: "file", value: path })}>
                {t("New flow from it", "用它新建流程")}
              </Button>
            </li>
          ))}
        </Section>
      </div>
      {adding === "connection" && <ConnectionDialog onClose={() => setAdding(null)} />}
      {adding === "secret" && <SecretDialog onClose={() => setAdding(null)} />}
    </main>
  );
}

export function Section(props: { title: string; none: string; action: ReactNode; children: ReactNode[] }) {
  return (
    <section>
      <div className="row">
        <h2 className="grow">{props.title}</h2>
        {props.action}
      </div>
      <ul className="records">
        {props.children.length ? props.children : <li className="none">{props.none}</li>}
      </ul>
    </section>
  );
}

function SecretDialog({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const [value, setValue] = useState("");
  return (
    <Dialog
      title={t("New secret", "新建密钥")}
      onClose={onClose}
      submit={{ label: t("Save", "保存"), action: () => store("secrets", name, value) }}
    >
      <Labelled label={t("Name", "名称")}>
        <input
          required
          pattern="[^\s\{\}:\/]+"
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
      </Labelled>
      <Labelled label={t("Value", "内容")}>
        <input
          required
          type="password"
          autoComplete="new-password"
          onChange={(e) => setValue(e.target.value)}
        />
      </Labelled>
      <p className="muted">
        {t("In a step, write ", "在步骤中这样引用：")}
        <code>{`\${secret.${name || "NAME"}}`}</code>
      </p>
    </Dialog>
  );
}

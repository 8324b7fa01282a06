import { useQuery } from "@tanstack/react-query";
import { Database, FileText, Folder, KeyRound, Pencil, PlugZap, Plus, Trash2, Upload } from "lucide-react";
import { type ReactNode, useState } from "react";
import { upload, workspaceQuery } from "../api/client";
import { start } from "../home/start";
import { Button, IconButton } from "../kit/Button";
import { chooseFiles } from "../kit/files";
import { Loading } from "../kit/States";
import { count, t } from "../shell/language";
import { ConnectionDialog } from "./ConnectionDialog";
import { RemoveDialog } from "./Dependents";
import { SecretDialog } from "./SecretDialog";
import { type Stored, store, testConnection } from "./store";

export function Workspace() {
  const { data } = useQuery(workspaceQuery);
  const [open, setOpen] = useState<{ kind: Stored; name: string; removing?: boolean } | null>(null);
  if (!data) return <Loading />;
  const close = () => setOpen(null);
  const actions = (kind: Stored, name: string) => (
    <>
      <IconButton icon={Pencil} label={t("Edit", "编辑")} onClick={() => setOpen({ kind, name })} />
      <IconButton
        icon={Trash2}
        label={t("Remove", "删除")}
        onClick={() => setOpen({ kind, name, removing: true })}
      />
    </>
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
            <Button icon={Plus} onClick={() => setOpen({ kind: "connections", name: "" })}>
              {t("New connection", "新建连接")}
            </Button>
          }
        >
          {Object.entries(data.connections).map(([name, url]) => (
            <li key={name}>
              <Database size={16} />
              <b>{name}</b>
              <code className="grow clip muted">{url.split("?")[0]}</code>
              <Button look="quiet" icon={PlugZap} onClick={() => testConnection(name)}>
                {t("Test", "测试连接")}
              </Button>
              {actions("connections", name)}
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
            <Button icon={Plus} onClick={() => setOpen({ kind: "secrets", name: "" })}>
              {t("New secret", "新建密钥")}
            </Button>
          }
        >
          {data.secrets.map((name) => (
            <li key={name}>
              <KeyRound size={16} />
              <b>{name}</b>
              <code className="grow clip muted">{`\${secret.${name}}`}</code>
              {actions("secrets", name)}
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
      {open?.removing ? (
        <RemoveDialog {...open} remove={() => store(open.kind, open.name, null)} onClose={close} />
      ) : open?.kind === "connections" ? (
        <ConnectionDialog name={open.name} stored={data.connections[open.name]} onClose={close} />
      ) : (
        open && <SecretDialog name={open.name} known={data.secrets} onClose={close} />
      )}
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

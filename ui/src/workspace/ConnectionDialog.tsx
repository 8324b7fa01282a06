import { useQuery } from "@tanstack/react-query";
import { PlugZap } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { workspaceQuery } from "../api/client";
import { Button } from "../kit/Button";
import { Dialog, Labelled } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { Tabs } from "../kit/Tabs";
import { t } from "../shell/language";
import { store, testConnection } from "./store";

const PORTS: Record<string, string> = { mysql: "3306", postgresql: "5432", mongodb: "27017" };

export function ConnectionDialog(props: {
  name?: string;
  onSaved?: (name: string) => void;
  onClose: () => void;
}) {
  const [kind, setKind] = useState("mysql");
  const [form, setForm] = useState({
    name: props.name ?? "",
    host: "",
    port: "",
    user: "",
    password: "",
    database: "",
    url: "",
  });
  const known = useQuery(workspaceQuery).data?.connections ?? {};
  const login = form.user && `${encodeURIComponent(form.user)}:${encodeURIComponent(form.password)}@`;
  const server = `${form.host.trim() || "localhost"}:${form.port.trim() || PORTS[kind]}`;
  const urls: Record<string, string> = { url: form.url, sqlite: `sqlite:///${form.database}` };
  const url = urls[kind] ?? `${kind}://${login}${server}/${encodeURIComponent(form.database)}`;
  const name = form.name.trim() || form.database.replace(/.*[/\\]/, "") || "db";
  const field = (key: keyof typeof form, label: string, more?: ComponentProps<"input">) => (
    <Labelled label={label}>
      <input
        {...more}
        value={form[key]}
        onChange={(event) => setForm({ ...form, [key]: event.target.value })}
      />
    </Labelled>
  );
  async function save() {
    await store("connections", name, url);
    props.onSaved?.(name);
  }
  return (
    <Dialog
      title={t("New connection", "新建连接")}
      onClose={props.onClose}
      submit={{ label: t("Save", "保存"), action: save }}
      aside={
        <Button icon={PlugZap} onClick={() => testConnection(url)}>
          {t("Test", "测试连接")}
        </Button>
      }
    >
      <Tabs
        value={kind}
        onChange={setKind}
        tabs={[
          ["mysql", "MySQL / MariaDB"],
          ["postgresql", "PostgreSQL"],
          ["mongodb", "MongoDB"],
          ["sqlite", "SQLite"],
          ["url", "URL"],
        ]}
      />
      {kind in PORTS && (
        <div className="pairs">
          {field("host", t("Host", "主机"), { placeholder: "localhost" })}
          {field("port", t("Port", "端口"), { placeholder: PORTS[kind], inputMode: "numeric" })}
          {field("user", t("User", "用户名"), { autoComplete: "off" })}
          {field("password", t("Password", "密码"), { type: "password", autoComplete: "new-password" })}
        </div>
      )}
      {kind === "url"
        ? field("url", "URL", { required: true, placeholder: "mysql://user:password@host/database" })
        : field("database", kind === "sqlite" ? t("File", "文件") : t("Database", "数据库名"), {
            required: true,
          })}
      {field("name", t("Name of the connection", "连接名称"), { placeholder: name })}
      {name in known && (
        <Notice tone="warn">{t(`This replaces "${name}".`, `将替换已有的连接“${name}”。`)}</Notice>
      )}
    </Dialog>
  );
}

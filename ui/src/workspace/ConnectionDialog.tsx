import { useQuery } from "@tanstack/react-query";
import { PlugZap } from "lucide-react";
import { useState } from "react";
import { workspaceQuery } from "../api/client";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { Tabs } from "../kit/Tabs";
import { useFields } from "../kit/useFields";
import { t } from "../shell/language";
import { Replacing } from "./Dependents";
import { store, testConnection } from "./store";

const PORTS: Record<string, string> = { mysql: "3306", postgresql: "5432", mongodb: "27017" };

const BLANK = { kind: "mysql", host: "", port: "", user: "", database: "", url: "", hasPassword: false };
/** Where this stands in a URL, the server keeps the password that it has. */
const KEPT = "***";

/** A stored URL as the form's fields. One that says more than they can is edited whole. */
function fieldsOf(url: string) {
  if (url.startsWith("sqlite:///")) return { ...BLANK, url, kind: "sqlite", database: url.slice(10) };
  const plain = /^(\w+):\/\/(?:([^:/$]*)(:\*{3})?@)?([\w.-]+)(?::(\d+))?\/([^/?$]+)$/;
  const [, kind = "", user = "", password, host = "", port = "", database = ""] = plain.exec(url) ?? [];
  const whole = { ...BLANK, url, kind: "url" };
  if (!(kind in PORTS)) return whole;
  try {
    const names = { user: decodeURIComponent(user), database: decodeURIComponent(database) };
    return { url, kind, host, port, hasPassword: !!password, ...names };
  } catch {
    return whole; // a lone %
  }
}

export function ConnectionDialog(props: {
  name?: string;
  /** The masked URL of the connection of that name, to edit it. */
  stored?: string;
  onSaved?: (name: string) => void;
  onClose: () => void;
}) {
  const { kind: firstKind, hasPassword, ...first } = props.stored ? fieldsOf(props.stored) : BLANK;
  const [kind, setKind] = useState(firstKind);
  const { form, field } = useFields({ ...first, name: props.name ?? "", password: "" });
  const known = useQuery(workspaceQuery).data?.connections ?? {};
  const password = encodeURIComponent(form.password) || (hasPassword ? KEPT : "");
  const login = form.user && `${encodeURIComponent(form.user)}:${password}@`;
  const server = `${form.host.trim() || "localhost"}:${form.port.trim() || PORTS[kind]}`;
  const urls: Record<string, string> = { url: form.url, sqlite: `sqlite:///${form.database}` };
  const url = urls[kind] ?? `${kind}://${login}${server}/${encodeURIComponent(form.database)}`;
  const name = form.name.trim() || form.database.replace(/.*[/\\]/, "") || "db";
  const replaces = !props.stored && name in known;
  async function save() {
    await store("connections", name, url);
    props.onSaved?.(name);
  }
  return (
    <Dialog
      title={props.stored ? t("Edit the connection", "编辑连接") : t("New connection", "新建连接")}
      onClose={props.onClose}
      submit={{ label: replaces ? t("Replace", "替换") : t("Save", "保存"), action: save }}
      aside={
        <Button icon={PlugZap} onClick={() => testConnection(name, url)}>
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
          {field("password", t("Password", "密码"), {
            type: "password",
            autoComplete: "new-password",
            placeholder: hasPassword ? t("Unchanged", "不修改") : "",
          })}
        </div>
      )}
      {kind === "url"
        ? field("url", "URL", { required: true, placeholder: "mysql://user:password@host/database" })
        : field("database", kind === "sqlite" ? t("File", "文件") : t("Database", "数据库名"), {
            required: true,
          })}
      {kind === "url" && form.url.includes(KEPT) && (
        <small>{t("*** keeps the password that is stored.", "*** 表示沿用已保存的密码。")}</small>
      )}
      {field("name", t("Name of the connection", "连接名称"), {
        placeholder: name,
        disabled: !!props.stored,
      })}
      {replaces && <Replacing kind="connections" name={name} />}
    </Dialog>
  );
}

import { useQuery } from "@tanstack/react-query";
import { type ComponentProps, type ReactNode, useState } from "react";
import { stem, workspaceQuery } from "../api/client";
import { Dialog, Labelled } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { t } from "../shell/language";
import { store } from "../workspace/store";
import { type NewStep, type Port, useEditor } from "./context";
import { escaped } from "./suggestions";

const SHOWN_IN_CHAT = 4;
const BLANK = { bot: "", sign: "", login: "", password: "", server: "", to: "", words: "" };

/** Most providers' servers are named after their domain. */
const usualServer = (login: string) => (login.includes("@") ? `smtp.${login.split("@").pop()}:465` : "");
const wordsOf = (text: string) => text.split(/[\s,，、;；]+/).filter(Boolean);

function mailAddress({ login, password, server, to }: typeof BLANK) {
  const [user, secret] = [login.trim(), password].map(encodeURIComponent);
  const recipients = wordsOf(to || login).map(encodeURIComponent);
  return `mailtos://${user}:${secret}@${server.trim() || usualServer(login.trim())}?to=${recipients.join(",")}`;
}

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
  const [way, setWay] = useState("chat");
  const [form, setForm] = useState({ ...BLANK, title: stem(doc.path) });
  const [key, setKey] = useState(areNew ? "" : (proposed ?? ""));
  const [searched, setSearched] = useState(names[0] ?? "");
  const [chosen, setChosen] = useState<string[]>();
  const [attaching, setAttaching] = useState(false);
  const columns = chosen ?? (way === "chat" ? names.slice(0, SHOWN_IN_CHAT) : names);
  const isWeCom = way === "chat" && form.bot.includes("/cgi-bin/webhook/");
  const takesFiles = way === "mail" || isWeCom;
  const field = (name: keyof typeof form, label: string, more?: ComponentProps<"input">) => (
    <Labelled label={label}>
      <input
        {...more}
        value={form[name]}
        onChange={({ target }) => setForm({ ...form, [name]: target.value })}
      />
    </Labelled>
  );

  async function run() {
    let name = "DIGEST";
    for (let number = 2; secrets?.includes(name); number++) name = `DIGEST_${number}`;
    const signs = way === "chat" && !isWeCom && form.sign.trim();
    await store("secrets", name, way === "mail" ? mailAddress(form) : form.bot.trim());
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
        <Labelled label={t("Send to", "发送到")}>
          <select value={way} onChange={({ target }) => setWay(target.value)}>
            <option value="chat">{t("DingTalk, Feishu or WeCom", "钉钉、飞书或企业微信群")}</option>
            <option value="mail">{t("Mail", "邮箱")}</option>
          </select>
        </Labelled>
        {field("title", t("Title", "标题"), { required: true })}
      </div>
      {way === "chat" ? (
        <div className="pairs">
          {field("bot", t("The bot's URL", "群机器人的网址"), { required: true, type: "url" })}
          {!isWeCom &&
            field("sign", t("Its signing key (optional)", "加签密钥（可不填）"), { type: "password" })}
        </div>
      ) : (
        <>
          <div className="pairs">
            {field("login", t("Your mail address", "发件邮箱"), { required: true, type: "email" })}
            {field("password", t("Password or authorisation code", "密码或授权码"), {
              required: true,
              type: "password",
              autoComplete: "new-password",
            })}
          </div>
          <div className="pairs">
            {field("server", t("SMTP server", "SMTP 服务器"), { placeholder: usualServer(form.login) })}
            {field("to", t("Recipients", "收件人"), { placeholder: form.login })}
          </div>
        </>
      )}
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

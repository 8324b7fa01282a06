import { useState } from "react";
import type { Schemas } from "../api/client";
import { Labelled } from "../kit/Dialog";
import { useFields } from "../kit/useFields";
import { t } from "../shell/language";

const BLANK = { bot: "", sign: "", login: "", password: "", server: "", to: "" };

/** Most providers' servers are named after their domain. */
const usualServer = (login: string) => (login.includes("@") ? `smtp.${login.split("@").pop()}:465` : "");
export const wordsOf = (text: string) => text.split(/[\s,，、;；]+/).filter(Boolean);

function mailAddress({ login, password, server, to }: typeof BLANK, isEncrypted: boolean) {
  const [user, secret] = [login.trim(), password].map(encodeURIComponent);
  const recipients = wordsOf(to || login).map(encodeURIComponent);
  const place = server.trim() || usualServer(login.trim());
  return `${isEncrypted ? "mailtos" : "mailto"}://${user}:${secret}@${place}?to=${recipients.join(",")}`;
}

interface Settings {
  /** It may be left blank. */
  optional?: boolean;
  /** It is edited. Its URL, password and key are not known here, and stay unless others are typed. */
  stored?: Schemas["AlertForm"];
}

/** Where a digest or an alert goes: a chat bot, or mail. */
export function useAddress({ optional = false, stored }: Settings = {}) {
  const [way, setWay] = useState(stored?.mail ? "mail" : "chat");
  const [signs, setSigns] = useState(true);
  const { is_encrypted: wasEncrypted = true, ...account } = stored?.mail ?? {};
  const [isEncrypted, setEncrypted] = useState(wasEncrypted);
  const first = { ...BLANK, ...account };
  const { form, field } = useFields(first);
  const isMail = way === "mail";
  const isWeCom = !isMail && form.bot.includes("/cgi-bin/webhook/");
  const typed = isMail ? [form.login, form.password, form.server, form.to] : [form.bot, form.sign];
  const isBlank = !typed.some((text) => text.trim());
  const isKept = !!stored && isMail === !!stored.mail;
  const required = stored ? !isKept : !(optional && isBlank);
  const unchanged = isKept ? t("Unchanged", "不修改则留空") : undefined;
  const to = isMail ? mailAddress(form, isEncrypted) : form.bot.trim();
  const secret = isMail || isWeCom ? "" : form.sign.trim();
  const moved = !isKept || (isMail ? to !== mailAddress(first, wasEncrypted) : to !== "");
  const dropsKey = stored?.is_signed && (isMail || isWeCom || !signs);
  return {
    /** To the stored one. */
    changes: { to: moved ? to : undefined, secret: secret || (dropsKey ? "" : undefined) },
    isMail,
    isBlank,
    takesFiles: isMail || isWeCom,
    to,
    secret,
    way: (label: string) => (
      <Labelled label={label}>
        <select value={way} onChange={({ target }) => setWay(target.value)}>
          <option value="chat">{t("DingTalk, Feishu or WeCom", "钉钉、飞书或企业微信群")}</option>
          <option value="mail">{t("Mail", "邮箱")}</option>
        </select>
      </Labelled>
    ),
    fields: isMail ? (
      <div className="pairs">
        {field("login", t("Your mail address", "发件邮箱"), { required, type: isKept ? "text" : "email" })}
        {field("password", t("Password or authorisation code", "密码或授权码"), {
          required: required && isEncrypted,
          placeholder: unchanged,
          type: "password",
          autoComplete: "new-password",
        })}
        {field("server", t("SMTP server", "SMTP 服务器"), { placeholder: usualServer(form.login) })}
        {field("to", t("Recipients", "收件人"), { placeholder: form.login })}
        {form.server.trim() && (
          <label className="row">
            <input type="checkbox" checked={!isEncrypted} onChange={() => setEncrypted(!isEncrypted)} />
            {t("Do not encrypt (in-house servers only)", "不加密（仅限内网服务器）")}
          </label>
        )}
      </div>
    ) : (
      <div className="pairs">
        {field("bot", t("The bot's URL", "群机器人的网址"), {
          required,
          type: optional ? "text" : "url",
          placeholder: unchanged && `${stored?.shown} ${unchanged}`,
        })}
        {!isWeCom &&
          field("sign", t("Its signing key (optional)", "加签密钥（可不填）"), {
            type: "password",
            autoComplete: "new-password",
            placeholder: stored?.is_signed && signs ? unchanged : undefined,
          })}
        {stored?.is_signed && !isWeCom && (
          <label className="row">
            <input type="checkbox" checked={!signs} onChange={() => setSigns(!signs)} />
            {t("Remove the stored key", "删除已保存的密钥")}
          </label>
        )}
      </div>
    ),
  };
}

import { useState } from "react";
import { Labelled } from "../kit/Dialog";
import { useFields } from "../kit/useFields";
import { t } from "../shell/language";

const BLANK = { bot: "", sign: "", login: "", password: "", server: "", to: "" };

/** Most providers' servers are named after their domain. */
const usualServer = (login: string) => (login.includes("@") ? `smtp.${login.split("@").pop()}:465` : "");
export const wordsOf = (text: string) => text.split(/[\s,，、;；]+/).filter(Boolean);

function mailAddress({ login, password, server, to }: typeof BLANK) {
  const [user, secret] = [login.trim(), password].map(encodeURIComponent);
  const recipients = wordsOf(to || login).map(encodeURIComponent);
  return `mailtos://${user}:${secret}@${server.trim() || usualServer(login.trim())}?to=${recipients.join(",")}`;
}

/** Where a digest or an alert goes: a chat bot, or mail. An `optional` one may be left blank. */
export function useAddress({ optional = false } = {}) {
  const [way, setWay] = useState("chat");
  const { form, field } = useFields(BLANK);
  const isMail = way === "mail";
  const isWeCom = !isMail && form.bot.includes("/cgi-bin/webhook/");
  const typed = isMail ? [form.login, form.password, form.server, form.to] : [form.bot, form.sign];
  const isBlank = !typed.some((text) => text.trim());
  const required = !(optional && isBlank);
  return {
    isMail,
    isBlank,
    takesFiles: isMail || isWeCom,
    to: isMail ? mailAddress(form) : form.bot.trim(),
    secret: isMail || isWeCom ? "" : form.sign.trim(),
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
        {field("login", t("Your mail address", "发件邮箱"), { required, type: "email" })}
        {field("password", t("Password or authorisation code", "密码或授权码"), {
          required,
          type: "password",
          autoComplete: "new-password",
        })}
        {field("server", t("SMTP server", "SMTP 服务器"), { placeholder: usualServer(form.login) })}
        {field("to", t("Recipients", "收件人"), { placeholder: form.login })}
      </div>
    ) : (
      <div className="pairs">
        {field("bot", t("The bot's URL", "群机器人的网址"), { required, type: optional ? "text" : "url" })}
        {!isWeCom &&
          field("sign", t("Its signing key (optional)", "加签密钥（可不填）"), {
            type: "password",
            autoComplete: "new-password",
          })}
      </div>
    ),
  };
}

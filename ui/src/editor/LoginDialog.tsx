import { useState } from "react";
import { api, got, queries, query, workspaceQuery } from "../api/client";
import { Dialog, Labelled } from "../kit/Dialog";
import { Tabs } from "../kit/Tabs";
import { t } from "../shell/language";
import { type Editor, useEditor } from "./context";
import { readList } from "./crawling";

/** Lets the user log in in a browser. Resolves to the name of the secret that holds the cookies. */
export async function logInByHand(flow: string, url: string) {
  const name = await got(api.POST("/api/login", query({ flow, url })));
  queries.invalidateQueries(workspaceQuery);
  return name;
}

async function setHttp({ edit, doc, preview }: Editor, values: Record<string, unknown>) {
  const edited = await edit(({ http }) => [{ op: "configure", values: { http: { ...http, ...values } } }]);
  // Only a secret has changed.
  if (edited?.version !== doc.version) return;
  queries.removeQueries({ queryKey: ["preview"], type: "inactive" });
  await preview.refresh({ recompute: true });
}

/** `at` is the step whose page needs the login. */
export function LoginDialog(props: { url: string; at: number; onClose: () => void }) {
  const editor = useEditor();
  const [way, setWay] = useState<"form" | "hand">("form");
  const [account, setAccount] = useState({ url: props.url, user: "", password: "" });
  async function logIn() {
    if (way === "hand") {
      const secret = await logInByHand(editor.doc.path, account.url);
      await setHttp(editor, { cookies: `\${secret.${secret}}` });
    } else {
      const login = await got(
        api.POST("/api/login/form", { ...query({ flow: editor.doc.path }), body: account }),
      );
      await setHttp(editor, { login });
    }
    const problem = (await editor.preview.at(await editor.saved(), props.at)).steps[props.at]?.problems[0];
    if (problem) throw new Error(problem);
    await readList(editor, props.at);
  }
  const field = (key: keyof typeof account, label: string) => (
    <Labelled label={label}>
      <input
        required
        type={key === "password" ? key : "text"}
        autoComplete={key === "password" ? "new-password" : "off"}
        value={account[key]}
        onChange={({ target }) => setAccount({ ...account, [key]: target.value })}
      />
    </Labelled>
  );
  return (
    <Dialog
      title={t("Log in to the site", "登录网站")}
      onClose={props.onClose}
      submit={{
        label: way === "form" ? t("Log in", "登录") : t("Open a browser", "打开浏览器"),
        action: logIn,
      }}
    >
      <Tabs
        value={way}
        onChange={setWay}
        tabs={[
          ["form", t("With a password", "账号密码")],
          ["hand", t("By hand", "手动登录")],
        ]}
      />
      <p className="muted">
        {way === "form"
          ? t(
              "The flow logs in by itself, also on a schedule. The account is kept as a secret, not in the flow.",
              "流程会自动登录，定时运行时也一样。账号和密码存为密钥，不会写入流程文件。",
            )
          : t(
              "For a captcha, a code or a QR scan. Log in in the window that opens, then close it. Do it again when the login expires.",
              "适用于验证码、短信或扫码登录。请在弹出的窗口中登录，然后关闭该窗口。登录过期后需要再做一次。",
            )}
      </p>
      {way === "form" && (
        <div className="pairs">
          {field("user", t("User", "账号"))}
          {field("password", t("Password", "密码"))}
        </div>
      )}
      {field("url", t("The login page", "登录页的网址"))}
    </Dialog>
  );
}

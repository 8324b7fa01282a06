import { AppWindow, CircleHelp, LogIn, Radar } from "lucide-react";
import { useState } from "react";
import { api, got, queries, query, workspaceQuery } from "../api/client";
import { listed, type Schema } from "../form/schema";
import { start } from "../home/start";
import { Button } from "../kit/Button";
import { Dialog, Labelled } from "../kit/Dialog";
import { Heading, Item, Menu } from "../kit/Menu";
import { t } from "../shell/language";
import { useEditor } from "./context";

/** Ways in for a page that a plain request does not get whole. `at` is the step that fetches it. */
export function HardPages({ at }: { at: number }) {
  const { doc, kinds, edit, preview } = useEditor();
  const [asking, setAsking] = useState<"api" | "login" | null>(null);
  const [typed, setTyped] = useState<string>();
  const [text, setText] = useState("");
  const step = doc.steps[at];
  const written = String(listed(doc.steps[at - 1]?.options.urls)[0] ?? "");
  const url = typed ?? written.replace(/\$\{(\w+)\}/g, (whole, name) => String(doc.params[name] ?? whole));
  const other = step?.name === "fetch" ? "browse" : "fetch";

  function swap() {
    const known = (kinds.get(other)?.options as Schema | undefined)?.properties ?? {};
    const options = Object.fromEntries(Object.entries(step?.options ?? {}).filter(([key]) => key in known));
    return edit([
      { op: "remove", steps: [at] },
      { op: "insert", at, steps: [{ name: other, options }] },
      { op: "update", at, values: step?.wiring ?? {} },
    ]);
  }
  async function logIn() {
    const cookies = `\${secret.${await got(api.POST("/api/login", query({ url })))}}`;
    queries.invalidateQueries(workspaceQuery);
    if (doc.http.cookies === cookies) preview.refresh({ recompute: true });
    else await edit(({ http }) => [{ op: "configure", values: { http: { ...http, cookies } } }]);
  }
  function discover() {
    const cookies = /^\$\{secret\.(.+)\}$/.exec(String(doc.http.cookies))?.[1];
    return start({ kind: "discover", value: url, text, cookies });
  }
  const address = (
    <Labelled label={t("Address", "网址")}>
      <input required value={url} onChange={(event) => setTyped(event.target.value)} />
    </Labelled>
  );
  return (
    <>
      <Menu
        trigger={
          <Button look="quiet" icon={CircleHelp}>
            {t("Data missing?", "看不到想要的数据？")}
          </Button>
        }
      >
        <Heading>{t("If a script draws the page", "页面内容由脚本加载时")}</Heading>
        <Item icon={AppWindow} action={swap}>
          {other === "browse"
            ? t("Open it in a browser", "改用浏览器打开")
            : t("Go back to plain requests", "改回直接请求")}
        </Item>
        <Item icon={Radar} hint={t("faster", "抓取更快")} action={() => setAsking("api")}>
          {t("Find the API behind it…", "查找背后的数据接口…")}
        </Item>
        <Heading>{t("If it needs a login", "需要登录时")}</Heading>
        <Item icon={LogIn} action={() => setAsking("login")}>
          {t("Log in by hand…", "手动登录…")}
        </Item>
      </Menu>
      {asking === "api" && (
        <Dialog
          title={t("Find the API behind the page", "查找背后的数据接口")}
          onClose={() => setAsking(null)}
          submit={{ label: t("Find it", "开始查找"), action: discover }}
        >
          <p className="muted">
            {t(
              "Windrow opens the page in a browser, finds the request that brings this text, and makes a new flow of it.",
              "Windrow 会用浏览器打开页面，找出带来这段文字的请求，并据此新建一个流程。",
            )}
          </p>
          <Labelled label={t("A text that you see in the list", "列表中能看到的一段文字")}>
            <input required value={text} onChange={(event) => setText(event.target.value)} />
          </Labelled>
          {address}
        </Dialog>
      )}
      {asking === "login" && (
        <Dialog
          title={t("Log in by hand", "手动登录")}
          onClose={() => setAsking(null)}
          submit={{ label: t("Open a browser", "打开浏览器"), action: logIn }}
        >
          <p className="muted">
            {t(
              "Log in in the window that opens, then close it. The cookies are kept as a secret, not in the flow.",
              "请在弹出的窗口中登录，然后关闭该窗口。Cookie 会存为密钥，不会写入流程文件。",
            )}
          </p>
          {address}
        </Dialog>
      )}
    </>
  );
}

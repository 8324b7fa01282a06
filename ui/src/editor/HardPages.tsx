import { AppWindow, CircleHelp, Crosshair, LogIn, Radar, Search } from "lucide-react";
import { useState } from "react";
import { listed } from "../form/schema";
import { start } from "../home/start";
import { Button } from "../kit/Button";
import { Dialog, Labelled } from "../kit/Dialog";
import { Heading, Item, Menu } from "../kit/Menu";
import { useDetection } from "../page/queries";
import { t } from "../shell/language";
import { useEditor } from "./context";
import { askForNextButton, swapBrowser } from "./crawling";
import { LoginDialog, logInByHand } from "./LoginDialog";
import { withParams } from "./steps";

/** Ways in for a page that a plain request does not get whole. `at` is the step that fetches it. */
export function HardPages({ at, pages }: { at: number; pages: string[] }) {
  const editor = useEditor();
  const { doc, preview } = editor;
  const [asking, setAsking] = useState<"api" | "login" | null>(null);
  const [typed, setTyped] = useState<string>();
  const [text, setText] = useState("");
  const step = doc.steps[at];
  const written = String(listed(doc.steps[at - 1]?.options.urls)[0] ?? step?.options.url ?? "");
  const url = typed ?? withParams(written, doc.params);
  const other = step?.name === "fetch" ? "browse" : "fetch";
  const table = preview.data?.table;
  const shown = useDetection(doc.path, table?.pages[0]).data;
  const box = useDetection(doc.path, pages[0]).data?.search_box;
  const refused = table?.failures.some(({ cause }) => /HTTP 401|asks for a login|网站要求登录/.test(cause));
  const shutOut = !preview.busy && (refused || shown?.asks_for_login);
  const cookies = /^\$\{secret\.(.+)\}$/.exec(String(doc.http.cookies))?.[1];
  // The browser that seeks the API cannot use the flow's password.
  const byHand = !!doc.http.login && !cookies;

  async function discover() {
    const session = byHand ? await logInByHand(doc.path, url) : cookies;
    const { cookies: _, ...http } = doc.http;
    return start({ kind: "discover", value: url, text, cookies: session, flow: doc.path, http });
  }
  const address = (
    <Labelled label={t("Address", "网址")}>
      <input required value={url} onChange={(event) => setTyped(event.target.value)} />
    </Labelled>
  );
  return (
    <>
      {shutOut && (
        <Button look="primary" icon={LogIn} onClick={() => setAsking("login")}>
          {t("This site needs a login", "这个网站需要登录")}
        </Button>
      )}
      <Menu
        trigger={
          <Button look="quiet" icon={CircleHelp}>
            {t("Data missing?", "看不到想要的数据？")}
          </Button>
        }
      >
        <Heading>{t("If a script draws the page", "页面内容由脚本加载时")}</Heading>
        <Item icon={AppWindow} action={() => swapBrowser(editor, at)}>
          {other === "browse"
            ? t("Open it in a browser", "改用浏览器打开")
            : t("Go back to plain requests", "改回直接请求")}
        </Item>
        <Item icon={Radar} hint={t("faster", "抓取更快")} action={() => setAsking("api")}>
          {t("Find the API behind it…", "查找背后的数据接口…")}
        </Item>
        <Heading>{t("If the list has more to it", "列表不全时")}</Heading>
        <Item icon={Crosshair} action={() => askForNextButton(editor, at)}>
          {t("Point at the next button", "点选“下一页”按钮")}
        </Item>
        {typeof box === "number" && (
          <Item
            icon={Search}
            action={() => editor.setPanel({ show: "search", at, page: pages[0] ?? "", box })}
          >
            {t("Search by words…", "按关键词搜索…")}
          </Item>
        )}
        <Heading>{t("If it needs a login", "需要登录时")}</Heading>
        <Item icon={LogIn} action={() => setAsking("login")}>
          {t("Log in…", "登录…")}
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
            {byHand &&
              t(
                " First log in in the window that opens, then close it.",
                "请先在弹出的窗口中登录，然后关闭该窗口。",
              )}
          </p>
          <Labelled label={t("A text that you see in the list", "列表中能看到的一段文字")}>
            <input required value={text} onChange={(event) => setText(event.target.value)} />
          </Labelled>
          {address}
        </Dialog>
      )}
      {asking === "login" && <LoginDialog url={url} at={at} onClose={() => setAsking(null)} />}
    </>
  );
}

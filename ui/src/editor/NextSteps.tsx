import { AppWindow, BookOpen, Check, Layers, Paperclip, Search } from "lucide-react";
import type { Schemas } from "../api/client";
import { Button } from "../kit/Button";
import { Notice } from "../kit/States";
import { complain, tell } from "../kit/toast";
import { useDetection } from "../page/queries";
import { t } from "../shell/language";
import { attachmentColumn } from "./AttachmentsDialog";
import { useEditor } from "./context";
import { followLinks, getAllPages, SAMPLED_PAGES, swapBrowser } from "./crawling";
import { HardPages } from "./HardPages";
import { cellOf } from "./steps";
import { areLinks, filled } from "./suggestions";

type Crawl = Schemas["Crawl"];

/** One click each for what a crawl usually needs next. */
export function NextSteps() {
  const editor = useEditor();
  const { doc, preview, at, kinds } = editor;
  const table = preview.data?.table;
  // A request that fails gives no rows, and is when the user most needs another way in.
  const first = doc.steps.findIndex(({ name }) => name === "fetch" || name === "browse");
  const crawl =
    table?.crawl ??
    (first >= 0 && at === first ? { fetch: first, pages: [], records: null, details: null } : null);
  const isOfCrawl = (name = "") => kinds.get(name)?.group === "web" || name === "dedupe";
  if (!crawl || at < crawl.fetch || !(crawl.records !== null || isOfCrawl(doc.steps[at]?.name))) return null;
  return (
    <>
      <div className="next">
        {crawl.records !== null && <ListSteps crawl={crawl} />}
        <small className="grow clip">
          {at > crawl.fetch &&
            t("When the table looks right, click Export.", "表格满意后，点右上角的“导出”。")}
        </small>
        <HardPages at={crawl.fetch} pages={crawl.pages} />
      </div>
      {at <= crawl.fetch + 1 && !preview.busy && <Hints crawl={crawl} />}
    </>
  );
}

function Offer(props: {
  done: boolean;
  icon: typeof Check;
  disabled?: boolean;
  action: () => unknown;
  children: string;
}) {
  return (
    <Button
      look={props.done ? "quiet" : "soft"}
      icon={props.done ? Check : props.icon}
      aria-pressed={props.done}
      disabled={props.disabled}
      onClick={() => Promise.resolve(props.action()).catch(complain)}
    >
      {props.children}
    </Button>
  );
}

function ListSteps({ crawl }: { crawl: Crawl }) {
  const editor = useEditor();
  const { doc, preview } = editor;
  const table = preview.data?.table;
  const { next, paging } = doc.steps[crawl.fetch]?.options ?? {};
  const paged = !!(next || paging);
  // Addresses made from a range of numbers are the pages already, and a pager would repeat them.
  const counted = !paged && doc.steps.slice(0, crawl.fetch).some(({ name }) => name === "range");
  const links = table?.columns.filter(
    ({ name, distinct }, index) =>
      distinct > 1 && !/^(page_)?url$/.test(name) && areLinks(filled(table.values[index])),
  );
  const list = useDetection(doc.path, crawl.pages[0]).data?.lists[0];
  const fields = (doc.steps[crawl.records ?? -1]?.options.fields ?? {}) as Record<string, unknown>;
  const link = links?.find(({ name }) => list?.link && fields[name] === list.fields[list.link]) ?? links?.[0];
  const followed =
    crawl.details !== null ||
    doc.steps.some(({ options }) => links?.some(({ name }) => options.url === cellOf(name)));
  const files = attachmentColumn(editor);
  const saved = doc.steps.some(({ name }) => name === "download");
  async function firstPageOnly() {
    await editor.update(crawl.fetch, { next: null });
    tell(
      t(
        "Only the first page is read now. Click again for all.",
        "已改为只抓取第一页。再点一次可抓取所有页。",
      ),
    );
  }
  return (
    <>
      <span className="muted">{t("Next:", "接下来：")}</span>
      {!counted && (
        <Offer
          done={paged}
          icon={Layers}
          disabled={!!paging}
          action={() => (paged ? firstPageOnly() : getAllPages(editor, crawl.fetch))}
        >
          {t("Get all pages", "抓取所有页")}
        </Offer>
      )}
      <Offer
        done={followed}
        icon={BookOpen}
        disabled={followed || !link}
        action={() => link && followLinks(editor, link.name)}
      >
        {t("Open detail pages", "进入详情页")}
      </Offer>
      {(files || saved) && (
        <Offer
          done={saved}
          icon={Paperclip}
          disabled={saved}
          action={() => editor.setPanel({ show: "attachments", column: files })}
        >
          {t("Save attachments…", "下载附件…")}
        </Offer>
      )}
    </>
  );
}

/** The sample has only the first few words. */
function NothingFound({ at, pages }: { at: number; pages: string[] }) {
  const editor = useEditor();
  const [page = ""] = pages;
  const box = useDetection(editor.doc.path, page).data?.search_box ?? null;
  if (!useDetection(editor.doc.path, ...pages.slice(0, SAMPLED_PAGES)).data?.found_nothing) return null;
  return (
    <Notice
      tone="info"
      action={
        box !== null && (
          <Button icon={Search} onClick={() => editor.setPanel({ show: "search", at, page, box })}>
            {t("Give search words…", "输入关键词…")}
          </Button>
        )
      }
    >
      {t(
        `The site found nothing in the first ${pages.length} search(es). To see its columns, put a word first that it finds.`,
        `前 ${pages.length} 次搜索都没有结果。把一个搜得到的关键词放在最前面，就能看到各列。`,
      )}
    </Notice>
  );
}

/** For a page that shows no list as it stands. */
function Hints({ crawl: { fetch: at, pages, records } }: { crawl: Crawl }) {
  const editor = useEditor();
  const { doc } = editor;
  const [page = ""] = pages;
  const found = useDetection(doc.path, page).data;
  if (!found || found.asks_for_login) return null;
  if (found.found_nothing) return <NothingFound at={at} pages={pages} />;
  const isEmpty = !found.has_main && records === null;
  const drawn = found.needs_scripts && doc.steps[at]?.name === "fetch";
  const box = isEmpty ? found.search_box : null;
  if (!isEmpty && !drawn) return null;
  return (
    <Notice
      tone="info"
      action={
        <>
          {box !== null && (
            <Button icon={Search} onClick={() => editor.setPanel({ show: "search", at, page, box })}>
              {t("Give search words…", "输入关键词…")}
            </Button>
          )}
          {drawn && (
            <Button icon={AppWindow} onClick={() => swapBrowser(editor, at).catch(complain)}>
              {t("Open it in a browser", "改用浏览器打开")}
            </Button>
          )}
        </>
      }
    >
      {isEmpty && t("No list was found. ", "没有找到列表。")}
      {box !== null && t("The page has a search box. ", "页面上有搜索框。")}
      {drawn && t("A script seems to draw its content. ", "内容似乎由脚本加载。")}
      {isEmpty && t("You can also click what you want on the page.", "也可以直接在页面上点选想要的内容。")}
    </Notice>
  );
}

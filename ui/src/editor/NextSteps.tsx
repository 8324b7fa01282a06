import { BookOpen, Check, Layers } from "lucide-react";
import { listed } from "../form/schema";
import { Button } from "../kit/Button";
import { useDetection, usePaging } from "../page/queries";
import { t } from "../shell/language";
import { useEditor } from "./context";
import { followLinks, getAllPages } from "./crawling";
import { HardPages } from "./HardPages";
import { cellOf } from "./steps";
import { areLinks, filled } from "./suggestions";

/** One click each for what a crawl usually needs next. */
export function NextSteps() {
  const editor = useEditor();
  const { doc, preview, at } = editor;
  const table = preview.data?.table;
  const first = doc.steps.findIndex(({ name }) => name === "fetch" || name === "browse");
  const pager = doc.steps[first + 1]?.options.each ? doc.steps[first] : undefined;
  const onList = table?.step === first + 1;
  const found = useDetection(doc.path, onList ? table.pages[0] : undefined).data;
  const paged = !!(pager?.options.next || pager?.options.paging);
  // With no link to a next page, a lone address may still have a page number in it.
  const [url, ...more] = listed(doc.steps[first - 1]?.options.urls).map(String);
  const numbered =
    found?.has_next === false && pager?.name === "fetch" && !more.length && !url?.includes("${");
  const paging = usePaging(doc.path, table?.pages[0], numbered && !pager.options.url ? url : undefined).data;
  const links = table?.columns.filter(
    ({ name, distinct }, index) =>
      distinct > 1 && !/^(page_)?url$/.test(name) && areLinks(filled(table.values[index])),
  );
  const link = links?.find(({ name }) => name === found?.lists[0]?.link) ?? links?.[0];
  const followed = doc.steps.some(({ options }) => links?.some(({ name }) => options.url === cellOf(name)));
  const reading =
    doc.steps.slice(at - 1, at + 1).some(({ name }) => name === "article") ||
    doc.steps[at]?.name === "extract";
  if (first < 0 || !(at === first || (reading && at > first))) return null;
  // Addresses made from a range of numbers are the pages already, and a pager would repeat them.
  const counted = !paged && doc.steps.slice(0, first).some(({ name }) => name === "range");
  const last = !paged && found?.has_next === false && !paging;
  return (
    <div className="next">
      {pager && reading && (
        <>
          <span className="muted">{t("Next:", "接下来：")}</span>
          {!counted && (
            <Button
              look={paged ? "quiet" : "soft"}
              icon={paged ? Check : Layers}
              aria-pressed={paged}
              disabled={last || !!pager.options.paging}
              title={last ? t("No next page was found.", "没有找到“下一页”。") : undefined}
              onClick={() =>
                paged
                  ? editor.update(first, { next: null })
                  : getAllPages(editor, first, paging ?? { next: "auto" }, found?.lists)
              }
            >
              {t("Get all pages", "抓取所有页")}
            </Button>
          )}
          <Button
            look={followed ? "quiet" : "soft"}
            icon={followed ? Check : BookOpen}
            aria-pressed={followed}
            disabled={followed || !link}
            onClick={() => link && followLinks(editor, link.name)}
          >
            {t("Open detail pages", "进入详情页")}
          </Button>
        </>
      )}
      <small className="grow clip">
        {reading && t("When the table looks right, click Export.", "表格满意后，点右上角的“导出”。")}
      </small>
      <HardPages at={first} />
    </div>
  );
}

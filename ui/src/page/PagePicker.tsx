import {
  Ban,
  ChevronDown,
  ChevronLeft,
  ChevronRight,
  Crosshair,
  Link,
  MousePointerClick,
  Plus,
  Search,
  Trash2,
} from "lucide-react";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { attachmentColumn } from "../editor/AttachmentsDialog";
import { useEditor } from "../editor/context";
import { getAllPages } from "../editor/crawling";
import { withValue } from "../form/schema";
import { Button, IconButton } from "../kit/Button";
import { Heading, Item, Menu, Rule } from "../kit/Menu";
import { TextInput } from "../kit/TextInput";
import { complain, tell } from "../kit/toast";
import { rowCount, t } from "../shell/language";
import { Frame, type Pointed } from "./Frame";
import { Address, Content } from "./PageView";
import { useDetection, useMatches, useOccurrences, usePage } from "./queries";
import { Readings } from "./Readings";
import { useExtraction } from "./useExtraction";

/** The pages of step `at`, on which a click makes a column. */
export function PagePicker({
  pages,
  at,
  crawl,
}: {
  pages: string[];
  at: number;
  crawl: Schemas["Crawl"] | null;
}) {
  const editor = useEditor();
  const flow = editor.doc.path;
  const details = crawl?.details ?? null;
  const seeksNext = editor.panel?.show === "next" && details === null;
  const [chosen, setChosen] = useState("");
  const position = Math.max(0, pages.indexOf(chosen));
  const page = pages[position] ?? "";
  const extraction = useExtraction(at, page, pages);
  const { each, fields, pick } = extraction;
  const content = usePage(flow, page);
  const lists = useDetection(flow, pages[0]).data?.lists.filter(({ steps }) => steps.length === 1) ?? [];
  const matches = useMatches(flow, page, { each, fields });
  const [search, setSearch] = useState("");
  const [hit, setHit] = useState(0);
  const hits = useOccurrences(flow, page, search).data;
  const [active, setActive] = useState<string | null>(null);
  const [refining, setRefining] = useState(false);
  const [asked, setAsked] = useState<(Pointed & { field: string }) | null>(null);
  const marked = matches.data?.fields ?? {};
  const listNumber = lists.findIndex((list) => list.each === each) + 1;

  function act(wanted: Parameters<typeof pick>[0]) {
    setAsked(null);
    setRefining(false);
    pick({ ...wanted, on_details: details !== null })
      .then(follow)
      .catch(complain);
  }
  /** A click on a control of the page does what that control is for. */
  async function follow({ field, next, search_box: box, is_attachment }: Schemas["Picked"]) {
    const request = details ?? crawl?.fetch ?? at;
    setActive(field);
    if (is_attachment) saveAttachments();
    else if (box !== null) editor.setPanel({ show: "search", at: request, page, box });
    else if (next) {
      if (seeksNext) editor.setPanel(null);
      await getAllPages(editor, request, next);
      tell(t("All pages will be read by this button.", "将通过这个按钮抓取所有页。"));
    }
  }
  const saveAttachments = () => editor.setPanel({ show: "attachments", column: attachmentColumn(editor) });
  function point(pointed: Pointed) {
    const field = Object.keys(marked).find((name) => marked[name]?.includes(pointed.number));
    if (asked) setAsked(null);
    else if (seeksNext) act({ element: pointed.number, action: "next" });
    else if (refining) act({ element: pointed.number, action: "also", field: active });
    else if (field === undefined || fields[field]?.startsWith("::record(attachment"))
      act({ element: pointed.number });
    else {
      setActive(field);
      setAsked({ ...pointed, field });
    }
  }
  const found = hits?.[hit % hits.length];
  const marks = {
    record: matches.data?.records ?? [],
    field: Object.values(marked).flat(),
    focus: hits ? [found] : (marked[active ?? ""] ?? []),
  };
  return (
    <section className="page">
      <header>
        {pages.length > 1 && (
          <>
            <IconButton
              icon={ChevronLeft}
              label={t("Previous page", "上一个页面")}
              disabled={!position}
              onClick={() => setChosen(pages[position - 1] ?? "")}
            />
            <small>{`${position + 1}/${pages.length}`}</small>
            <IconButton
              icon={ChevronRight}
              label={t("Next page", "下一个页面")}
              disabled={position === pages.length - 1}
              onClick={() => setChosen(pages[position + 1] ?? "")}
            />
          </>
        )}
        <Address content={content.data} />
        {content.data?.html && (
          <label className="search">
            <Search size={13} />
            <TextInput
              live
              aria-label={t("Find on the page", "在页面中查找")}
              placeholder={t("Find", "查找文字")}
              value={search}
              onCommit={setSearch}
              onKeyUp={(event) => event.key === "Enter" && setHit(hit + 1)}
            />
            {hits && <small>{`${hits.length && (hit % hits.length) + 1}/${hits.length}`}</small>}
          </label>
        )}
        <Menu
          trigger={
            <Button look="quiet">
              {listNumber
                ? t(`List ${listNumber} of ${lists.length}`, `列表 ${listNumber}/${lists.length}`)
                : t("Lists", "识别列表")}
              <ChevronDown size={13} />
            </Button>
          }
        >
          <Heading>
            {lists.length
              ? t("Found on this page", "页面上识别到的列表")
              : t("No list was found", "没有识别到列表")}
          </Heading>
          {lists.map((list, index) => (
            <Item key={index} hint={rowCount(list.rows)} action={() => extraction.write(list)}>
              {index + 1}. {Object.keys(list.fields).join(t(", ", "、"))}
            </Item>
          ))}
          <Rule />
          <Item icon={Trash2} action={() => extraction.write({ each: null, fields: {} })}>
            {t("Clear, and pick by hand", "清空，手动点选")}
          </Item>
        </Menu>
      </header>
      {details !== null && <Readings at={details} />}
      <div className="canvas">
        <Content content={content} picking={extraction}>
          {(html) => (
            <Frame
              key={page}
              html={html}
              marks={marks}
              scrollTo={found ?? matches.data?.records[0]}
              onPoint={point}
            />
          )}
        </Content>
        {asked && (
          <div
            className="menu bubble"
            style={{ left: `min(${asked.x}px, 100% - 220px)`, top: `min(${asked.y + 10}px, 100% - 200px)` }}
          >
            <div className="heading clip">{asked.field}</div>
            {asked.link !== undefined && (
              <Button
                look="quiet"
                icon={Link}
                onClick={() => act({ element: asked.link ?? 0, attribute: "href" })}
              >
                {t("Add its link as a column", "把它的链接添加为一列")}
              </Button>
            )}
            <Button look="quiet" icon={Plus} onClick={() => act({ element: asked.lineage[1] ?? 0 })}>
              {t("Add what surrounds it", "把外层内容添加为一列")}
            </Button>
            <Button
              look="quiet"
              icon={Crosshair}
              onClick={() => {
                setAsked(null);
                setRefining(true);
              }}
            >
              {t("Give another example", "补充一个例子")}
            </Button>
            {each && (
              <Button
                look="quiet"
                icon={Ban}
                onClick={() => act({ element: asked.number, action: "exclude" })}
              >
                {t("Exclude this record", "排除这条记录")}
              </Button>
            )}
            <Button
              look="quiet"
              icon={Trash2}
              onClick={() => {
                setAsked(null);
                extraction.write({ each, fields: withValue(fields, asked.field, null) });
              }}
            >
              {t("Remove the column", "删除此列")}
            </Button>
          </div>
        )}
      </div>
      <footer className={refining || seeksNext ? "refining" : ""}>
        <MousePointerClick size={14} />
        <span className="grow clip">
          {matches.error?.message ??
            (seeksNext
              ? t("Click the button that leads to the next page.", "请在页面上点击翻到下一页的按钮。")
              : refining
                ? t(
                    `Click another value that belongs in "${active}".`,
                    `请点击另一个应属于“${active}”的内容。`,
                  )
                : content.data?.json_text
                  ? t(
                      "Click a value to make it a column, and again to remove it.",
                      "点击一个值即可添加为一列，再点一次则取消。",
                    )
                  : t(
                      "Click to add a column, or to adjust a marked one.",
                      "点击任意内容即可添加为一列；点击已标记的内容可调整。",
                    ))}
        </span>
        {(refining || seeksNext) && (
          <Button look="quiet" onClick={() => (seeksNext ? editor.setPanel(null) : setRefining(false))}>
            {t("Cancel", "取消")}
          </Button>
        )}
        {!refining && !seeksNext && each && !!marks.record.length && (
          <small>{t(`${marks.record.length} records`, `${marks.record.length} 条记录`)}</small>
        )}
      </footer>
    </section>
  );
}

import { api, got, query, type Schemas } from "../api/client";
import { listed, type Schema } from "../form/schema";
import { complain, tell } from "../kit/toast";
import { t } from "../shell/language";
import type { Editor, Step } from "./context";
import { cellOf, lineAbove, literal } from "./steps";
import type { Doc, Edit } from "./useFlow";

export const SAMPLED_PAGES = 10;

let turn: Promise<unknown> = Promise.resolve();

/** Each looks at pages between its edits, when a quick second click must not move the steps. */
function inTurn<Given extends unknown[]>(task: (...given: Given) => Promise<unknown>) {
  return (...given: Given) => {
    const done = turn.then(() => task(...given));
    turn = done.catch(() => {});
    return done;
  };
}

/** The sample of step `at`, once all edits are saved. */
export async function sampleAt(editor: Editor, at: number) {
  const doc = await editor.saved();
  const { table, given } = await editor.preview.aside(doc, at);
  const ran = table?.step === at ? table : undefined;
  return {
    doc,
    given,
    pages: ran?.pages.slice(0, SAMPLED_PAGES) ?? [],
    columns: ran?.columns.map(({ name }) => name) ?? [],
  };
}

export const detect = (flow: string, page: string[], more: { taken?: string[]; each?: string } = {}) =>
  got(api.GET("/api/page/lists", query({ flow, page, ...more })));

/** The one address that the flow starts from, if step `at` fetches just that. */
export function loneAddress({ steps }: Doc, at: number) {
  const [url, ...more] = listed(steps[at - 1]?.options.urls).map(String);
  return more.length || steps[at]?.options.url ? undefined : url;
}

/** Those of a step's options that a step of another kind has too. */
export function optionsFor({ kinds }: Editor, name: string, step?: Step) {
  const known = (kinds.get(name)?.options as Schema | undefined)?.properties ?? {};
  return Object.fromEntries(Object.entries(step?.options ?? {}).filter(([key]) => key in known));
}

/** The last step that works on the rows of step `at`. Export writes what is shown, so that is shown. */
const lineEnd = ({ kinds }: Editor, doc: Doc, at: number) =>
  Math.max(
    at,
    doc.steps.findLastIndex(({ name }, step) => !kinds.get(name)?.sink && lineAbove(doc, step).includes(at)),
  );

/** A pinned record stands on every page. Found by two words, a record is two rows. */
function givenOnce({ steps }: Doc, at: number, lists: Schemas["Found"][]): Edit[] {
  const { each, fields, keep } = steps[at + 1]?.options ?? {};
  // The user may have renamed the columns, so they are found by their selectors.
  const list = lists.find((found) => found.each === each);
  const named = Object.entries(fields ?? {});
  const own = (list?.identity ?? []).map(
    (name) => named.find(([, text]) => text === list?.fields[name])?.[0],
  );
  if (!own.length || !own.every(Boolean) || steps[at + 2]?.name === "dedupe") return [];
  const options = { columns: [...listed(keep), ...own] };
  return [{ op: "insert", at: at + 2, steps: [{ name: "dedupe", options }] }];
}

/** Turns on the pager of step `at`. Without `next` it is looked for, and failing that the user is asked to point. */
export const getAllPages = inTurn(turnOnPager);

async function turnOnPager(editor: Editor, at: number, next?: string) {
  const { doc, pages } = await sampleAt(editor, at);
  if (!pages.length) return;
  const found = await detect(doc.path, pages);
  const url = loneAddress(doc, at);
  const isPlain = url !== undefined && !url.includes("${");
  let values: Record<string, unknown> | null =
    next || found.has_next ? { next: next ?? "auto", paging: null } : null;
  // With no button, the address may still have a page number in it.
  if (!values && isPlain && doc.steps[at]?.name === "fetch")
    values = await got(api.GET("/api/page/paging", query({ flow: doc.path, page: pages[0] ?? "", url })));
  if (!values) return askForNextButton(editor, at);
  const edits: Edit[] = [{ op: "update", at, values }];
  const first = isPlain && values.next && found.first_page;
  if (first) edits.push({ op: "update", at: at - 1, values: { urls: [first] } });
  const once = givenOnce(doc, at, found.lists);
  const edited = await editor.edit([...edits, ...once], [lineEnd(editor, doc, at) + once.length]);
  if (edited && first)
    tell(
      t(
        "That was a later page, so the list is read from its first.",
        "这个网址不是第一页，已改从第一页开始。",
      ),
    );
  if (edited) await refineFields(editor, at);
}

/** The list's selectors were chosen on one page. A later one may have a badge or a former price. */
async function refineFields(editor: Editor, at: number) {
  const { doc, pages: page } = await sampleAt(editor, at);
  const { name, options } = doc.steps[at + 1] ?? {};
  if (name !== "extract" || !options?.each || page.length < 2) return;
  const body = { each: String(options.each), fields: options.fields as Record<string, string> };
  const fields = await got(api.POST("/api/page/refine", { ...query({ flow: doc.path, page }), body }));
  if (JSON.stringify(fields) === JSON.stringify(body.fields)) return;
  // The user may have gone on meanwhile.
  await editor.edit(({ steps }) =>
    JSON.stringify(steps[at + 1]?.options) === JSON.stringify(options)
      ? [{ op: "update", at: at + 1, values: { fields } }]
      : [],
  );
}

/** Asks for the next button if none is seen, though the site counts more records than step `at` gives. */
export async function seekMissingPager(editor: Editor, at: number) {
  const { doc, pages: page } = await sampleAt(editor, at);
  const each = String(doc.steps[at + 1]?.options.each ?? "");
  if (!each || !page.length || doc.steps[at]?.options.next !== "auto") return;
  if ((await detect(doc.path, page)).has_next) return;
  const listed = await got(api.GET("/api/page/count", query({ flow: doc.path, page, each })));
  const { table } = await editor.preview.aside(doc, at + 1);
  if ((listed?.records ?? 0) > (table?.values[0]?.length ?? Infinity)) askForNextButton(editor, at);
}

export function askForNextButton(editor: Editor, at: number) {
  editor.select([editor.doc.steps[at + 1]?.name === "extract" ? at + 1 : at]);
  editor.setPanel({ show: "next" });
}

/** Adds the steps that open each row's link, and read the record there. */
export const followLinks = inTurn(openDetails);

async function openDetails(editor: Editor, column: string) {
  const { steps: written } = await editor.saved();
  const below = editor.at + (written[editor.at + 1]?.name === "dedupe" ? 2 : 1);
  const steps = [{ name: "fetch", options: { url: cellOf(column) } }];
  const at = (await editor.insert(steps, below))?.focus?.[0];
  if (at !== undefined) await setReading(editor, at, "labels");
}

export type Reading = "labels" | "article" | "table" | "pointing";

export function readingOf(step?: Step): Reading {
  if (step?.name === "article") return "article";
  if (step?.name !== "extract") return "pointing";
  return step.options.each ? "table" : step.options.add_new_except ? "labels" : "pointing";
}

/** Reads the pages of step `at` in that way, in place of the steps that read them so far. */
export const readDetails = inTurn(setReading);

async function setReading(editor: Editor, at: number, reading: Reading) {
  const { doc, pages: page, given } = await sampleAt(editor, at);
  if (!page.length) return;
  const reader =
    reading !== "pointing" &&
    (await got(api.POST("/api/page/details", { ...query({ flow: doc.path, page, reading }), body: given })));
  if (reader === null)
    return complain(
      reading === "table"
        ? t("These pages have no table with a header.", "这些页面上没有带表头的表格。")
        : t("Click what you want on the detail page.", "请在详情页上点选想要的内容。"),
    );
  const old: number[] = [];
  while (["extract", "article"].includes(doc.steps[at + old.length + 1]?.name ?? ""))
    old.push(at + old.length + 1);
  const edits: Edit[] = old.length ? [{ op: "remove", steps: old }] : [];
  if (reader) edits.push({ op: "insert", at: at + 1, steps: [reader] });
  await editor.edit(edits, [reader ? at + 1 : at]);
}

interface ListReading {
  /** The columns that stay beside the list's. */
  taken?: string[];
  /** Whether a list takes the place of one that is read already and has other records. */
  replaces?: (list: Schemas["Found"]) => boolean;
}

/** Extracts the main list of step `at`'s pages, unless other steps work on them already. */
export async function readList(editor: Editor, at: number, { taken, replaces }: ListReading = {}) {
  const { doc, pages } = await sampleAt(editor, at);
  if (!pages.length) return;
  const reader = doc.steps[at + 1]?.name === "extract" ? doc.steps[at + 1] : undefined;
  const each = reader?.options.each ? String(reader.options.each) : undefined;
  const kept = taken ?? listed(reader?.options.keep).map(String);
  const found = await detect(doc.path, pages, { taken: kept, each });
  const list = found.has_main && !found.asks_for_login ? found.lists[0] : undefined;
  const once = reader && doc.steps[at + 2]?.name === "dedupe" ? doc.steps[at + 2] : undefined;
  const old = reader ? [at + 1, ...(once ? [at + 2] : [])] : [];
  const isLast = doc.steps.slice(at + 1 + old.length).every(({ name }) => editor.kinds.get(name)?.sink);
  if (list && isLast && (!reader || (!found.is_read && replaces?.(list)))) {
    const removal: Edit[] = reader ? [{ op: "remove", steps: old }] : [];
    await editor.edit([...removal, { op: "insert", at: at + 1, steps: list.steps }]);
  } else if (reader && taken) {
    const before = listed(reader.options.keep);
    const keep = taken.map(literal);
    const edits: Edit[] = [{ op: "update", at: at + 1, values: { keep } }];
    const columns = listed(once?.options.columns).filter((name) => !before.includes(name));
    if (columns.length) edits.push({ op: "update", at: at + 2, values: { columns: [...keep, ...columns] } });
    await editor.edit(edits, [lineEnd(editor, doc, at)]);
  }
}

/** Has step `at` open its pages in a browser, or no longer. */
export async function swapBrowser(editor: Editor, at: number) {
  const { doc, pages } = await sampleAt(editor, at);
  const step = doc.steps[at];
  const name = step?.name === "fetch" ? "browse" : "fetch";
  const before = pages.length ? (await detect(doc.path, pages)).lists : [];
  const edited = await editor.edit([
    { op: "remove", steps: [at] },
    { op: "insert", at, steps: [{ name, options: optionsFor(editor, name, step) }] },
    { op: "update", at, values: step?.wiring ?? {} },
  ]);
  // A list that only the browser sees is what the user was missing.
  if (edited)
    await readList(editor, at, { replaces: ({ each }) => before.every((list) => list.each !== each) });
}

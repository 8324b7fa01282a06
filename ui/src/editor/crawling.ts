import { api, got, query, type Schemas } from "../api/client";
import { complain } from "../kit/toast";
import { t } from "../shell/language";
import type { Editor } from "./context";
import { cellOf } from "./steps";
import type { Edit } from "./useFlow";

/** Turns on the pager of step `at`. A pinned record stands on every page, so a step is added that gives it once. */
export function getAllPages(
  editor: Editor,
  at: number,
  values: Record<string, unknown>,
  lists: Schemas["Found"][] = [],
) {
  const { steps } = editor.doc;
  const { each, fields } = steps[at + 1]?.options ?? {};
  const edits: Edit[] = [{ op: "update", at, values }];
  // The user may have renamed the columns, so they are found by their selectors.
  const list = lists.find((found) => found.each === each);
  const named = Object.entries(fields ?? {});
  const columns = (list?.identity ?? []).map(
    (name) => named.find(([, text]) => text === list?.fields[name])?.[0],
  );
  if (columns.length && columns.every(Boolean) && steps[at + 2]?.name !== "dedupe")
    edits.push({ op: "insert", at: at + 2, steps: [{ name: "dedupe", options: { columns } }] });
  return editor.edit(edits);
}

/** Adds the steps that open each row's link, and read the article or the labelled values there. */
export async function followLinks(editor: Editor, column: string) {
  const { path: flow, steps: written } = await editor.saved();
  const below = editor.at + (written[editor.at + 1]?.name === "dedupe" ? 2 : 1);
  const taken = editor.preview.data?.table?.columns.map(({ name }) => name) ?? [];
  const steps = [{ name: "fetch", options: { url: cellOf(column) } }];
  const at = (await editor.insert(steps, below))?.focus?.[0];
  if (at === undefined) return;
  const page = (await pagesAt(editor, at)).slice(0, 10);
  if (!page.length) return;
  const { before, after } = await got(
    api.POST("/api/page/details", { ...query({ flow, page }), body: taken }),
  );
  if (!after.length)
    return complain(t("Click what you want on the detail page.", "请在详情页上点选想要的内容。"));
  const edits: Edit[] = [{ op: "insert", at: at + 1, steps: after }];
  if (before.length) edits.push({ op: "insert", at, steps: before });
  await editor.edit(edits, [at + before.length + after.length]);
}

/** Extracts the main list of step `at`'s page, unless a step reads that page already. */
export async function readList(editor: Editor, at: number) {
  const doc = await editor.saved();
  const page =
    doc.steps.slice(at + 1).every(({ name }) => editor.kinds.get(name)?.sink) &&
    (await pagesAt(editor, at))[0];
  if (!page) return;
  const found = await got(api.GET("/api/page/lists", query({ flow: doc.path, page })));
  if (found.lists[0] && !found.asks_for_login) await editor.insert(found.lists[0].steps, at + 1);
}

async function pagesAt(editor: Editor, at: number) {
  const { table } = await editor.preview.at(await editor.saved(), at);
  return table?.step === at ? table.pages : [];
}

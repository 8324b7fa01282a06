import { api, got, query } from "../api/client";
import { complain } from "../kit/toast";
import { t } from "../shell/language";
import type { Editor, NewStep } from "./context";
import { cellOf } from "./steps";

/** Adds the steps that open each row's link and extract the labelled values there. */
export async function followLinks(editor: Editor, column: string) {
  const [flow, at] = [editor.doc.path, editor.at + 1];
  const taken = editor.preview.data?.table?.columns.map(({ name }) => name) ?? [];
  const steps = [{ name: "fetch", options: { url: cellOf(column) } }];
  if (!(await editor.edit([{ op: "insert", at, steps }], [at]))) return;
  const preview = await editor.preview.at(await editor.saved(), at);
  const page = preview.table?.step === at && preview.table.pages[0];
  if (!page) return;
  const found = await got(api.GET("/api/page/lists", query({ flow, page })));
  const fields = Object.entries(found.details?.fields ?? {}).map(([name, selector]) => [
    taken.includes(name) ? `${t("detail_", "详情_")}${name}` : name,
    selector,
  ]);
  if (fields.length > 1) {
    const reader: NewStep = { name: "extract", options: { fields: Object.fromEntries(fields) } };
    await editor.insert([reader], at + 1);
  } else complain(t("Click what you want on the detail page.", "请在详情页上点选想要的内容。"));
}

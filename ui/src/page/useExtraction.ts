import { api, got, query, type Schemas } from "../api/client";
import { useEditor } from "../editor/context";
import { literal } from "../editor/steps";
import type { Doc, Edit } from "../editor/useFlow";
import { isMap, withValue } from "../form/schema";
import { complain } from "../kit/toast";
import { t } from "../shell/language";
import { type Path, spell } from "./JsonTree";

interface Selection {
  each: string | null;
  fields: Record<string, string>;
}

/** A value's selector inside its record, or null if it is in none. */
function within(path: Path, each: string | null) {
  const list = each?.replace(/\[\*\]$/, "");
  const at = path.findIndex(
    (key, length) => typeof key === "number" && literal(spell(path.slice(0, length))) === list,
  );
  return each && at < 0 ? null : literal(spell(path.slice(at + 1)));
}

// Picks wait for one another, so that quick clicks all count.
let picking: Promise<unknown> = Promise.resolve();
// The clicks that each selector was learned from, so that a further example cannot undo them.
const clicks = new Map<string, Schemas["Click"][]>();

/** The `extract` step that reads the pages of step `at`: that step, the one below it, or one to be added. */
export function useExtraction(at: number, page: string, pages: string[]) {
  const editor = useEditor();
  const index = editor.doc.steps[at]?.name === "extract" ? at : at + 1;
  const exists = (doc: Doc) => doc.steps[index]?.name === "extract";
  function read(doc: Doc): Selection {
    const { each, fields } = (exists(doc) && doc.steps[index]?.options) || {};
    const pairs = Object.entries(isMap(fields) ? fields : {}).map(([name, text]) => [name, String(text)]);
    return { each: each ? String(each) : null, fields: Object.fromEntries(pairs) };
  }
  function write({ each, fields }: Selection) {
    const edits = (doc: Doc): Edit[] => {
      if (!Object.keys(fields).length) return exists(doc) ? [{ op: "remove", steps: [index] }] : [];
      if (exists(doc)) return [{ op: "update", at: index, values: { each, fields } }];
      // A page that was read as an article is a good one, though it may lack what is pointed at.
      const isRead = doc.steps.slice(0, index).findLast(({ name }) => name !== "rename")?.name === "article";
      const options = {
        ...(each && { each }),
        fields,
        ...(isRead && !each && { allow_empty: true }),
        ...(doc.steps[at]?.options.url ? { omit: ["page_url"] } : {}),
      };
      return [{ op: "insert", at: index, steps: [{ name: "extract", options }] }];
    };
    const isOnce = exists(editor.doc) && editor.doc.steps[index + 1]?.name === "dedupe";
    return editor.edit(edits, [Object.keys(fields).length ? index + Number(isOnce) : index - 1]);
  }
  const taken = editor.preview.data?.table?.columns.map(({ name }) => name) ?? [];
  return {
    ...read(editor.doc),
    write,
    /** Resolves to the field that was made or changed, or to the control that was clicked. */
    pick(wanted: Omit<Schemas["Pick"], "each" | "fields">) {
      const done = picking.then(async () => {
        const doc = await editor.saved();
        const selection = read(doc);
        const key = (field: string | null | undefined, { each, fields }: Selection) =>
          JSON.stringify([doc.path, each, fields[field ?? ""]]);
        const earlier = (wanted.action === "also" && clicks.get(key(wanted.field, selection))) || [];
        const body = { ...selection, taken, pages, earlier, ...wanted };
        const picked = await got(api.POST("/api/page/pick", { ...query({ flow: doc.path, page }), body }));
        if (picked.next || picked.search_box !== null || picked.is_attachment) return picked;
        clicks.set(key(picked.field, picked), [...earlier, { page, element: wanted.element }]);
        await write(picked);
        return picked;
      });
      picking = done.catch(() => {});
      return done;
    },
    fieldAt: (path: Path) => {
      const { each, fields } = read(editor.doc);
      const selector = within(path, each);
      return Object.keys(fields).find((name) => fields[name] === selector);
    },
    /** A value in a JSON tree becomes a column, or stops being one. The first sets the list that gives the rows. */
    pickPath(path: Path) {
      const { fields, ...old } = read(editor.doc);
      const list = path.findLastIndex((key) => typeof key === "number");
      const each = Object.keys(fields).length
        ? old.each
        : list < 0
          ? null
          : literal(spell(path.slice(0, list)));
      const selector = within(path, each);
      if (!selector)
        return complain(
          t(
            "This value is outside the list that gives the rows. To start from it, clear the columns in the Lists menu.",
            "这个值不在当前列表中。如要改用它，请先在“列表”菜单中清空。",
          ),
        );
      const picked = Object.keys(fields).find((name) => fields[name] === selector);
      let name = String(path.findLast((key) => typeof key === "string") ?? "value");
      while (name in fields) name += "_";
      return write({
        each,
        fields: picked ? withValue(fields, picked, null) : { ...fields, [name]: selector },
      });
    },
  };
}

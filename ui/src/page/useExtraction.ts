import { api, got, query, type Schemas } from "../api/client";
import { useEditor } from "../editor/context";
import { literal } from "../editor/steps";
import type { Doc, Edit } from "../editor/useFlow";
import { isMap } from "../form/schema";
import { spell } from "./JsonTree";

interface Selection {
  each: string | null;
  fields: Record<string, string>;
}

// Picks wait for one another, so that quick clicks all count.
let picking: Promise<unknown> = Promise.resolve();

/** The `extract` step that reads the pages of step `at`: that step, the one below it, or one to be added. */
export function useExtraction(at: number, page: string) {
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
      return [
        { op: "insert", at: index, steps: [{ name: "extract", options: { ...(each && { each }), fields } }] },
      ];
    };
    return editor.edit(edits, [Object.keys(fields).length ? index : index - 1]);
  }
  const taken = editor.preview.data?.table?.columns.map(({ name }) => name) ?? [];
  return {
    ...read(editor.doc),
    write,
    /** Resolves to the name of the field that was made or changed. */
    pick(wanted: Omit<Schemas["Pick"], "each" | "fields">) {
      const done = picking.then(async () => {
        const body = { ...read(await editor.saved()), taken, ...wanted };
        const picked = await got(
          api.POST("/api/page/pick", { ...query({ flow: editor.doc.path, page }), body }),
        );
        await write(picked);
        return picked.field;
      });
      picking = done.catch(() => {});
      return done;
    },
    /** A value in a JSON tree. The nearest list around it gives the rows, unless there is one already. */
    pickPath(path: (string | number)[]) {
      const { each, fields } = read(editor.doc);
      const lists = path.flatMap((key, position) => (typeof key === "number" ? [position] : []));
      const own = lists.find((position) => spell(path.slice(0, position)) === each?.replace(/\[\*\]$/, ""));
      const list = own ?? (Object.keys(fields).length ? undefined : lists.at(-1));
      const kept = list === undefined && each ? {} : fields;
      let name = String(path.findLast((key) => typeof key === "string") ?? "value");
      while (name in kept) name += "_";
      return write({
        each: list === undefined ? null : own === undefined ? literal(spell(path.slice(0, list))) : each,
        fields: { ...kept, [name]: literal(spell(path.slice((list ?? -1) + 1))) },
      });
    },
  };
}

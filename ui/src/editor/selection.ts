import { api, got, query } from "../api/client";
import { tell } from "../kit/toast";
import { t } from "../shell/language";
import type { Editor } from "./context";

const range = (start: number, length: number) => Array.from({ length }, (_, offset) => start + offset);

export const between = (from: number, to: number) =>
  from <= to ? range(from, to - from + 1) : range(to, from - to + 1).reverse();

export const removeSteps = (editor: Editor, steps: number[]) =>
  editor.edit([{ op: "remove", steps }], [Math.max(0, Math.min(...steps) - 1)]);

export function moveSteps(editor: Editor, steps: number[], wanted: number) {
  const to = Math.max(0, Math.min(wanted, editor.doc.steps.length - steps.length));
  return editor.edit([{ op: "move", steps, to }], range(to, steps.length));
}

export function toggleSteps({ doc, edit }: Editor, steps: number[]) {
  const enabled = steps.every((at) => doc.steps[at]?.wiring.enabled === false) ? null : false;
  return edit(steps.map((at) => ({ op: "update", at, values: { enabled } })));
}

export async function copySteps({ doc }: Editor, index: number[]) {
  await navigator.clipboard.writeText(
    await got(api.GET("/api/flow/steps", query({ flow: doc.path, index }))),
  );
  tell(
    t(`Copied ${index.length} step(s) as text.`, `已复制 ${index.length} 个步骤，可粘贴到任何流程或文本中。`),
  );
}

export function pasteSteps({ doc, edit }: Editor, text: string, at: number) {
  return edit([{ op: "paste", at, text }], ({ steps }) => range(at, steps.length - doc.steps.length));
}

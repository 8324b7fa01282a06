import { api, got, query } from "../api/client";
import { tell } from "../kit/toast";
import { t } from "../shell/language";
import type { Editor } from "./context";

const range = (start: number, length: number) => Array.from({ length }, (_, offset) => start + offset);

export const between = (from: number, to: number) =>
  from <= to ? range(from, to - from + 1) : range(to, from - to + 1).reverse();

export const removeSteps = (editor: Editor, steps: number[]) =>
  editor.edit([{ op: "remove", steps }], [Math.max(0, Math.min(...steps) - 1)]);

export const moveSteps = (editor: Editor, steps: number[], to: number) =>
  editor.edit([{ op: "move", steps, to: Math.max(0, to) }]);

/** Moves the selected steps by one place. A held key repeats before the last move is saved. */
export const nudgeSteps = (editor: Editor, by: number) =>
  editor.edit((_, steps) => [{ op: "move", steps, to: Math.max(0, Math.min(...steps) + by) }]);

export function toggleSteps({ doc, edit }: Editor, steps: number[]) {
  const enabled = steps.every((at) => doc.steps[at]?.wiring.enabled === false) ? null : false;
  // From below, since a step cannot go while an enabled one needs it.
  return edit(steps.toSorted((a, b) => b - a).map((at) => ({ op: "update", at, values: { enabled } })));
}

export async function copySteps({ doc }: Editor, index: number[]) {
  await navigator.clipboard.writeText(
    await got(api.GET("/api/flow/steps", query({ flow: doc.path, index }))),
  );
  tell(
    t(`Copied ${index.length} step(s) as text.`, `已复制 ${index.length} 个步骤，可粘贴到任何流程或文本中。`),
  );
}

export function pasteSteps({ edit, shown }: Editor, text: string, at: number) {
  return edit([{ op: "paste", at, text, output: at === shown.step + 1 ? shown.output : "" }]);
}

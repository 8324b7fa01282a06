import { useEffect, useRef } from "react";
import { api, got, queries, query, type Schemas } from "../api/client";
import type { Editor, NewStep } from "./context";
import { literal } from "./steps";

const LONGEST_INTEGER = 18;
const MOST_PLACES = 30;

/** Under a tab's name of its own, so that a question and the table do not cancel each other. */
export const asking = ({ preview: { request } }: Editor) => ({ ...request, tab: `${request.tab}?` });

function stopAsking(editor: Editor) {
  const { flow, tab } = asking(editor);
  return api.DELETE("/api/preview", query({ flow, tab })).catch(() => {});
}

/** Cancels a dialog's question if the dialog closes first. */
export function useStopOnLeaving(editor: Editor, isAsking: boolean) {
  const leave = useRef(() => {});
  leave.current = () => void (isAsking && stopAsking(editor));
  useEffect(() => () => leave.current(), []);
}

/** The status bar shows that it is under way, and can cancel it. */
const awaited = <T>(key: unknown, queryFn: () => Promise<T>) =>
  queries.fetchQuery({ queryKey: ["question", key], queryFn, gcTime: 0 });

/** The conversion that holds every number of the column, those past the sample too. */
export async function toNumbers(editor: Editor, column: string): Promise<NewStep> {
  const body = { request: asking(editor), question: { column } };
  const { whole, places } = await awaited(body, () => got(api.POST("/api/preview/digits", { body })));
  if (!places && whole <= LONGEST_INTEGER) return { name: "convert", options: { column, to: "integer" } };
  const more = places > 2 && { places: Math.min(places, MOST_PLACES) };
  return { name: "convert", options: { column, to: "decimal", ...more } };
}

/** Corrections in a row share one step. */
export async function correct(editor: Editor, question: Schemas["CellChange"]) {
  const body = { request: asking(editor), question };
  const found = await awaited(body, () => got(api.POST("/api/preview/correction", { body })));
  const row = Object.entries(found.row).map(([name, value]) => [name, literal(value)]);
  const cell = {
    column: found.column,
    ...(found.old && { old: literal(found.old) }),
    ...(found.new && { new: literal(found.new) }),
    ...(row.length > 0 && { row: Object.fromEntries(row) }),
  };
  const { step, at, shown } = editor;
  const earlier =
    step?.name === "correct" && step.wiring.enabled !== false && !shown.output && step.options.cells;
  if (earlier) return editor.update(at, { cells: [earlier, cell].flat() });
  return editor.insert([{ name: "correct", options: { cells: [cell] } }]);
}

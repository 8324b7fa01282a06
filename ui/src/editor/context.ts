import { createContext, use, useMemo, useRef, useState } from "react";
import type { Schemas } from "../api/client";
import type { Place } from "../grid/Grid";
import { useRun } from "../run/useRun";
import { type Doc, useFlow } from "./useFlow";
import { usePreview } from "./usePreview";

export type Kind = Schemas["StepKind"];
export type Step = Schemas["StepOutline"];
export type NewStep = Schemas["NewStep-Input"];
export type Port = Schemas["Port-Output"];
export type Tab = "data" | "graph" | "yaml" | "run";
/** What the side panel shows. The palette, and the dialog of similar values, may be for one column. */
export type Panel =
  | { show: "step" | "failures" | "flow" }
  | { show: "next" } // no panel: the page waits for a click on its next button
  | { show: "search"; at: number; page: string; box: number }
  | { show: "palette" | "similar" | "attachments"; column?: string }
  | { show: "export"; rows: Port }
  | { show: "cell"; place: Place }
  | null;

export function useEditorState(first: Doc, catalog: Schemas["Catalog"]) {
  // The preview is asked for before the editor is drawn again, so that the two overlap.
  const ahead = useRef<(doc: Doc, at: number) => void>(null);
  const flow = useFlow(first, (doc, at) => ahead.current?.(doc, at));
  const [given, setParams] = useState<Record<string, string>>({});
  const params = Object.fromEntries(Object.entries(given).filter(([name]) => name in flow.doc.params));
  const preview = usePreview(flow.doc, flow.at, params);
  ahead.current = (doc, at) =>
    at >= 0 && !doc.unapproved.length && !preview.output && preview.at(doc, at).catch(() => {});
  const run = useRun(first.path);
  const [tab, setTab] = useState<Tab>("data");
  const [panel, setPanel] = useState<Panel>(first.steps.length ? null : { show: "palette" });
  const kinds = useMemo(() => new Map(catalog.steps.map((kind) => [kind.name, kind])), [catalog]);
  const shown = { step: flow.at, output: preview.output };
  return {
    ...flow,
    shown,
    catalog,
    kinds,
    preview,
    run,
    params,
    setParams,
    tab,
    setTab,
    panel,
    setPanel(wanted: Panel) {
      setPanel(wanted);
      if (wanted && tab !== "graph") setTab("data");
    },
    step: flow.doc.steps[flow.at],
    /** On the shown rows, unless told where. The last new step becomes the selected one. */
    insert: (steps: NewStep[], at = flow.at + 1) =>
      flow.edit([{ op: "insert", at, steps, output: at === flow.at + 1 ? shown.output : "" }]),
    update: (at: number, values: Record<string, unknown>) => flow.edit([{ op: "update", at, values }]),
    async start() {
      await flow.saved();
      await run.start(params);
      setTab("run");
    },
  };
}

export type Editor = ReturnType<typeof useEditorState>;

export const EditorContext = createContext<Editor | null>(null);

export const useEditor = () => use(EditorContext) as Editor;

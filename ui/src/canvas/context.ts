import { useQuery } from "@tanstack/react-query";
import { createContext, use, useState } from "react";
import { api, got, query, type Schemas } from "../api/client";
import { type Doc, useFlow } from "../editor/useFlow";
import { useRun } from "../run/useRun";
import type { Way } from "./paths";

/** What the side panel shows. The palette adds on a path from the selected entry. */
export type Panel =
  { show: "entry"; isNew?: boolean } | { show: "job" } | { show: "palette"; way: Way } | null;

export function useJobState(first: Doc, catalog: Schemas["Catalog"]) {
  const file = useFlow(first);
  const { doc } = file;
  const [panel, setPanel] = useState<Panel>(first.steps.length ? null : { show: "palette", way: "success" });
  const isChecked = doc.steps.length > 0 && !doc.unapproved.length;
  const problems = useQuery({
    queryKey: ["job problems", doc.path, doc.version],
    queryFn: () => got(api.GET("/api/jobs/problems", query({ path: doc.path }))),
    enabled: isChecked,
    placeholderData: (old) => old,
    gcTime: 0,
  }).data;
  return {
    ...file,
    catalog,
    panel,
    setPanel,
    run: useRun(first.path),
    kindOf: (at: number) => catalog.entries.find(({ name }) => name === doc.steps[at]?.name),
    /** An entry's, or with null those of the job as a whole. */
    problemsOf: (id: string | null) =>
      (isChecked ? (problems ?? []) : []).filter(({ entry }) => entry === id).map(({ message }) => message),
    open(at: number) {
      file.select([at]);
      setPanel({ show: "entry" });
    },
    /** With no `way`, the path is removed. With no `to`, it leads to the end. */
    lead: (at: number, to: number | null, way: Way | null) => file.edit([{ op: "lead", at, to, way }]),
    /** The selected one, as it is once the edits before this are saved. */
    remove: () => file.edit((_, selection) => selection.map((at) => ({ op: "remove_entry", at }))),
  };
}

export type Job = ReturnType<typeof useJobState>;

export const JobContext = createContext<Job | null>(null);

export const useJob = () => use(JobContext) as Job;

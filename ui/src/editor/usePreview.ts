import { keepPreviousData, queryOptions, useIsFetching, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { api, got, queries, query, type Schemas } from "../api/client";
import type { Doc } from "./useFlow";

/** Names this browser tab, so that its previews supersede only its own. */
const TAB = Math.random().toString(36).slice(2);

export function usePreview(doc: Doc, at: number, params: Record<string, string>) {
  const [sample, setSample] = useState({ rows: 1000, requests: 10 });
  const [chosen, setChosen] = useState({ at, output: "" });
  const output = chosen.at === at ? chosen.output : "";
  const [exactAt, setExactAt] = useState(-1);
  const request: Schemas["PreviewRequest"] = {
    flow: doc.path,
    step: at,
    output,
    params,
    exact: exactAt === at,
    wanted: "table",
    tab: TAB,
    ...sample,
  };
  const anew = useRef({});
  const enabled = at >= 0 && !doc.unapproved.length;
  const options = ({ version }: Doc, body: typeof request) =>
    queryOptions({
      queryKey: ["preview", version, body],
      queryFn: () => {
        const flags = anew.current;
        anew.current = {};
        return got(api.POST("/api/preview", { ...query(flags), body }));
      },
      structuralSharing: false,
      staleTime: Infinity,
      gcTime: 500,
    });
  const {
    data: shown,
    dataUpdatedAt,
    error,
    isFetching,
    refetch,
  } = useQuery({
    ...options(doc, request),
    enabled,
    placeholderData: keepPreviousData,
  });
  // A file may have been changed in another window. Steps whose files are as they were do not run again.
  const isSettled = enabled && !isFetching && !error;
  useEffect(() => {
    if (!isSettled) return;
    const look = () => void refetch();
    addEventListener("focus", look);
    return () => removeEventListener("focus", look);
  }, [isSettled, refetch]);
  // The steps below the selected one run afterwards, so that they never hold up its rows.
  const below = at < doc.steps.length - 1;
  const rest = useQuery({
    ...options(doc, { ...request, wanted: "counts" }),
    queryKey: ["counts", doc.path, String(dataUpdatedAt)],
    enabled: below && dataUpdatedAt > 0 && !isFetching && !error,
    placeholderData: keepPreviousData,
  });
  const questions = useIsFetching({ queryKey: ["question"] });
  const later = rest.data?.steps.length === shown?.steps.length ? rest.data?.steps : undefined;
  const steps = shown?.steps.map(
    (report, index) => (index > at && !report.counts && later?.[index]) || report,
  );
  return {
    data: at >= 0 && shown && steps ? { ...shown, steps } : undefined,
    error,
    busy: isFetching,
    counting: rest.isFetching || questions > 0,
    request,
    /** The preview of a step that was just added. */
    at: (edited: Doc, step: number) =>
      queries.fetchQuery(options(edited, { ...request, step, output: "", exact: exactAt === step })),
    /** Of any step. It neither supersedes the shown preview, nor is superseded by it. */
    aside: (edited: Doc, step: number) =>
      queries.fetchQuery(
        options(edited, { ...request, step, output: "", exact: false, tab: `${TAB} ${step}` }),
      ),
    /** Has the steps above the selected one work on all their rows. */
    makeExact: () => setExactAt(at),
    sample,
    setSample,
    output,
    setOutput: (output: string) => setChosen({ at, output }),
    refresh(flags: { recompute?: boolean; refetch?: boolean }) {
      anew.current = flags;
      return refetch();
    },
    cancel: () => got(api.DELETE("/api/preview", query({ flow: doc.path }))),
  };
}

import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { api, got, queries, query, type Schemas } from "../api/client";
import type { Doc } from "./useFlow";

export function usePreview(doc: Doc, at: number, params: Record<string, string>) {
  const [sample, setSample] = useState({ rows: 1000, requests: 10 });
  const [chosen, setChosen] = useState({ at, output: "" });
  const output = chosen.at === at ? chosen.output : "";
  const request: Schemas["PreviewRequest"] = { flow: doc.path, step: at, output, params, ...sample };
  const anew = useRef({});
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
      gcTime: 0,
    });
  const { data, error, isFetching, refetch } = useQuery({
    ...options(doc, request),
    enabled: at >= 0 && !doc.unapproved.length,
    placeholderData: keepPreviousData,
  });
  return {
    data: at >= 0 ? data : undefined,
    error,
    busy: isFetching,
    request,
    /** The preview of a step that was just added. */
    at: (edited: Doc, step: number) => queries.fetchQuery(options(edited, { ...request, step, output: "" })),
    sample,
    setSample,
    output,
    setOutput: (output: string) => setChosen({ at, output }),
    refresh(flags: { recompute?: boolean; refetch?: boolean }) {
      anew.current = flags;
      refetch();
    },
    cancel: () => got(api.DELETE("/api/preview", query({ flow: doc.path }))),
  };
}

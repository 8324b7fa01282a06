import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, got, queries, query, type Schemas } from "../api/client";

export type Line = Schemas["RunLine"];
export type Action = "pause" | "cancel" | "resume" | "retry" | "load" | "accept" | "repair";

export const isGoing = ({ state }: Line) => state === "queued" || state === "running";
export const byId = (id: string) => ({ params: { path: { id } } });
export const ofRun = <Query>(id: string, query: Query) => ({ params: { path: { id }, query } });

const SHOWN_FAILURES = 500;

export const failuresQuery = ({ id, failed }: Line) =>
  queryOptions({
    queryKey: ["failures", id, Math.min(failed, SHOWN_FAILURES)],
    queryFn: () => got(api.GET("/api/history/{id}/failures", byId(id))),
    placeholderData: keepPreviousData,
  });

export const historyQuery = (flow: string) =>
  queryOptions({
    queryKey: ["jobs", "history", flow],
    queryFn: () => got(api.GET("/api/history", query({ flow: flow || null }))),
    refetchInterval: ({ state }) => (state.data?.some(isGoing) ? 1000 : 4000),
  });

export const schedulesQuery = queryOptions({
  queryKey: ["jobs", "schedules"],
  queryFn: () => got(api.GET("/api/schedules")),
  refetchInterval: 5000,
});

export const flowsQuery = queryOptions({
  queryKey: ["jobs", "flows"],
  queryFn: () => got(api.GET("/api/flows")),
});

export const jobsQuery = queryOptions({
  queryKey: ["jobs", "files"],
  queryFn: () => got(api.GET("/api/jobs")),
});

export const jobAlertsQuery = (path: string, version = "") =>
  queryOptions({
    queryKey: ["job alerts", path, version],
    queryFn: () => got(api.GET("/api/jobs/alerts", query({ path }))),
    staleTime: Infinity,
    gcTime: 0,
  });

export const runnableQuery = (path: string) =>
  queryOptions({
    queryKey: ["jobs", "runnable", path],
    queryFn: () => got(api.GET("/api/runnable", query({ path }))),
    enabled: path !== "",
    gcTime: 0,
  });

/** The answer, after which these screens show what it changed. */
export const changed = <T>(call: Promise<{ data?: T; error?: unknown; response: Response }>) =>
  got(call).finally(() => queries.invalidateQueries({ queryKey: ["jobs"] }));

export const act = (id: string, action: Action) =>
  changed(api.POST("/api/history/{id}/{action}", { params: { path: { id, action } } }));

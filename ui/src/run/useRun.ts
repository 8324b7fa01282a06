import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, got, query, type Schemas } from "../api/client";
import { act } from "../jobs/queries";

export type Status = Schemas["RunStatus"];
export interface Reading {
  time: number;
  rows: number;
  pages: number;
}

export const isActive = (status?: Status | null) =>
  ["starting", "running", "stopping"].includes(status?.state ?? "");

/** A flow's latest run, wherever it was started, and its progress for as long as we have watched it. */
export function useRun(flow: string) {
  const {
    data: status,
    dataUpdatedAt,
    refetch,
  } = useQuery({
    queryKey: ["run", flow],
    queryFn: () => got(api.GET("/api/runs/latest", query({ flow }))),
    refetchInterval: ({ state }) => (isActive(state.data) ? 400 : 5000),
    gcTime: 0,
  });
  const [readings, setReadings] = useState<Reading[]>([]);
  useEffect(() => {
    if (status?.state === "starting") setReadings([]);
    else if (status?.state === "running")
      setReadings((old) => [
        ...old.slice(-600),
        { time: dataUpdatedAt / 1000, rows: status.rows, pages: status.pages },
      ]);
  }, [status, dataUpdatedAt]);
  const then = async (call: Promise<unknown>) => void (await call.finally(refetch));
  return {
    status,
    readings,
    start: (params: Record<string, string>, how: { resume?: boolean; full?: boolean } = {}) =>
      then(got(api.POST("/api/runs", { body: { flow, params, ...how } }))),
    stop: (cancel: boolean) => then(got(api.POST("/api/runs/stop", query({ flow, cancel })))),
    retry: () => then(act(status?.entry ?? "", "retry")),
    accept: () => then(got(api.POST("/api/runs/accept", query({ flow })))),
  };
}

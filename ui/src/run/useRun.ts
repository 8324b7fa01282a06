import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, got, query, type Schemas } from "../api/client";
import { type Action, act, byId, isGoing } from "../jobs/queries";

export type Run = Schemas["RunDetail"];
export interface Reading {
  time: number;
  rows: number;
  pages: number;
}

async function latestRun(flow: string) {
  const [line] = await got(api.GET("/api/history", query({ flow, latest: true })));
  return line ? got(api.GET("/api/history/{id}", byId(line.id))) : null;
}

/** A flow's latest run, wherever it was started, and its progress for as long as we have watched it. */
export function useRun(flow: string) {
  const {
    data: latest,
    dataUpdatedAt,
    refetch,
  } = useQuery({
    queryKey: ["run", flow],
    queryFn: () => latestRun(flow),
    refetchInterval: ({ state }) => (state.data && isGoing(state.data) ? 400 : 5000),
    gcTime: 0,
  });
  const [watched, setWatched] = useState({ id: "", readings: [] as Reading[] });
  useEffect(() => {
    if (latest?.state !== "running") return;
    const { id, rows, pages } = latest;
    setWatched((old) => ({
      id,
      readings: [
        ...(old.id === id ? old.readings.slice(-600) : []),
        { time: dataUpdatedAt / 1000, rows, pages },
      ],
    }));
  }, [latest, dataUpdatedAt]);
  const then = async (call: Promise<unknown>) => void (await call.finally(refetch));
  return {
    latest,
    refresh: refetch,
    going: !!latest && isGoing(latest),
    readings: watched.id === latest?.id ? watched.readings : [],
    start: (params: Record<string, string>, full = false) =>
      then(got(api.POST("/api/history", { body: { flow, params, full, interactive: true } }))),
    act: (action: Action) => then(act(latest?.id ?? "", action)),
  };
}

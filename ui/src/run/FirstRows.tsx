import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, got } from "../api/client";
import { Grid, type Place } from "../grid/Grid";
import { PlainHeader } from "../grid/Profile";
import { byId } from "../jobs/queries";
import { Loading } from "../kit/States";
import { t } from "../shell/language";

/** The first rows of a run that is still going. */
export function FirstRows({ id, waitingFor }: { id: string; waitingFor: string | null }) {
  const [selected, setSelected] = useState<Place | null>(null);
  const { data } = useQuery({
    queryKey: ["first rows", id],
    queryFn: () => got(api.GET("/api/history/{id}/first-rows", byId(id))),
    refetchInterval: ({ state }) => (state.data?.height ?? 0) < 1000 && 1500,
    gcTime: 0,
  });
  const awaited = waitingFor ?? t("the first rows", "第一批数据");
  if (!data?.height) return <Loading>{t(`Waiting for ${awaited}…`, `正在等待${awaited}…`)}</Loading>;
  return (
    <Grid
      columns={data.columns}
      height={data.height}
      value={(row, column) => data.values[column]?.[row]}
      header={(column) => <PlainHeader column={column} height={data.height} />}
      selected={selected}
      onSelect={setSelected}
    />
  );
}

import { useQuery } from "@tanstack/react-query";
import { catalogQuery } from "../api/client";

/** A run knows its steps by their ids. Those that Windrow made up, such as fetch_2, are put in words. */
export function StepName({ id }: { id: string }) {
  const [, name, number = ""] = /^(.*?)(?:_(\d+))?$/.exec(id) ?? [];
  const label = useQuery(catalogQuery).data?.steps.find((kind) => kind.name === name)?.label;
  return <span title={id}>{label ? `${label} ${number}`.trim() : id}</span>;
}

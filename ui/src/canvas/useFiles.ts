import { useQuery } from "@tanstack/react-query";
import { flowsQuery, jobsQuery } from "../jobs/queries";
import { useJob } from "./context";
import { fromJob } from "./paths";

/** The files that the job could run, by the kind of entry that runs them. */
export function useFiles(): Record<string, { path: string; written: string }[]> {
  const own = useJob().doc.path;
  const flows = useQuery(flowsQuery).data?.map(({ path }) => path) ?? [];
  const jobs = useQuery(jobsQuery).data?.filter((path) => path !== own) ?? [];
  const named = (path: string) => ({ path, written: fromJob(own, path) });
  return { flow: flows.map(named), job: jobs.map(named) };
}

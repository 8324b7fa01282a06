import { ArrowDown, Check, X } from "lucide-react";
import type { Schemas } from "../api/client";
import { t } from "../shell/language";

type Links = Schemas["EntryLinks"];

export const WAYS = {
  success: { icon: Check, label: t("On success", "成功时") },
  failure: { icon: X, label: t("On failure", "失败时") },
  always: { icon: ArrowDown, label: t("Always", "无论成败") },
};
export type Way = keyof typeof WAYS;
export const EACH_WAY = Object.keys(WAYS) as Way[];

/** The paths that leave an entry, in the order in which they are followed. */
export function pathsFrom({ success, failure }: Links) {
  const wayTo = (to: number): Way =>
    !success.includes(to) ? "failure" : failure.includes(to) ? "always" : "success";
  return [...new Set([...success, ...failure])].map((to) => ({ to, way: wayTo(to) }));
}

/** Each entry before those that it leads to, but for loops. Those that nothing reaches come last. */
export function inOrder(links: Links[]) {
  const seen = new Set<number>();
  function from(index: number): number[] {
    const own = links[index];
    if (!own || seen.has(index)) return [];
    seen.add(index);
    const branches = pathsFrom(own).toReversed();
    return [index, ...branches.map(({ to }) => from(to)).reduce((rest, branch) => branch.concat(rest), [])];
  }
  return links.flatMap((_, index) => from(index));
}

/** A file of the workspace, as a job names it. */
export function fromJob(job: string, path: string) {
  const [folders, parts] = [job.split("/").slice(0, -1), path.split("/")];
  while (folders.length && folders[0] === parts[0]) for (const each of [folders, parts]) each.shift();
  return "../".repeat(folders.length) + parts.join("/");
}

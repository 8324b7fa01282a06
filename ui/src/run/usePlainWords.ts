import { useQuery } from "@tanstack/react-query";
import { catalogQuery } from "../api/client";

/** A file and a line, and then a step's id. */
const PLACE = /(?:[A-Za-z]:)?[\\/][^:：\n]*\.ya?ml:\d+: (?:step|步骤) ([^:\n]+): /g;

/** A run knows its steps by their ids. Those that Windrow made up, such as fetch_2, are put in words. */
export function useStepName() {
  const kinds = useQuery(catalogQuery).data?.steps;
  return (id: string) => {
    const [, name, number = ""] = /^(.*?)(?:_(\d+))?$/.exec(id) ?? [];
    const label = kinds?.find((kind) => kind.name === name)?.label;
    return label ? `${label} ${number}`.trim() : id;
  };
}

/** A run's message names a line of a file, where the studio shows a step. */
export function usePlainWords() {
  const nameOf = useStepName();
  return (message: string) => message.replace(PLACE, (_, id) => `${nameOf(id)}: `);
}

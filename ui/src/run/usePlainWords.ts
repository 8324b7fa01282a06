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

/** What may be a step's id at the start of a line, also after a log's time. */
const LEADING = /^((?:[-\d]+ [:\d]+ )?(?:Warning: |警告：)?)(\w+)(?=: )/gm;

/** A run's message names a line of a file, or starts with the id of one of `steps`. The studio shows a name. */
export function usePlainWords(steps: object = {}) {
  const nameOf = useStepName();
  return (message: string) =>
    message
      .replace(LEADING, (all, before, id) => (id in steps ? before + nameOf(id) : all))
      .replace(PLACE, (_, id) => `${nameOf(id)}: `);
}

import { useQuery } from "@tanstack/react-query";
import { catalogQuery } from "../api/client";

/** A run knows its steps by their ids. Those that Windrow made up, such as fetch_2, are put in words. */
export function StepName({ id }: { id: string }) {
  const [, name, number = ""] = /^(.*?)(?:_(\d+))?$/.exec(id) ?? [];
  const label = useQuery(catalogQuery).data?.steps.find((kind) => kind.name === name)?.label;
  return <span title={id}>{label ? `${label} ${number}`.trim() : id}</span>;
}

/** Messages, a line each. One that starts with a step's id gets that step's name. */
export function StepMessages({ messages, steps }: { messages: string[]; steps: object }) {
  return messages.map((message) => {
    const [id = ""] = message.split(": ");
    return (
      <span key={message}>
        {id in steps && <StepName id={id} />}
        {id in steps ? message.slice(id.length) : message}
        {"\n"}
      </span>
    );
  });
}

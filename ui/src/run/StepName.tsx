import { useStepName } from "./usePlainWords";

export function StepName({ id }: { id: string }) {
  return <span title={id}>{useStepName()(id)}</span>;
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

import { type ComponentProps, useId } from "react";
import { useDraft } from "./useDraft";

interface Props extends Omit<ComponentProps<"input">, "value"> {
  value: string;
  onCommit: (text: string) => void;
  onDone?: () => void;
  live?: boolean;
  /** Esc commits the text, where it would otherwise put the old one back. */
  keeps?: boolean;
  suggestions?: string[];
}

export function TextInput({ value, onCommit, live = false, keeps, suggestions, onDone, ...rest }: Props) {
  const { text, type, flush } = useDraft(value, onCommit, live);
  const list = useId();
  return (
    <>
      <input
        spellCheck={false}
        autoComplete="off"
        list={suggestions?.length ? list : undefined}
        {...rest}
        value={text}
        onChange={(event) => type(event.target.value, (event.nativeEvent as InputEvent).isComposing)}
        onCompositionEnd={(event) => type(event.currentTarget.value)}
        onBlur={() => {
          flush();
          onDone?.();
        }}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing) return;
          if (event.key === "Escape" && !keeps) type(value);
          if (event.key !== "Enter" && event.key !== "Escape") return;
          flush();
          onDone?.();
        }}
      />
      {!!suggestions?.length && (
        <datalist id={list}>
          {suggestions.map((each) => (
            <option key={each} value={each} />
          ))}
        </datalist>
      )}
    </>
  );
}

import { useEffect, useRef, useState } from "react";
import type { Place } from "../grid/Grid";
import { Button } from "../kit/Button";
import { Labelled } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { t } from "../shell/language";
import { useEditor } from "./context";
import { correct } from "./questions";
import { within } from "./useShortcuts";

export function CorrectCell({ place, value }: { place: Place; value: string }) {
  const editor = useEditor();
  const [text, setText] = useState(value);
  const [problem, setProblem] = useState("");
  const box = useRef<HTMLTextAreaElement>(null);
  // As in a spreadsheet, typing on a cell replaces its value. A double click, Enter or F2 opens it.
  useEffect(() => {
    function open(event: Event) {
      if (!within(event, ".grid") || within(event, "button")) return;
      box.current?.focus();
      box.current?.select();
    }
    function key(event: KeyboardEvent) {
      if (event.ctrlKey || event.metaKey || event.altKey || !/^(\S|Enter|F2|Process)$/u.test(event.key))
        return;
      open(event);
      if (event.key === "Enter" && event.target !== box.current && document.activeElement === box.current)
        event.preventDefault();
    }
    addEventListener("keydown", key);
    addEventListener("dblclick", open);
    return () => {
      removeEventListener("keydown", key);
      removeEventListener("dblclick", open);
    };
  }, []);
  async function apply(all_alike: boolean) {
    setProblem("");
    await correct(editor, { ...place, new: text, all_alike }).catch((error: Error) =>
      setProblem(error.message),
    );
  }
  return (
    <div className="correction">
      <Labelled label={t("Correct it to", "修正为")}>
        <textarea
          ref={box}
          rows={value.includes("\n") ? 4 : 1}
          spellCheck={false}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            if (text !== value) apply(false);
          }}
        />
      </Labelled>
      <div className="row">
        <Button disabled={text === value} onClick={() => apply(false)}>
          {t("Only this cell", "只改这一格")}
        </Button>
        <Button disabled={text === value} onClick={() => apply(true)}>
          {t("All like it", "相同的值都改")}
        </Button>
      </div>
      {problem && <Notice tone="bad">{problem}</Notice>}
    </div>
  );
}

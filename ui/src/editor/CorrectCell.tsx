import { useState } from "react";
import type { Place } from "../grid/Grid";
import { Button } from "../kit/Button";
import { Labelled } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { t } from "../shell/language";
import { useEditor } from "./context";
import { correct } from "./questions";

export function CorrectCell({ place, value }: { place: Place; value: string }) {
  const editor = useEditor();
  const [text, setText] = useState(value);
  const [problem, setProblem] = useState("");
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

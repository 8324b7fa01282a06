import { useEffect } from "react";
import { complain } from "../kit/toast";
import type { Editor } from "./context";
import { copySteps, pasteSteps, removeSteps } from "./selection";
import type { OpenFile } from "./useFlow";

export const within = (event: Event, selector: string) =>
  event.target instanceof Element && event.target.closest(selector);
const typing = (event: Event) => within(event, "input, textarea, select, .cm-editor, dialog, [role=menu]");

type Actions = Record<string, (() => unknown) | false | null>;

/** The keys that work anywhere in a file's editor, but for where text is typed. */
export function useKeys(file: OpenFile, own: (event: KeyboardEvent) => Actions) {
  useEffect(() => {
    function key(event: KeyboardEvent) {
      const name = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.key.toLowerCase()}`;
      const actions: Actions = {
        "Ctrl+s": () => (document.activeElement as HTMLElement | null)?.blur(),
        "Ctrl+z": event.shiftKey ? file.redo : file.undo,
        "Ctrl+y": file.redo,
        ...own(event),
      };
      const action = actions[name];
      if (!action || event.defaultPrevented || (typing(event) && !["Ctrl+k", "Ctrl+s"].includes(name)))
        return;
      event.preventDefault();
      Promise.resolve(action()).catch(complain);
    }
    addEventListener("keydown", key);
    return () => removeEventListener("keydown", key);
  }, [file, own]);
}

export function useShortcuts(editor: Editor) {
  const { selection } = editor;
  useKeys(editor, (event) => {
    const onSteps = selection.length > 0 && within(event, ".steps");
    return {
      "Ctrl+k": () => editor.setPanel({ show: "palette" }),
      "Ctrl+a": onSteps && (() => editor.select(editor.doc.steps.map((_, index) => index))),
      "Ctrl+c": onSteps && (() => copySteps(editor, selection)),
      "Ctrl+x": onSteps && (() => copySteps(editor, selection).then(() => removeSteps(editor, selection))),
      delete: onSteps && (() => removeSteps(editor, selection)),
      escape: () => editor.setPanel(null),
    };
  });
  useEffect(() => {
    function paste(event: ClipboardEvent) {
      const text = event.clipboardData?.getData("text/plain");
      if (text && !typing(event)) pasteSteps(editor, text, Math.max(-1, ...editor.selection) + 1);
    }
    addEventListener("paste", paste);
    return () => removeEventListener("paste", paste);
  }, [editor]);
}

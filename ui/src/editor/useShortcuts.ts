import { useEffect } from "react";
import { complain } from "../kit/toast";
import type { Editor } from "./context";
import { copySteps, pasteSteps, removeSteps } from "./selection";

const within = (event: Event, selector: string) =>
  event.target instanceof Element && event.target.closest(selector);
const typing = (event: Event) => within(event, "input, textarea, select, .cm-editor, dialog, [role=menu]");

/** The keys that work anywhere in the editor, but for where text is typed. */
export function useShortcuts(editor: Editor) {
  useEffect(() => {
    const { selection } = editor;
    function key(event: KeyboardEvent) {
      const name = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.key.toLowerCase()}`;
      const onSteps = selection.length > 0 && within(event, ".steps");
      const actions: Record<string, (() => unknown) | false | null> = {
        "Ctrl+k": () => editor.setPanel({ show: "palette" }),
        "Ctrl+s": () => (document.activeElement as HTMLElement | null)?.blur(),
        "Ctrl+z": event.shiftKey ? editor.redo : editor.undo,
        "Ctrl+y": editor.redo,
        "Ctrl+a": onSteps && (() => editor.select(editor.doc.steps.map((_, index) => index))),
        "Ctrl+c": onSteps && (() => copySteps(editor, selection)),
        "Ctrl+x": onSteps && (() => copySteps(editor, selection).then(() => removeSteps(editor, selection))),
        delete: onSteps && (() => removeSteps(editor, selection)),
        escape: () => editor.setPanel(null),
      };
      const action = actions[name];
      if (!action || event.defaultPrevented || (typing(event) && !["Ctrl+k", "Ctrl+s"].includes(name)))
        return;
      event.preventDefault();
      Promise.resolve(action()).catch(complain);
    }
    function paste(event: ClipboardEvent) {
      const text = event.clipboardData?.getData("text/plain");
      if (text && !typing(event)) pasteSteps(editor, text, Math.max(-1, ...selection) + 1);
    }
    addEventListener("keydown", key);
    addEventListener("paste", paste);
    return () => {
      removeEventListener("keydown", key);
      removeEventListener("paste", paste);
    };
  }, [editor]);
}

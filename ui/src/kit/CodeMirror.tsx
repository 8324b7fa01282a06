import { autocompletion, type CompletionContext } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { MySQL } from "@codemirror/lang-sql";
import { yamlLanguage } from "@codemirror/lang-yaml";
import { syntaxHighlighting } from "@codemirror/language";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useEffect, useRef } from "react";
import { useDraft } from "./useDraft";

const LANGUAGES = {
  sql: MySQL.language,
  python: pythonLanguage,
  yaml: yamlLanguage,
  javascript: [],
  template: [],
  text: [],
};

export interface CodeProps {
  value: string;
  onCommit: (text: string) => void;
  language: keyof typeof LANGUAGES;
  label: string;
  hint?: string;
  columns?: string[];
  live?: boolean;
  numbered?: boolean;
}

function spelled(name: string, language: CodeProps["language"]) {
  if (language === "template") return `${name}}`;
  if (/^[\p{L}_][\p{L}\d_]*$/u.test(name)) return name;
  return language === "python" ? `row[${JSON.stringify(name)}]` : `\`${name.replaceAll("`", "``")}\``;
}

export default function CodeMirror(props: CodeProps) {
  const { language, label, hint = "", numbered = ["python", "javascript"].includes(language) } = props;
  const draft = useDraft(props.value, props.onCommit, props.live ?? false);
  const latest = useRef({ draft, props });
  latest.current = { draft, props };
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);

  useEffect(() => {
    function columns(context: CompletionContext) {
      const template = language === "template";
      const word = context.matchBefore(template ? /\{[^{}]*/ : /[\w\u4e00-\u9fff]+/);
      if (!word && (template || !context.explicit)) return null;
      const names = latest.current.props.columns ?? [];
      return {
        from: word ? word.from + Number(template) : context.pos,
        options: names.map((name) => ({ label: name, apply: spelled(name, language) })),
      };
    }
    function flush() {
      latest.current.draft.flush();
      return true;
    }
    const editor = new EditorView({
      parent: parent.current ?? undefined,
      doc: latest.current.draft.text,
      extensions: [
        LANGUAGES[language],
        numbered ? lineNumbers() : [],
        history(),
        placeholder(hint),
        autocompletion({ override: [columns], icons: false }),
        syntaxHighlighting(classHighlighter),
        keymap.of([{ key: language === "template" ? "Enter" : "Mod-Enter", run: flush }]),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of(() => ({ "aria-label": latest.current.props.label })),
        EditorView.domEventObservers({
          blur: flush,
          compositionend: (_, { state }) => latest.current.draft.type(state.doc.toString()),
        }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged && !update.transactions.some((each) => each.isUserEvent("outside")))
            latest.current.draft.type(update.state.doc.toString(), update.view.composing);
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [language, hint, numbered]);

  // A new label must not make a new editor, which would lose the focus.
  useEffect(() => void (label && view.current?.dispatch({})), [label]);

  useEffect(() => {
    const shown = view.current?.state.doc;
    if (shown && shown.toString() !== draft.text && draft.text === latest.current.props.value)
      view.current?.dispatch({
        changes: { from: 0, to: shown.length, insert: draft.text },
        userEvent: "outside",
      });
  }, [draft.text]);

  return <div ref={parent} className={`code ${language}`} />;
}

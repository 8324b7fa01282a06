import { useEffect, useRef, useState } from "react";
import { ApiError, api, got, query, type Schemas } from "../api/client";
import { complain } from "../kit/toast";
import { commitDrafts } from "../kit/useDraft";
import { t } from "../shell/language";

export type Doc = Schemas["Document"];
export type Edit = Schemas["Change"]["edits"][number];

type Edits = Edit[] | ((doc: Doc, selection: number[]) => Edit[]);

interface Snapshot {
  doc: Doc;
  /** The selected steps. The last one's rows are shown. */
  selection: number[];
}

const POLL_MS = 1500;
const KEPT_ALIVE = 20_000;

/** The text that the user typed for these edits. */
function typedIn(edits: Edit[]) {
  const values = edits.flatMap((each) =>
    each.op === "replace"
      ? [each.text]
      : each.op === "rename_entry"
        ? [each.name]
        : "values" in each
          ? Object.values(each.values)
          : [],
  );
  return values.map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join("\n");
}

function within({ steps }: Doc, selection: number[]) {
  const kept = selection.filter((index) => index >= 0 && index < steps.length);
  return kept.length || !steps.length ? kept : [steps.length - 1];
}

/** A flow file, saved on each edit and reloaded when it changes outside. Edits are sent one at a time. */
export function useFlow(first: Doc, onShow?: (doc: Doc, at: number) => void) {
  const flow = first.path;
  const [state, setState] = useState<Snapshot>({ doc: first, selection: within(first, []) });
  const [unsaved, setUnsaved] = useState(0);
  const [refused, setRefused] = useState("");
  const [typo, setTypo] = useState<{ text: string; message: string } | null>(null);
  const [offline, setOffline] = useState<string | null>(null);
  const own = useRef({
    state,
    past: [] as Snapshot[],
    future: [] as Snapshot[],
    turn: Promise.resolve(),
    outside: 0,
    unsaved: 0,
    typo: "",
  }).current;

  function keepTypo(found: typeof typo) {
    own.typo = found?.text ?? "";
    setTypo(found);
  }

  const actions = useRef(
    (() => {
      function show(doc: Doc, selection = own.state.selection) {
        if (own.typo && doc.version !== own.state.doc.version) {
          setRefused(own.typo); // it was typed for the text before this change
          keepTypo(null);
        }
        own.state = { doc, selection: within(doc, selection) };
        onShow?.(doc, own.state.selection.at(-1) ?? -1);
        setState(own.state);
      }
      function inTurn<T>(task: () => Promise<T>) {
        const done = own.turn.then(task);
        own.turn = done.then(
          () => {},
          () => {},
        );
        return done;
      }
      async function reload() {
        const doc = await got(api.GET("/api/flow", query({ flow })));
        const old = own.state.doc;
        if (doc.version !== old.version) {
          // Undoing from here would overwrite what was written outside.
          own.past = [];
          own.future = [];
          own.outside += 1;
        }
        if (doc.version !== old.version || doc.unapproved.length !== old.unapproved.length) show(doc);
      }
      async function send(edits: Edit[]) {
        const body = { version: own.state.doc.version, edits };
        // It must arrive even if the page is being left. Browsers allow that only for small requests.
        const keepalive = JSON.stringify(body).length < KEPT_ALIVE;
        for (let offered = false; ; ) {
          try {
            const doc = await got(api.PATCH("/api/flow", { ...query({ flow }), body, keepalive }));
            setOffline(null);
            if (offered) setRefused("");
            if (edits[0]?.op === "replace") keepTypo(null);
            return doc;
          } catch (error) {
            if (error instanceof ApiError) {
              if (error.status !== 401) return refuse(error, edits);
              // A restarted studio has a new token, which another tab may bring. Opening it here ends the wait.
              if (!offered) setRefused(typedIn(edits));
              offered = true;
            }
            setOffline((error as Error).message);
            await new Promise((resolve) => setTimeout(resolve, POLL_MS));
          }
        }
      }
      async function refuse(error: ApiError, edits: Edit[]) {
        if (error.status === 409) await reload();
        if (error.status === 409) setRefused(typedIn(edits));
        if (error.status === 422) keepTypo({ text: typedIn(edits), message: error.message });
        else complain(error);
        return null;
      }
      const travel = (from: "past" | "future", to: "past" | "future") =>
        inTurn(async () => {
          const target = own[from].at(-1);
          const doc = target && (await send([{ op: "replace", text: target.doc.text }]));
          if (!target || !doc) return;
          own[from].pop();
          own[to].push(own.state);
          show(doc, target.selection);
        });
      /** `outside` counts the outside changes that had been seen when the edit was thought of. */
      function edit(outside: number, edits: Edits, select?: number[]) {
        setUnsaved(++own.unsaved);
        return inTurn(async () => {
          const before = own.state;
          const wanted = typeof edits === "function" ? edits(before.doc, before.selection) : edits;
          const changed = t(
            "The file was changed elsewhere, and is reloaded.",
            "文件已在别处被修改，现已重新载入。",
          );
          const doc = await (outside === own.outside
            ? send(wanted)
            : refuse(new ApiError(changed, 409), wanted));
          if (!doc) return null;
          if (doc.version !== before.doc.version) {
            own.past = [...own.past.slice(-200), before];
            own.future = [];
          }
          show(doc, select ?? doc.focus ?? undefined);
          return doc;
        }).finally(() => setUnsaved(--own.unsaved));
      }
      return {
        edit,
        undo: () => travel("past", "future"),
        redo: () => travel("future", "past"),
        select: (selection: number[]) => show(own.state.doc, selection),
        reload: () => inTurn(reload),
        /** Resolves once all edits so far are saved. */
        saved: () => inTurn(async () => own.state.doc),
      };
    })(),
  ).current;

  useEffect(() => {
    const poll = () =>
      actions.reload().then(
        () => setOffline(null),
        (error: Error) => setOffline(error.message),
      );
    const timer = setInterval(() => document.hidden || poll(), POLL_MS);
    return () => clearInterval(timer);
  }, [actions]);

  useEffect(() => {
    function leave(event: BeforeUnloadEvent) {
      if (commitDrafts() || own.unsaved || own.typo) event.preventDefault();
    }
    addEventListener("beforeunload", leave);
    return () => removeEventListener("beforeunload", leave);
  }, [own]);

  const { outside } = own;
  return {
    ...state,
    ...actions,
    /** Resolves to the new document, or to null if it was refused, which the user is told. */
    edit: (edits: Edits, select?: number[]) => actions.edit(outside, edits, select),
    at: state.selection.at(-1) ?? -1,
    outsideEdits: outside,
    saving: unsaved > 0,
    /** What was typed for an edit that could not be saved. */
    refused,
    dismissRefused: () => setRefused(""),
    /** A whole text that was refused as unreadable, and stays to be mended. */
    typo,
    dropTypo: () => keepTypo(null),
    offline,
    canUndo: own.past.length > 0,
    canRedo: own.future.length > 0,
  };
}

export type OpenFile = ReturnType<typeof useFlow>;

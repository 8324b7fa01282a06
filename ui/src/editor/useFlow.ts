import { useEffect, useRef, useState } from "react";
import { ApiError, api, got, query, type Schemas } from "../api/client";
import { complain } from "../kit/toast";
import { t } from "../shell/language";

export type Doc = Schemas["Document"];
export type Edit = Schemas["Change"]["edits"][number];

interface Snapshot {
  doc: Doc;
  /** The selected steps. The last one's rows are shown. */
  selection: number[];
}

const POLL_MS = 1500;

function within({ steps }: Doc, selection: number[]) {
  const kept = selection.filter((index) => index >= 0 && index < steps.length);
  return kept.length || !steps.length ? kept : [steps.length - 1];
}

/** A flow file, saved on each edit and reloaded when it changes outside. Edits are sent one at a time. */
export function useFlow(first: Doc, onShow: (doc: Doc, at: number) => void) {
  const flow = first.path;
  const [state, setState] = useState<Snapshot>({ doc: first, selection: within(first, []) });
  const [saving, setSaving] = useState(false);
  const [offline, setOffline] = useState<string | null>(null);
  const own = useRef({
    state,
    past: [] as Snapshot[],
    future: [] as Snapshot[],
    turn: Promise.resolve(),
    outside: 0,
  }).current;

  const actions = useRef(
    (() => {
      function show(doc: Doc, selection = own.state.selection) {
        own.state = { doc, selection: within(doc, selection) };
        onShow(doc, own.state.selection.at(-1) ?? -1);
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
        const slow = setTimeout(setSaving, 300, true);
        try {
          const body = { version: own.state.doc.version, edits };
          return await got(api.PATCH("/api/flow", { ...query({ flow }), body }));
        } catch (error) {
          if (error instanceof ApiError && error.status === 409) await reload();
          complain(error);
          return null;
        } finally {
          clearTimeout(slow);
          setSaving(false);
        }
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
      /** Resolves to the new document, or to null if it failed, which the user is told. */
      function edit(edits: Edit[] | ((doc: Doc, selection: number[]) => Edit[]), select?: number[]) {
        const { outside } = own;
        return inTurn(async () => {
          if (outside !== own.outside) {
            complain(
              t("The file was changed elsewhere, and is reloaded.", "文件已在别处被修改，现已重新载入。"),
            );
            return null;
          }
          const before = own.state;
          const doc = await send(typeof edits === "function" ? edits(before.doc, before.selection) : edits);
          if (!doc) return null;
          if (doc.version !== before.doc.version) {
            own.past = [...own.past.slice(-200), before];
            own.future = [];
          }
          show(doc, select ?? doc.focus ?? undefined);
          return doc;
        });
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

  return {
    ...state,
    ...actions,
    at: state.selection.at(-1) ?? -1,
    outsideEdits: own.outside,
    saving,
    offline,
    canUndo: own.past.length > 0,
    canRedo: own.future.length > 0,
  };
}

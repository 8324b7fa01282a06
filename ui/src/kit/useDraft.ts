import { useEffect, useRef, useState, useSyncExternalStore } from "react";

/** How to commit each draft that has not been yet. */
const open = new Set<() => void>();
const watchers = new Set<() => void>();

function mark(flush: () => void, isOpen: boolean) {
  if (isOpen) open.add(flush);
  else open.delete(flush);
  for (const watcher of watchers) watcher();
}

function watch(watcher: () => void) {
  watchers.add(watcher);
  return () => void watchers.delete(watcher);
}

export const useHasDrafts = () => useSyncExternalStore(watch, () => open.size > 0);

/** Tells whether there were any. */
export function commitDrafts() {
  const drafts = [...open];
  for (const flush of drafts) flush();
  return drafts.length > 0;
}

/** Text that is being typed. It is committed on `flush`, on leaving and, if `live`, after a pause. */
export function useDraft(value: string, commit: (text: string) => void, live: boolean) {
  const [text, setText] = useState(value);
  const latest = useRef({ commit, unsent: null as string | null, sent: [] as string[], timer: 0 }).current;
  latest.commit = commit;
  const flush: () => void = useRef(() => {
    clearTimeout(latest.timer);
    const { unsent } = latest;
    if (unsent === null) return;
    latest.unsent = null;
    mark(flush, false);
    latest.sent.push(unsent);
    latest.commit(unsent);
  }).current;
  useEffect(() => {
    // The echo of an earlier commit must not undo what was typed since.
    const echo = latest.sent.indexOf(value);
    latest.sent = echo < 0 ? [] : latest.sent.slice(echo + 1);
    if (echo < 0 && latest.unsent === null) setText(value);
  }, [value, latest]);
  useEffect(() => flush, [flush]);
  function type(typed: string, composing = false) {
    setText(typed);
    latest.unsent = typed;
    mark(flush, true);
    clearTimeout(latest.timer);
    if (live && !composing) latest.timer = window.setTimeout(flush, 350);
  }
  return { text, type, flush };
}

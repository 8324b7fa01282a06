import { useSyncExternalStore } from "react";

/** Whether the server answered the last request. One that was restarted may want another token. */
export type Contact = "good" | "lost" | "expired";

let contact: Contact = "good";
const listeners = new Set<() => void>();

export function noteContact(now: Contact) {
  contact = now;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useContact = () => useSyncExternalStore(subscribe, () => contact);

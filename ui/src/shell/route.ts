import { useSyncExternalStore } from "react";

function subscribe(changed: () => void) {
  addEventListener("hashchange", changed);
  return () => removeEventListener("hashchange", changed);
}

/** The screen's name and its arguments, from an address such as #flow?path=a.yaml. */
export function useRoute() {
  const [screen = "", query] = useSyncExternalStore(subscribe, () => location.hash.slice(1)).split("?");
  return { screen, query: new URLSearchParams(query) };
}

export const link = (screen: string, query?: Record<string, string>) =>
  `#${screen}${query ? `?${new URLSearchParams(query)}` : ""}`;

export function go(screen: string, query?: Record<string, string>) {
  location.hash = link(screen, query);
}

import { useEffect, useRef } from "react";

/** A ref for a panel, whose first empty required field gets the focus each time that it is `opened`. */
export function useFirstRequired(opened: unknown) {
  const box = useRef<HTMLElement>(null);
  useEffect(() => {
    const required = opened && box.current?.querySelector(".field:has(em)");
    if (!required) return;
    function focus() {
      const control = (required as Element).querySelector<HTMLElement>("input, select, .cm-content");
      if (control) drawing.disconnect();
      control?.focus();
    }
    const drawing = new MutationObserver(focus); // a code editor is loaded on first use
    drawing.observe(required as Element, { childList: true, subtree: true });
    focus();
    return () => drawing.disconnect();
  }, [opened]);
  return box;
}

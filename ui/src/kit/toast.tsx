import { CircleAlert, CircleCheck } from "lucide-react";
import { useEffect, useRef, useState } from "react";

interface Toast {
  text: string;
  bad: boolean;
}

const events = new EventTarget();
const show = (detail: Toast) => void events.dispatchEvent(new CustomEvent("toast", { detail }));

export const tell = (text: string) => show({ text, bad: false });
export const complain = (error: unknown) =>
  show({ text: error instanceof Error ? error.message : String(error), bad: true });

export function Toasts() {
  const [toast, setToast] = useState<Toast | null>(null);
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const listen = (event: Event) => setToast((event as CustomEvent<Toast>).detail);
    events.addEventListener("toast", listen);
    return () => events.removeEventListener("toast", listen);
  }, []);
  useEffect(() => {
    if (!toast) return;
    // As a popover it stands above an open dialog.
    box.current?.showPopover();
    const timer = setTimeout(() => setToast(null), toast.bad ? 8000 : 3000);
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    toast && (
      <div ref={box} popover="auto" role="alert" className={`toast ${toast.bad ? "bad" : ""}`}>
        {toast.bad ? <CircleAlert size={17} /> : <CircleCheck size={17} />}
        {toast.text}
      </div>
    )
  );
}

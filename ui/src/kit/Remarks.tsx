import { useEffect, useState } from "react";
import { t } from "../shell/language";
import { Button } from "./Button";
import { Dialog } from "./Dialog";

const events = new EventTarget();

/** For what is too long, or matters too much, to vanish as a toast does. */
export const remark = (detail: string[]) => void events.dispatchEvent(new CustomEvent("remarks", { detail }));

export function Remarks() {
  const [lines, setLines] = useState<string[]>([]);
  useEffect(() => {
    const listen = (event: Event) => setLines((event as CustomEvent<string[]>).detail);
    events.addEventListener("remarks", listen);
    return () => events.removeEventListener("remarks", listen);
  }, []);
  return (
    lines.length > 0 && (
      <Dialog title={t("Please note", "请注意")} onClose={() => setLines([])}>
        <ul className="remarks">
          {[...new Set(lines)].map((line) => (
            <li key={line}>{line}</li>
          ))}
        </ul>
        <div className="row right">
          <Button look="primary" onClick={() => setLines([])}>
            {t("OK", "知道了")}
          </Button>
        </div>
      </Dialog>
    )
  );
}

import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { t } from "../shell/language";
import { Button, IconButton } from "./Button";
import { Notice } from "./States";

interface Props {
  title: string;
  onClose: () => void;
  children: ReactNode;
  wide?: boolean;
  /** The main button. The dialog closes once its action has succeeded. */
  submit?: { label: string; action: () => unknown; disabled?: boolean };
  aside?: ReactNode;
  /** It holds typing that closing would lose, so the user is asked first. */
  unsaved?: boolean;
}

export function Dialog({ title, onClose, children, wide, submit, aside, unsaved }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState("");
  useEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("input:enabled, textarea")?.focus();
  }, []);
  function leave() {
    if (!unsaved || window.confirm(t("Discard what you have typed?", "放弃尚未保存的内容？"))) onClose();
    else if (!dialog.current?.open) dialog.current?.showModal();
  }
  async function confirm() {
    setBusy(true);
    setProblem("");
    try {
      if (submit) await submit.action();
      if (submit) onClose();
    } catch (error) {
      setProblem(error instanceof Error ? error.message : String(error));
    }
    setBusy(false);
  }
  return (
    <dialog
      ref={dialog}
      className={wide ? "wide" : ""}
      aria-label={title}
      onClose={(event) => event.target === dialog.current && leave()}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          confirm();
        }}
      >
        <header>
          <h2>{title}</h2>
          <IconButton icon={X} label={t("Close", "关闭")} onClick={leave} />
        </header>
        <div className="stack">
          {children}
          {problem && <Notice tone="bad">{problem}</Notice>}
        </div>
        {submit && (
          <footer>
            {aside}
            <span className="grow" />
            <Button onClick={leave}>{t("Cancel", "取消")}</Button>
            <Button look="primary" type="submit" busy={busy} disabled={submit.disabled}>
              {submit.label}
            </Button>
          </footer>
        )}
      </form>
    </dialog>
  );
}

export function Labelled({ label, children }: { label: string; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
    <label className="labelled">
      <span>{label}</span>
      {children}
    </label>
  );
}

import { X } from "lucide-react";
import type { ReactNode, Ref } from "react";
import { t } from "../shell/language";
import { IconButton } from "./Button";

interface Props {
  ref: Ref<HTMLElement>;
  title: string | undefined;
  onClose: () => void;
  children: ReactNode;
}

/** The panel beside an editor. */
export function PanelFrame({ ref, title, onClose, children }: Props) {
  return (
    <aside ref={ref} className="panel" aria-label={title}>
      <header>
        <h2 className="clip">{title}</h2>
        <IconButton icon={X} label={t("Close", "关闭")} onClick={onClose} />
      </header>
      {children}
    </aside>
  );
}

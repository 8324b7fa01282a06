import { CircleAlert, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <props.icon size={34} strokeWidth={1.4} />
      <h3>{props.title}</h3>
      {props.children}
    </div>
  );
}

export function Loading({ children }: { children?: ReactNode }) {
  return (
    <div className="empty late" role="status">
      <LoaderCircle size={26} className="spin" />
      {children}
    </div>
  );
}

const ICONS = { bad: CircleAlert, warn: TriangleAlert, info: Info };

export function Notice(props: { tone: keyof typeof ICONS; children: ReactNode; action?: ReactNode }) {
  const Icon = ICONS[props.tone];
  return (
    <div className={`notice ${props.tone}`}>
      <Icon size={15} />
      <span className="grow">{props.children}</span>
      {props.action}
    </div>
  );
}

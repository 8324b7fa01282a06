import {
  Bell,
  CircleCheck,
  CircleX,
  Clock,
  Code,
  Database,
  Folder,
  ListOrdered,
  type LucideIcon,
  ScrollText,
  Split,
  Variable,
  Workflow,
} from "lucide-react";
import type { Schemas } from "../api/client";
import type { Schema } from "../form/schema";

const BY_NAME: Record<string, LucideIcon> = {
  flow: Workflow,
  job: ListOrdered,
  alert: Bell,
  log: ScrollText,
  wait: Clock,
  set: Variable,
  test: Split,
  succeed: CircleCheck,
  fail: CircleX,
};

export function EntryIcon({ kind }: { kind?: Schemas["EntryKind"] }) {
  const options = (kind?.options as Schema | undefined)?.properties ?? {};
  const Icon = BY_NAME[kind?.name ?? ""] ?? (options.db ? Database : options.path ? Folder : Code);
  return (
    <span className={`glyph ${kind?.file_option ? "sources" : ""}`}>
      <Icon size={14} />
    </span>
  );
}

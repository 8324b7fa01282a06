import { Database, House, type LucideIcon } from "lucide-react";
import type { ComponentType } from "react";
import { EditorScreen } from "../editor/EditorScreen";
import { Home } from "../home/Home";
import { Workspace } from "../workspace/Workspace";
import { t } from "./language";

export interface Screen {
  view: ComponentType<{ query: URLSearchParams }>;
  /** Without one, the screen is reached only by links. */
  nav?: { label: string; icon: LucideIcon };
}

export const screens: Record<string, Screen> = {
  "": { view: Home, nav: { label: t("Flows", "流程"), icon: House } },
  flow: { view: EditorScreen },
  workspace: { view: Workspace, nav: { label: t("Workspace", "工作区"), icon: Database } },
};

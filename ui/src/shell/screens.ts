import { CalendarClock, Database, History, House, type LucideIcon, Server } from "lucide-react";
import type { ComponentType } from "react";
import { EditorScreen } from "../editor/EditorScreen";
import { Home } from "../home/Home";
import { Runs } from "../jobs/Runs";
import { Schedules } from "../jobs/Schedules";
import { Workers } from "../jobs/Workers";
import { Workspace } from "../workspace/Workspace";
import { t } from "./language";

export interface Screen {
  view: ComponentType<{ query: URLSearchParams }>;
  /** Without one, the screen is reached only by links. */
  nav?: { label: string; icon: LucideIcon };
  /** The screen that the rail marks for it. By default, the first. */
  under?: string;
}

export const screens: Record<string, Screen> = {
  "": { view: Home, nav: { label: t("Flows", "流程"), icon: House } },
  flow: { view: EditorScreen },
  job: { view: EditorScreen, under: "schedules" },
  runs: { view: Runs, nav: { label: t("Runs", "运行"), icon: History } },
  schedules: { view: Schedules, nav: { label: t("Schedules", "计划"), icon: CalendarClock } },
  workers: { view: Workers, nav: { label: t("Workers", "节点"), icon: Server } },
  workspace: { view: Workspace, nav: { label: t("Workspace", "工作区"), icon: Database } },
};

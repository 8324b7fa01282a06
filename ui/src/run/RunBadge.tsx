import { t } from "../shell/language";
import type { Status } from "./useRun";

type State = Status["state"] | "queued";

const STATES: Record<State, [string, string]> = {
  starting: ["busy", t("Starting", "正在启动")],
  running: ["busy", t("Running", "运行中")],
  stopping: ["busy", t("Stopping", "正在停止")],
  paused: ["warn", t("Paused", "已暂停")],
  queued: ["", t("Queued", "排队中")],
  interrupted: ["bad", t("Interrupted", "已中断")],
  cancelled: ["", t("Cancelled", "已取消")],
  complete: ["good", t("Complete", "已完成")],
  incomplete: ["warn", t("Incomplete", "不完整")],
  failed: ["bad", t("Failed", "运行失败")],
};

export function RunBadge({ state, dot }: { state: State; dot?: boolean }) {
  const [tone, label] = STATES[state];
  return (
    <span className={`badge ${tone} ${dot ? "dot" : ""}`} title={label}>
      {!dot && label}
    </span>
  );
}

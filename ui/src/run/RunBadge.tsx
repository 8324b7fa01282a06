import { t } from "../shell/language";
import type { Status } from "./useRun";

const STATES: Record<Status["state"], [string, string]> = {
  starting: ["busy", t("Starting", "正在启动")],
  running: ["busy", t("Running", "运行中")],
  stopping: ["busy", t("Stopping", "正在停止")],
  paused: ["warn", t("Paused", "已暂停")],
  cancelled: ["", t("Cancelled", "已取消")],
  complete: ["good", t("Complete", "已完成")],
  incomplete: ["warn", t("Finished with failures", "已结束，有失败")],
  failed: ["bad", t("Failed", "运行失败")],
};

export function RunBadge({ state, dot }: { state: Status["state"]; dot?: boolean }) {
  const [tone, label] = STATES[state];
  return (
    <span className={`badge ${tone} ${dot ? "dot" : ""}`} title={label}>
      {!dot && label}
    </span>
  );
}

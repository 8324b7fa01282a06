import type { Schemas } from "../api/client";
import { useContact } from "../api/contact";
import { t } from "../shell/language";

type State = Schemas["RunLine"]["state"];

const STATES: Record<State, [string, string]> = {
  running: ["busy", t("Running", "运行中")],
  paused: ["warn", t("Paused", "已暂停")],
  queued: ["", t("Queued", "排队中")],
  interrupted: ["bad", t("Interrupted", "已中断")],
  cancelled: ["", t("Cancelled", "已取消")],
  complete: ["good", t("Complete", "已完成")],
  incomplete: ["warn", t("Incomplete", "不完整")],
  failed: ["bad", t("Failed", "运行失败")],
};

export function RunBadge({ state, stopping, dot }: { state: State; stopping?: boolean; dot?: boolean }) {
  const isStale = useContact() !== "good" && (state === "running" || state === "queued");
  const known = stopping ? ["busy", t("Stopping", "正在停止")] : STATES[state];
  const [tone, label] = isStale ? ["", t("Unknown", "状态未知")] : known;
  return (
    <span className={`badge ${tone} ${dot ? "dot" : ""}`} title={label}>
      {!dot && label}
    </span>
  );
}

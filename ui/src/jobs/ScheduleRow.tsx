import { Trash2 } from "lucide-react";
import { useState } from "react";
import { createPortal } from "react-dom";
import { api, query, type Schemas } from "../api/client";
import { Button, IconButton } from "../kit/Button";
import { Notice } from "../kit/States";
import { complain } from "../kit/toast";
import { RunBadge } from "../run/RunBadge";
import { t } from "../shell/language";
import { link } from "../shell/route";
import { inWords } from "./calendar";
import { changed } from "./queries";
import { ScheduleDialog, Times } from "./ScheduleDialog";

type Schedule = Schemas["ScheduleLine"];

/** Why its next time would come to nothing. */
function obstacle({ enabled, awaits_approval, missing_files, last_run: run }: Schedule) {
  if (!enabled) return null;
  const missing = missing_files.join(", ");
  if (missing) return t(`It runs a file that is not there: ${missing}`, `它要运行的文件不存在：${missing}`);
  if (awaits_approval)
    return t(
      "Its file was changed outside the studio. It does not run until you allow that, under Edit.",
      "它的文件在工作台之外被修改过。点击“编辑”并允许之后才会运行。",
    );
  if (run?.state === "paused")
    return t(
      "It waits until its paused run is resumed or cancelled.",
      "继续或取消已暂停的运行后，计划才会恢复。",
    );
  return (
    run?.state === "queued" &&
    run.waiting_for &&
    t(`Waiting for ${run.waiting_for}`, `正在等待${run.waiting_for}`)
  );
}

export function ScheduleRow({ schedule }: { schedule: Schedule }) {
  const [edited, setEdited] = useState<Schedule>();
  const { name, flow, when, next, last, last_run: run, enabled, params } = schedule;
  const alerts = [...schedule.alerts, ...schedule.job_alerts];
  const told = alerts.length ? t("Alerts: ", "通知：") + alerts.join(", ") : t("No alerts", "没有通知");
  const settings = [flow, ...Object.entries(params).map(([key, value]) => `${key}=${value}`), told].join(
    " · ",
  );
  const waits = obstacle(schedule);
  return (
    <li className="schedule">
      <input
        type="checkbox"
        className="switch"
        aria-label={name}
        checked={enabled}
        onChange={() =>
          changed(api.POST("/api/schedules/switch", query({ name, enabled: !enabled }))).catch(complain)
        }
      />
      <div className="grow">
        <a href={link("runs", { flow })}>{name}</a> <span className="muted">{inWords(when)}</span>
        <small className="clip" title={settings}>
          {settings}
        </small>
        <small>{last}</small>
        {waits && <Notice tone="warn">{waits}</Notice>}
      </div>
      {run && (
        <a href={link("runs", { id: run.id })}>
          <RunBadge state={run.state} />
        </a>
      )}
      <Times times={next.slice(0, 1)} />
      <Button look="quiet" onClick={() => setEdited(schedule)}>
        {t("Edit", "编辑")}
      </Button>
      <IconButton
        icon={Trash2}
        label={t("Remove", "删除")}
        onClick={() =>
          confirm(t(`Remove "${name}"?`, `删除“${name}”？`)) &&
          changed(api.DELETE("/api/schedules", query({ name })))
        }
      />
      {edited &&
        createPortal(
          <ScheduleDialog flow={flow} edited={edited} onClose={() => setEdited(undefined)} />,
          document.body,
        )}
    </li>
  );
}

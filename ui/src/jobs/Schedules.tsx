import { useQuery } from "@tanstack/react-query";
import { ListOrdered, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, flowName, queries } from "../api/client";
import { Button, IconButton } from "../kit/Button";
import { t } from "../shell/language";
import { go, link } from "../shell/route";
import { DeleteFileDialog } from "../workspace/Dependents";
import { Section } from "../workspace/Workspace";
import { Backfills } from "./Backfills";
import { changed, jobsQuery, schedulesQuery } from "./queries";
import { StartDialog } from "./Runs";
import { ScheduleDialog } from "./ScheduleDialog";
import { ScheduleRow } from "./ScheduleRow";

export function Schedules() {
  const { data: schedules = [] } = useQuery(schedulesQuery);
  const { data: jobs = [] } = useQuery(jobsQuery);
  const [open, setOpen] = useState<{ dialog: "schedule" | "start" | "delete"; path: string } | null>(null);
  const close = () => setOpen(null);
  async function create() {
    const { path } = await changed(api.POST("/api/jobs", { body: { title: t("New job", "新作业") } }));
    go("job", { path });
  }
  return (
    <main className="screen">
      <div className="column broad">
        <h1>{t("Schedules and jobs", "计划与作业")}</h1>
        <p className="muted">
          {t(
            "They fire while the studio, or windrow serve, is running.",
            "计划只在工作台或 windrow serve 运行期间生效。",
          )}
        </p>
        <Section
          title={t("Schedules", "计划")}
          none={t(
            "Run a flow or a job every day, every hour, or by cron.",
            "让流程或作业每天、每小时或按 cron 表达式运行。",
          )}
          action={
            <Button look="primary" icon={Plus} onClick={() => setOpen({ dialog: "schedule", path: "" })}>
              {t("New schedule", "新建计划")}
            </Button>
          }
        >
          {schedules.map((each) => (
            <ScheduleRow key={each.name} schedule={each} />
          ))}
        </Section>
        <Backfills />
        <Section
          title={t("Jobs", "作业")}
          none={t(
            "A job chains flows and SQL, with paths for success and failure.",
            "作业把多个流程和 SQL 串起来，可分别指定成功和失败后的走向。",
          )}
          action={
            <Button icon={Plus} onClick={create}>
              {t("New job", "新建作业")}
            </Button>
          }
        >
          {jobs.map((path) => (
            <li key={path}>
              <ListOrdered size={16} />
              <a className="grow clip" href={link("job", { path })}>
                {flowName(path)}
              </a>
              <Button look="quiet" onClick={() => go("runs", { flow: path })}>
                {t("History", "历史")}
              </Button>
              <Button look="quiet" onClick={() => setOpen({ dialog: "start", path })}>
                {t("Run", "运行")}
              </Button>
              <IconButton
                icon={Trash2}
                label={t("Remove", "删除")}
                onClick={() => setOpen({ dialog: "delete", path })}
              />
            </li>
          ))}
        </Section>
      </div>
      {open?.dialog === "schedule" && <ScheduleDialog flow="" onClose={close} />}
      {open?.dialog === "start" && <StartDialog flow={open.path} onClose={close} />}
      {open?.dialog === "delete" && (
        <DeleteFileDialog
          path={open.path}
          onDeleted={() => queries.invalidateQueries({ queryKey: ["jobs"] })}
          onClose={close}
        />
      )}
    </main>
  );
}

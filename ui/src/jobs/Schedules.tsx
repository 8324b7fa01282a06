import { useQuery } from "@tanstack/react-query";
import { ListOrdered, Plus, Trash2 } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { api, got, query, stem } from "../api/client";
import { Button, IconButton } from "../kit/Button";
import { Dialog, Labelled } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { Tabs } from "../kit/Tabs";
import { complain } from "../kit/toast";
import { t } from "../shell/language";
import { link } from "../shell/route";
import { Section } from "../workspace/Workspace";
import { JobDialog } from "./JobDialog";
import { changed, jobsQuery } from "./queries";
import { StartDialog } from "./Runs";
import { useChoice } from "./useChoice";

export function Schedules() {
  const { data: schedules = [] } = useQuery({
    queryKey: ["jobs", "schedules"],
    queryFn: () => got(api.GET("/api/schedules")),
    refetchInterval: 5000,
  });
  const { data: jobs = [] } = useQuery(jobsQuery);
  const [open, setOpen] = useState<{ dialog: "schedule" | "job" | "start"; path: string } | null>(null);
  const close = () => setOpen(null);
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
          {schedules.map(({ name, flow, when, next, last, enabled }) => (
            <li key={name} className="schedule">
              <input
                type="checkbox"
                className="switch"
                aria-label={name}
                checked={enabled}
                onChange={() =>
                  changed(api.POST("/api/schedules/switch", query({ name, enabled: !enabled }))).catch(
                    complain,
                  )
                }
              />
              <div className="grow">
                <a href={link("runs", { flow })}>{name}</a> <code className="muted">{when}</code>
                <small className="clip">{[flow, last].filter(Boolean).join(" · ")}</small>
              </div>
              <Times times={next} />
              <IconButton
                icon={Trash2}
                label={t("Remove", "删除")}
                onClick={() =>
                  confirm(t(`Remove "${name}"?`, `删除“${name}”？`)) &&
                  changed(api.DELETE("/api/schedules", query({ name })))
                }
              />
            </li>
          ))}
        </Section>
        <Section
          title={t("Jobs", "作业")}
          none={t(
            "A job chains flows and SQL, with paths for success and failure.",
            "作业把多个流程和 SQL 串起来，可分别指定成功和失败后的走向。",
          )}
          action={
            <Button icon={Plus} onClick={() => setOpen({ dialog: "job", path: "" })}>
              {t("New job", "新建作业")}
            </Button>
          }
        >
          {jobs.map((path) => (
            <li key={path}>
              <ListOrdered size={16} />
              <a className="grow clip" href={link("runs", { flow: path })}>
                {path}
              </a>
              <Button look="quiet" onClick={() => setOpen({ dialog: "job", path })}>
                {t("Edit", "编辑")}
              </Button>
              <Button look="quiet" onClick={() => setOpen({ dialog: "start", path })}>
                {t("Run", "运行")}
              </Button>
            </li>
          ))}
        </Section>
      </div>
      {open?.dialog === "schedule" && (
        <ScheduleDialog taken={schedules.map(({ name }) => name)} onClose={close} />
      )}
      {open?.dialog === "job" && <JobDialog path={open.path} onClose={close} />}
      {open?.dialog === "start" && <StartDialog flow={open.path} onClose={close} />}
    </main>
  );
}

function Times({ times }: { times: string[] }) {
  return <small className="times">{times.join("\n") || t("Switched off", "已停用")}</small>;
}

function ScheduleDialog({ taken, onClose }: { taken: string[]; onClose: () => void }) {
  const choice = useChoice("");
  const [kind, setKind] = useState<"daily" | "every" | "cron">("daily");
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const [form, setForm] = useState({ daily: "09:00", every: "1h", cron: "0 9 * * 1-5", zone, alert: "" });
  const [makeUp, setMakeUp] = useState(true);
  const timing = { [kind === "every" ? "every" : "cron"]: form[kind], zone: form.zone };
  const times = useQuery({
    queryKey: ["times", timing],
    queryFn: () => got(api.POST("/api/schedules/times", { body: timing })),
    placeholderData: (old) => old,
  });
  const field = (key: keyof typeof form, label: string, more?: ComponentProps<"input">) => (
    <Labelled label={label}>
      <input
        {...more}
        value={form[key]}
        onChange={({ target }) => setForm({ ...form, [key]: target.value })}
      />
    </Labelled>
  );
  async function save() {
    const chosen = await choice.confirm();
    let name = stem(chosen.flow);
    for (let number = 2; taken.includes(name); number++) name = `${stem(chosen.flow)} ${number}`;
    const alerts = form.alert.split(/\s+/).filter(Boolean);
    await changed(
      api.PUT("/api/schedules", {
        body: { ...chosen, ...timing, name, alerts, missed: makeUp ? "once" : "skip" },
      }),
    );
  }
  return (
    <Dialog
      title={t("New schedule", "新建计划")}
      onClose={onClose}
      submit={{
        label: choice.label(t("Save", "保存")),
        action: save,
        disabled: !choice.ready || times.isError,
      }}
    >
      {choice.fields}
      <Tabs
        value={kind}
        onChange={setKind}
        tabs={[
          ["daily", t("Every day", "每天")],
          ["every", t("At an interval", "按间隔")],
          ["cron", "Cron"],
        ]}
      />
      <div className="pairs">
        {kind === "daily" && field("daily", t("At", "时间"), { type: "time" })}
        {kind === "every" && field("every", t("Every (15m, 2h, 1d)", "间隔（15m、2h、1d）"))}
        {kind === "cron" && field("cron", t("Minute hour day month weekday", "分 时 日 月 星期"))}
        {field("zone", t("Time zone", "时区"))}
      </div>
      {times.error ? (
        <Notice tone="bad">{times.error.message}</Notice>
      ) : (
        <Labelled label={t("The next times", "接下来的运行时间")}>
          {times.data && <Times times={times.data} />}
        </Labelled>
      )}
      {field("alert", t("If a run goes wrong, tell (optional)", "运行出问题时通知（可不填）"), {
        placeholder: t(
          "A DingTalk, Feishu or WeCom bot's URL, or a webhook",
          "钉钉、飞书、企业微信群机器人或 Webhook 的网址",
        ),
      })}
      <label className="row">
        <input type="checkbox" className="switch" checked={makeUp} onChange={() => setMakeUp(!makeUp)} />
        {t("Make up once for times missed while Windrow was not running", "Windrow 未运行而错过时，补跑一次")}
      </label>
    </Dialog>
  );
}

import { useQuery } from "@tanstack/react-query";
import { type ComponentProps, useState } from "react";
import { api, got, stem } from "../api/client";
import { Dialog, Labelled } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { Tabs } from "../kit/Tabs";
import { tell } from "../kit/toast";
import { t } from "../shell/language";
import { BackfillDialog } from "./Backfills";
import { changed, schedulesQuery } from "./queries";
import { useChoice } from "./useChoice";

/** A daily cron expression as a time of day. */
export const inWords = (when: string) =>
  when.replace(
    /^(\d+) (\d+) \* \* \*$/,
    (_, minute: string, hour: string) =>
      `${t("Every day at", "每天")} ${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`,
  );

export function Times({ times }: { times: string[] }) {
  return <small className="times">{times.join("\n") || t("Switched off", "已停用")}</small>;
}

export function ScheduleDialog(props: {
  flow: string;
  params?: Record<string, string>;
  onClose: () => void;
}) {
  const choice = useChoice(props.flow, props.params);
  const schedules = useQuery(schedulesQuery).data ?? [];
  const taken = schedules.map(({ name }) => name);
  const others = schedules.filter(({ flow }) => flow === choice.flow).map(({ when }) => inWords(when));
  const [kind, setKind] = useState<"daily" | "every" | "cron" | "past">("daily");
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const [form, setForm] = useState({ daily: "09:00", every: "1h", cron: "0 9 * * 1-5", zone, alert: "" });
  const [makeUp, setMakeUp] = useState(true);
  const timing = {
    [kind === "every" ? "every" : "cron"]: form[kind === "past" ? "daily" : kind],
    zone: form.zone,
  };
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
    tell(
      t(
        "Scheduled. Keep the studio, or windrow serve, running.",
        "已设好计划。请保持工作台或 windrow serve 运行。",
      ),
    );
  }
  const tabs = (
    <Tabs
      value={kind}
      onChange={setKind}
      tabs={[
        ["daily", t("Every day", "每天")],
        ["every", t("At an interval", "按间隔")],
        ["cron", "Cron"],
        ["past", t("Past days", "补跑过去的日期")],
      ]}
    />
  );
  if (kind === "past")
    return <BackfillDialog choice={choice} tabs={tabs} zone={form.zone} onClose={props.onClose} />;
  return (
    <Dialog
      title={t("New schedule", "新建计划")}
      onClose={props.onClose}
      submit={{
        label: choice.label(t("Save", "保存")),
        action: save,
        disabled: !choice.ready || times.isError,
      }}
    >
      {choice.fields}
      {others.length > 0 && (
        <Notice tone="info">{t("It is scheduled already: ", "它已有计划：") + others.join("; ")}</Notice>
      )}
      {tabs}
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

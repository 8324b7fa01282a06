import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, got, type Schemas, stem } from "../api/client";
import { Dialog, Labelled } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { Tabs } from "../kit/Tabs";
import { tell } from "../kit/toast";
import { useFields } from "../kit/useFields";
import { t } from "../shell/language";
import { BackfillDialog } from "./Backfills";
import { asCron, DAYS, EVERY_DAY, inWords, timeAndDays } from "./calendar";
import { changed, jobAlertsQuery, schedulesQuery } from "./queries";
import { useAlerts } from "./useAlerts";
import { useChoice } from "./useChoice";

const PAST: ["past", string] = ["past", t("Past days", "补跑过去的日期")];

export function Times({ times }: { times: string[] }) {
  return <small className="times">{times.join("\n") || t("Switched off", "已停用")}</small>;
}

export function ScheduleDialog(props: {
  flow: string;
  params?: Record<string, string>;
  edited?: Schemas["ScheduleLine"];
  onClose: () => void;
}) {
  const { edited } = props;
  const choice = useChoice(props.flow, edited?.params ?? props.params, !!edited);
  const schedules = useQuery(schedulesQuery).data ?? [];
  const taken = schedules.map(({ name }) => name);
  const others = schedules
    .filter(({ flow, name }) => flow === choice.flow && name !== edited?.name)
    .map(({ when }) => inWords(when));
  const daily = timeAndDays(edited?.cron);
  const [days, setDays] = useState(daily?.days ?? EVERY_DAY);
  const [kind, setKind] = useState<"daily" | "every" | "cron" | "past">(
    !edited || daily ? "daily" : edited.every ? "every" : "cron",
  );
  const { form, field } = useFields({
    daily: daily?.time ?? "09:00",
    every: edited?.every ?? "1h",
    cron: edited?.cron ?? "0 9 * * 1-5",
    zone: edited?.zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
  });
  const [makeUp, setMakeUp] = useState(edited?.missed !== "skip");
  const {
    alerts,
    fields: alertFields,
    isChanged,
  } = useAlerts(edited?.alert_forms ?? [], { schedule: edited?.name });
  const jobAlerts = useQuery({ ...jobAlertsQuery(choice.flow), enabled: choice.isJob }).data ?? [];
  const timing = {
    [kind === "every" ? "every" : "cron"]:
      kind === "every" || kind === "cron" ? form[kind] : asCron(form.daily, days),
    zone: form.zone,
  };
  const times = useQuery({
    queryKey: ["times", timing],
    queryFn: () => got(api.POST("/api/schedules/times", { body: timing })),
    placeholderData: (old) => old,
  });
  async function save() {
    const chosen = await choice.confirm();
    let name = stem(chosen.flow);
    for (let number = 2; taken.includes(name); number++) name = `${stem(chosen.flow)} ${number}`;
    await changed(
      api.PUT("/api/schedules", {
        body: {
          ...chosen,
          ...timing,
          name: edited?.name ?? name,
          edit: !!edited,
          alerts,
          missed: makeUp ? "once" : "skip",
        },
      }),
    );
    if (edited) return tell(t("Saved.", "已保存。"));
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
        ["daily", t("At a set time", "按时间")],
        ["every", t("At an interval", "按间隔")],
        ["cron", "Cron"],
        ...(edited ? [] : [PAST]), // its form would get the masked parameters
      ]}
    />
  );
  if (kind === "past")
    return <BackfillDialog choice={choice} tabs={tabs} zone={form.zone} onClose={props.onClose} />;
  return (
    <Dialog
      title={edited ? t(`Edit "${edited.name}"`, `编辑计划“${edited.name}”`) : t("New schedule", "新建计划")}
      unsaved={isChanged}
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
        {kind === "daily" && (
          <Labelled label={t("Days", "哪些天")}>
            <select value={days} onChange={({ target }) => setDays(target.value)}>
              {[...DAYS].map(([value, label]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
            </select>
          </Labelled>
        )}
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
      {jobAlerts.length > 0 && (
        <Notice tone="info">
          {t("The job has alerts of its own, which are sent as well: ", "作业本身设有通知，同样会发送：") +
            jobAlerts.map(({ shown }) => shown).join(", ")}
        </Notice>
      )}
      {alertFields}
      <label className="row">
        <input type="checkbox" className="switch" checked={makeUp} onChange={() => setMakeUp(!makeUp)} />
        {t("Make up once for times missed while Windrow was not running", "Windrow 未运行而错过时，补跑一次")}
      </label>
    </Dialog>
  );
}

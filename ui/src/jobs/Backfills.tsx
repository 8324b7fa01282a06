import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, got, query, type Schemas } from "../api/client";
import { Button } from "../kit/Button";
import { Dialog, Labelled } from "../kit/Dialog";
import { complain, tell } from "../kit/toast";
import { t } from "../shell/language";
import { link } from "../shell/route";
import { Section } from "../workspace/Workspace";
import { changed } from "./queries";
import type { useChoice } from "./useChoice";

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toLocaleDateString("sv");

interface Props {
  choice: ReturnType<typeof useChoice>;
  /** The Schedule dialog's own. */
  tabs: ReactNode;
  zone: string;
  onClose: () => void;
}

export function BackfillDialog({ choice, tabs, zone, onClose }: Props) {
  const [first, setFirst] = useState(daysAgo(7));
  const [last, setLast] = useState(daysAgo(1));
  const [again, setAgain] = useState(false);
  async function start() {
    const body = { ...(await choice.confirm()), first, last, zone, again };
    const { left } = await changed(api.POST("/api/backfills", { body }));
    tell(
      left.length
        ? t(`${left.length} day(s) will run, one after another.`, `将依次运行 ${left.length} 天。`)
        : t("These days are done already.", "这些日期都已完成。"),
    );
  }
  return (
    <Dialog
      title={t("New schedule", "新建计划")}
      onClose={onClose}
      submit={{ label: choice.label(t("Start", "开始补数")), action: start, disabled: !choice.ready }}
    >
      {choice.fields}
      {tabs}
      <div className="pairs">
        <Labelled label={t("From", "开始日期")}>
          <input
            required
            type="date"
            max={last}
            value={first}
            onChange={({ target }) => setFirst(target.value)}
          />
        </Labelled>
        <Labelled label={t("Up to and including", "结束日期（含）")}>
          <input
            required
            type="date"
            min={first}
            value={last}
            onChange={({ target }) => setLast(target.value)}
          />
        </Labelled>
      </div>
      <label className="row">
        <input type="checkbox" className="switch" checked={again} onChange={() => setAgain(!again)} />
        {t("Repeat days that a backfill has done", "已补过的日期也重新运行")}
      </label>
      <small>
        {t(
          "It runs once as if on each day, so “the day before” is the one before that day. It stops at a day that is not complete, and can go on from there.",
          "每一天各运行一次，就像在那一天运行一样，因此“前一天”指那一天的前一天。遇到不完整的一天就停下，之后可从那天继续。",
        )}
      </small>
    </Dialog>
  );
}

const isUnderWay = ({ state }: Schemas["Backfilled"]) => state === "queued" || state === "running";

function standing(backfill: Schemas["Backfilled"]) {
  const { done, skipped, left } = backfill;
  const days = done.length + skipped.length + left.length;
  const at = isUnderWay(backfill) ? t("At", "正在运行") : t("Stopped at", "停在");
  return [
    t(`${done.length} of ${days} days done`, `已完成 ${done.length} 天，共 ${days} 天`),
    left.length > 0 && `${at} ${left[0]}`,
    skipped.length > 0 && t("Skipped: ", "已跳过：") + skipped.join(", "),
  ]
    .filter(Boolean)
    .join(" · ");
}

export function Backfills() {
  const { data = [] } = useQuery({
    queryKey: ["jobs", "backfills"],
    queryFn: () => got(api.GET("/api/backfills")),
    refetchInterval: ({ state }) => (state.data?.some(isUnderWay) ? 1000 : 5000),
  });
  const goOn = (key: string, skip: boolean) =>
    changed(api.POST("/api/backfills/continue", query({ key, skip }))).catch(complain);
  if (!data.length) return null;
  return (
    <Section title={t("Backfills", "补数")} none="" action={null}>
      {data.map((each) => (
        <li key={each.key} className="schedule">
          <div className="grow">
            <a href={link("runs", { flow: each.flow })}>{each.flow}</a>{" "}
            <span className="muted">{`${each.first} – ${each.last}`}</span>
            <small className="clip">{standing(each)}</small>
          </div>
          {each.left.length > 0 && !isUnderWay(each) && (
            <>
              {each.run && (
                <Button look="quiet" onClick={() => goOn(each.key, true)}>
                  {t("Skip this day", "跳过这一天")}
                </Button>
              )}
              <Button onClick={() => goOn(each.key, false)}>{t("Go on", "继续")}</Button>
            </>
          )}
        </li>
      ))}
    </Section>
  );
}

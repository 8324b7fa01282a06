import { useQuery } from "@tanstack/react-query";
import { History, Pause, Play, Square } from "lucide-react";
import { useState } from "react";
import { api, flowName } from "../api/client";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { Empty, Loading, Notice } from "../kit/States";
import { RunBadge } from "../run/RunBadge";
import { usePlainWords } from "../run/usePlainWords";
import { count, duration, moment, t } from "../shell/language";
import { go, link } from "../shell/route";
import { type Action, act, changed, historyQuery, isGoing, type Line } from "./queries";
import { RunDetail } from "./RunDetail";
import { Trends } from "./Trends";
import { useChoice } from "./useChoice";

export function Runs({ query }: { query: URLSearchParams }) {
  const id = query.get("id");
  return id ? <RunDetail key={id} id={id} /> : <RunList flow={query.get("flow") ?? ""} />;
}

function RunList({ flow }: { flow: string }) {
  const plainly = usePlainWords();
  const { data: runs, error } = useQuery(historyQuery(flow));
  const [ticked, setTicked] = useState<string[]>([]);
  const [starting, setStarting] = useState(false);
  const chosen = runs?.filter((run) => ticked.includes(run.id)) ?? [];
  const several = (action: Action, fits: (run: Line) => boolean) => ({
    disabled: !chosen.some(fits),
    async onClick() {
      // Queued ones first, or one would start in the place of a run that has just stopped.
      const inTurn = chosen
        .filter(fits)
        .sort((a, b) => Number(b.state === "queued") - Number(a.state === "queued"));
      for (const run of inTurn) await act(run.id, action);
      setTicked([]);
    },
  });
  return (
    <main className="screen">
      <div className="column broad">
        <div className="row">
          <h1 className="grow clip">
            {flow ? <a href={link("runs")}>{t("Runs", "运行")}</a> : t("Runs", "运行")}
            {flow && ` / ${flowName(flow)}`}
          </h1>
          <Button icon={Pause} {...several("pause", isGoing)}>
            {t("Pause", "暂停")}
          </Button>
          <Button icon={Play} {...several("resume", (run) => run.resumable)}>
            {t("Resume", "继续")}
          </Button>
          <Button icon={Square} {...several("cancel", (run) => isGoing(run) || run.state === "paused")}>
            {t("Cancel", "取消")}
          </Button>
          <Button look="primary" onClick={() => setStarting(true)}>
            {t("Start a run", "开始运行")}
          </Button>
        </div>
        {error && <Notice tone="bad">{error.message}</Notice>}
        {!runs && !error && <Loading />}
        {runs?.length === 0 && (
          <Empty icon={History} title={t("Nothing has run yet", "还没有运行记录")}>
            {t(
              "Runs from here, from schedules and from the command line are all listed.",
              "在这里、由计划或从命令行启动的运行都会列出。",
            )}
          </Empty>
        )}
        {runs && <Trends runs={runs} one={flow !== ""} />}
        {!!runs?.length && (
          <table className="listing">
            <thead>
              <tr>
                <th>
                  <input
                    type="checkbox"
                    aria-label={t("Select all", "全选")}
                    checked={chosen.length === runs.length}
                    onChange={({ target }) => setTicked(target.checked ? runs.map((run) => run.id) : [])}
                  />
                </th>
                <th>{t("Started", "开始时间")}</th>
                <th>{t("Flow", "流程")}</th>
                <th>{t("State", "状态")}</th>
                <th className="number">{t("Rows", "行数")}</th>
                <th className="number">{t("Failed", "失败")}</th>
                <th className="number">{t("Time", "用时")}</th>
                <th>{t("Note", "说明")}</th>
              </tr>
            </thead>
            <tbody>
              {runs.map((run) => (
                <tr key={run.id}>
                  <td>
                    <input
                      type="checkbox"
                      aria-label={run.id}
                      checked={ticked.includes(run.id)}
                      onChange={({ target }) =>
                        setTicked(target.checked ? [...ticked, run.id] : ticked.filter((id) => id !== run.id))
                      }
                    />
                  </td>
                  <td>
                    <a href={link("runs", { id: run.id })}>{moment(run.started)}</a>
                  </td>
                  <td>{flowName(run.flow)}</td>
                  <td>
                    <RunBadge state={run.state} />
                  </td>
                  <td className="number">{count(run.rows)}</td>
                  <td className={`number ${run.failed ? "failed" : "muted"}`}>{count(run.failed)}</td>
                  <td className="number">{run.seconds ? duration(run.seconds) : "—"}</td>
                  <td className="note" title={plainly(note(run))}>
                    {plainly(note(run))}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </div>
      {starting && <StartDialog flow={flow} onClose={() => setStarting(false)} />}
    </main>
  );
}

function note(run: Line) {
  const notes = [
    run.waiting_for && t(`Waiting for ${run.waiting_for}`, `正在等待${run.waiting_for}`),
    run.origin && (run.action === "retry" ? t("Retry", "重试") : t("Replay", "重放")),
    run.by
      .replace(/^schedule/, t("Schedule", "计划"))
      .replace(/^backfill/, t("Backfill", "补数"))
      .replace(/^job.*/, t("Part of a job", "由作业启动"))
      .replace(/^api$/, ""),
    run.accepted ? t("Accepted", "已确认") : run.problems[0],
  ];
  return notes.filter(Boolean).join(" · ");
}

export function StartDialog(props: { flow: string; onStarted?: () => unknown; onClose: () => void }) {
  const { flow, onStarted, onClose } = props;
  const choice = useChoice(flow, {}, !!onStarted);
  async function start() {
    const { id } = await changed(api.POST("/api/history", { body: await choice.confirm() }));
    if (onStarted) await onStarted();
    else go("runs", { id });
  }
  return (
    <Dialog
      title={t("Start a run", "开始运行")}
      onClose={onClose}
      submit={{ label: choice.label(t("Run", "运行")), action: start, disabled: !choice.ready }}
    >
      {choice.fields}
    </Dialog>
  );
}

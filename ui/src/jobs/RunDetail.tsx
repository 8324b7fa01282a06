import { useQuery } from "@tanstack/react-query";
import { Package, Pause, Play, Repeat, RotateCw, Square, Trash2, Wrench } from "lucide-react";
import { useState } from "react";
import { api, flowName, got, type Schemas, saveAs } from "../api/client";
import { Button, IconButton } from "../kit/Button";
import { Loading, Notice } from "../kit/States";
import { Tabs } from "../kit/Tabs";
import { tell } from "../kit/toast";
import { Changes } from "../run/Changes";
import { Failures } from "../run/Failures";
import { Results } from "../run/Results";
import { RunBadge } from "../run/RunBadge";
import { Sites } from "../run/Sites";
import { StepMessages, StepName } from "../run/StepName";
import { usePlainWords } from "../run/usePlainWords";
import { count, duration, moment, rowCount, t } from "../shell/language";
import { go, link } from "../shell/route";
import { type Action, act, byId, failuresQuery, isGoing } from "./queries";
import { ReplayDialog } from "./ReplayDialog";
import { StillWaiting, WaitingActions } from "./Waiting";

type Detail = Schemas["RunDetail"];

const assignments = (values: Record<string, string>) =>
  Object.entries(values).map(([name, value]) => `${name}=${value}`);

export function RunDetail({ id }: { id: string }) {
  const { data: run, error } = useQuery({
    queryKey: ["jobs", "run", id],
    queryFn: () => got(api.GET("/api/history/{id}", byId(id))),
    refetchInterval: ({ state }) => (state.data && isGoing(state.data) ? 700 : 5000),
  });
  if (!run)
    return <main className="run">{error ? <Notice tone="bad">{error.message}</Notice> : <Loading />}</main>;
  const stats = [
    [t("Rows", "行数"), count(run.rows)],
    [t("Pages", "页面"), count(run.pages)],
    [t("Failed", "失败"), count(run.failed)],
    [t("Time", "用时"), run.seconds ? duration(run.seconds) : "—"],
  ];
  const params = assignments(run.params);
  return (
    <main className="run detail">
      <div className="row">
        <h1 className="clip">
          <a href={link("runs")}>{t("Runs", "运行")}</a> /{" "}
          <a href={link("runs", { flow: run.flow })}>{flowName(run.flow)}</a>
        </h1>
        <RunBadge state={run.state} stopping={run.stopping} />
        <small className="grow clip">{[moment(run.started), run.id, ...params].join(" · ")}</small>
        <Actions run={run} />
      </div>
      <div className="stats">
        {stats.map(([label, value]) => (
          <div key={label} className="stat">
            <small>{label}</small>
            <b>{value}</b>
          </div>
        ))}
      </div>
      <div className="outcome scroll">
        {run.waiting_for && (
          <Notice tone="info">{t(`Waiting for ${run.waiting_for}`, `正在等待${run.waiting_for}`)}</Notice>
        )}
        <Problems run={run} />
        <StillWaiting run={run} />
        {run.coverage.length > 0 && (
          <Notice tone="info">
            <StepMessages messages={run.coverage} steps={run.steps} />
          </Notice>
        )}
        {run.warnings.length > 0 && (
          <Notice tone="info">
            <StepMessages messages={run.warnings} steps={run.steps} />
          </Notice>
        )}
      </div>
      <Contents run={run} />
    </main>
  );
}

function Actions({ run }: { run: Detail }) {
  const [replaying, setReplaying] = useState(false);
  const then = (action: Action) => async () => go("runs", { id: (await act(run.id, action)).id });
  const hasPages = run.has_pages && !isGoing(run);
  async function pack() {
    saveAs(
      await got(api.GET("/api/history/{id}/export", { ...byId(run.id), parseAs: "blob" })),
      `${run.id}.zip`,
    );
  }
  async function remove() {
    const question = t("Remove this run from the history?", "从历史中删除这次运行？");
    const loss = t(" The rows that it holds back go with it.", "它暂存的行也会一并删除。");
    if (!confirm(question + (run.held && !run.accepted ? loss : ""))) return;
    await got(api.DELETE("/api/history/{id}", byId(run.id)));
    go("runs");
  }
  return (
    <>
      {isGoing(run) && (
        <Button icon={Pause} onClick={then("pause")}>
          {t("Pause", "暂停")}
        </Button>
      )}
      {run.resumable && (
        <Button look="soft" icon={Play} onClick={then("resume")}>
          {t("Resume", "继续")}
        </Button>
      )}
      {(isGoing(run) || run.state === "paused") && (
        <Button icon={Square} onClick={then("cancel")}>
          {t("Cancel the run", "取消运行")}
        </Button>
      )}
      {run.kind === "flow" && run.state === "incomplete" && run.failed + run.short_lists > 0 && (
        <Button look="primary" icon={RotateCw} onClick={then("retry")}>
          {run.failed > 0
            ? t("Retry the failed rows", "重试失败的行")
            : t("Read the short lists again", "重新抓取不完整的列表")}
        </Button>
      )}
      {hasPages && (
        <Button icon={Repeat} onClick={() => setReplaying(true)}>
          {t("Replay", "重放")}
        </Button>
      )}
      {hasPages && (
        <IconButton
          icon={Package}
          label={t("Export, without credentials", "导出（不含凭据）")}
          onClick={pack}
        />
      )}
      {run.state !== "running" && <IconButton icon={Trash2} label={t("Remove", "删除")} onClick={remove} />}
      {replaying && <ReplayDialog id={run.id} onClose={() => setReplaying(false)} />}
    </>
  );
}

function Problems({ run }: { run: Detail }) {
  const problems = run.problems
    .slice(0, run.problems.length - run.repairs.length)
    .map(usePlainWords(run.steps));
  async function repair() {
    await act(run.id, "repair");
    tell(t("The flow is changed. Replay the run to see its rows.", "流程已修改。重放这次运行即可查看结果。"));
  }
  return (
    <>
      {problems.length > 0 && (
        <Notice
          tone={run.accepted ? "info" : run.state === "incomplete" ? "warn" : "bad"}
          action={<WaitingActions run={run} />}
        >
          {[
            ...(run.accepted ? [t("Accepted, despite this:", "已确认。当时的问题：")] : []),
            ...problems,
          ].join("\n")}
        </Notice>
      )}
      {run.repairs.length > 0 && (
        <Notice
          tone="info"
          action={
            <Button look="primary" icon={Wrench} onClick={repair}>
              {t("Use the new selectors", "采用新的选择器")}
            </Button>
          }
        >
          {run.repairs.map(({ step, field, old, new: found, samples }) => (
            <div key={`${step} ${field}`} className="clip">
              <b>{field ?? "each"}</b> <code>{old}</code> → <code>{found}</code>{" "}
              <small>{samples.join(" | ")}</small>
            </div>
          ))}
        </Notice>
      )}
    </>
  );
}

function Contents({ run }: { run: Detail }) {
  const [tab, setTab] = useState("steps");
  const { id, flow } = run;
  const plainly = usePlainWords(run.steps);
  const failures = useQuery({ ...failuresQuery(run), enabled: tab === "failed" });
  const offered: [string, string, boolean][] = [
    ["steps", run.kind === "job" ? t("Entries", "作业项") : t("Steps", "步骤"), true],
    ["rows", t("Rows", "数据"), run.has_rows],
    ["changes", t("Changes", "变化"), !!run.has_changes],
    ["failed", t("Failed rows", "失败的行"), run.kind === "flow" && run.failed > 0],
    ["sites", t("Sites", "网站"), run.sites.length > 0],
    ["log", t("Log", "日志"), true],
    ["source", `${t("Version", "版本")} ${run.version}`, run.source !== ""],
  ];
  const tabs = (
    <Tabs
      value={tab}
      onChange={setTab}
      tabs={offered.filter((each) => each[2]).map(([name, label]) => [name, label])}
    />
  );
  if (tab === "rows") return <Results flow={flow} id={id} tabs={tabs} />;
  return (
    <section className="results">
      <header>{tabs}</header>
      <div className="stack scroll">
        {tab === "changes" && <Changes id={id} />}
        {tab === "failed" && failures.data && <Failures flow={flow} failures={failures.data} />}
        {tab === "failed" && failures.error && <Notice tone="bad">{failures.error.message}</Notice>}
        {tab === "log" && <pre className="mono">{plainly(run.log)}</pre>}
        {tab === "source" && <pre className="mono">{run.source}</pre>}
        {tab === "sites" && <Sites sites={run.sites} />}
        {tab === "steps" && (run.kind === "job" ? <Entries run={run} /> : <Steps run={run} />)}
      </div>
    </section>
  );
}

function Steps({ run }: { run: Detail }) {
  if (!Object.keys(run.steps).length)
    return <p className="muted">{t("There are no counts yet.", "还没有统计数据。")}</p>;
  return (
    <table className="listing">
      <thead>
        <tr>
          <th>{t("Step", "步骤")}</th>
          {t("In Filtered Failed Out", "输入 过滤 失败 输出")
            .split(" ")
            .map((title) => (
              <th key={title} className="number">
                {title}
              </th>
            ))}
          <th />
        </tr>
      </thead>
      <tbody>
        {Object.entries(run.steps).map(([id, step]) => (
          <tr key={id}>
            <td>
              <StepName id={id} />
            </td>
            {[step.rows_in, step.filtered, step.failed, step.emitted].map((amount, index) => (
              <td key={index} className={`number ${amount ? (index === 2 ? "failed" : "") : "muted"}`}>
                {count(amount)}
              </td>
            ))}
            <td className="note">
              {Object.entries(step.counters)
                .map(([label, amount]) => `${label}${t(": ", "：")}${count(amount)}`)
                .join(" · ")}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Entries({ run }: { run: Detail }) {
  const title = (id: string) => run.entry_names[id] ?? id;
  const plainly = usePlainWords();
  return (
    <table className="listing">
      <tbody>
        {run.entries.map((entry, index) => (
          <tr key={index}>
            <td>
              {entry.run ? <a href={link("runs", { id: entry.run })}>{title(entry.id)}</a> : title(entry.id)}
              {entry.round && <small>{` ${assignments(entry.round.cells).join(" · ")}`}</small>}
            </td>
            <td>
              <RunBadge state={entry.status} />
            </td>
            <td className="number">{entry.rows != null && rowCount(entry.rows)}</td>
            <td className="number">{duration(entry.seconds)}</td>
            <td className="note" title={entry.message}>
              {plainly(entry.message)}
            </td>
          </tr>
        ))}
        {run.entry_at_work && (
          <tr>
            <td>{title(run.entry_at_work)}</td>
            <td colSpan={4}>
              <RunBadge state="running" />
            </td>
          </tr>
        )}
      </tbody>
    </table>
  );
}

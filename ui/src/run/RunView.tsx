import { useQuery } from "@tanstack/react-query";
import {
  Database,
  Download,
  FileSpreadsheet,
  Pause,
  Play,
  Rocket,
  RotateCw,
  Send,
  Square,
  Table2,
} from "lucide-react";
import { useState } from "react";
import { api, fileName, got, saveAs } from "../api/client";
import { useEditor } from "../editor/context";
import type { Doc } from "../editor/useFlow";
import { failuresQuery, isGoing, ofRun } from "../jobs/queries";
import { StillWaiting, WaitingActions } from "../jobs/Waiting";
import { Button } from "../kit/Button";
import { Empty, Loading, Notice } from "../kit/States";
import { Tabs } from "../kit/Tabs";
import { count, duration, moment, rowCount, t } from "../shell/language";
import { link } from "../shell/route";
import { Changes } from "./Changes";
import { Failures } from "./Failures";
import { FirstRows } from "./FirstRows";
import { exportRows, Results } from "./Results";
import { RunBadge } from "./RunBadge";
import { Sites } from "./Sites";
import { StepMessages } from "./StepName";
import { Throughput } from "./Throughput";
import { usePlainWords } from "./usePlainWords";
import type { Run } from "./useRun";

const isIncremental = ({ steps }: Doc) =>
  steps.some(
    ({ name, options }) => name === "only_new" || options.only_new || options.only_changed || options.since,
  );

export function RunView() {
  const { run, start, params, doc } = useEditor();
  const { latest, readings } = run;
  const plainly = usePlainWords(latest?.steps);
  if (latest === undefined) return <Loading />;
  if (!latest)
    return (
      <Empty icon={Rocket} title={t("This flow has not run yet", "这个流程还没有运行过")}>
        <p>
          {t(
            "The preview shows a sample. A run gets all rows, and stores them.",
            "预览只显示样本；运行才会处理全部数据并写入。",
          )}
        </p>
        <Button look="soft" icon={Play} onClick={start}>
          {t("Run now", "立即运行")}
        </Button>
      </Empty>
    );
  const active = isGoing(latest);
  const stats: [string, string, boolean?][] = [
    [t("Rows", "行数"), count(latest.rows)],
    ...(latest.pages ? [[t("Pages", "页面"), count(latest.pages)] as [string, string]] : []),
    [t("Failed", "失败"), count(latest.failed), latest.failed > 0],
    [t("Time", "用时"), latest.seconds ? duration(latest.seconds) : "—"],
  ];
  return (
    <div className="run">
      <div className="row">
        <RunBadge state={latest.state} stopping={latest.stopping} />
        <small className="grow">
          {active
            ? t("The run goes on if you close this tab.", "关闭此页面后，运行仍会继续。")
            : moment(latest.started)}
        </small>
        {!active && <a href={link("runs", { flow: latest.flow })}>{t("All runs", "历次运行")}</a>}
        {!active && isIncremental(doc) && (
          <Button icon={RotateCw} onClick={() => run.start(params, true)}>
            {t("Run again in full", "全量重新运行")}
          </Button>
        )}
        {latest.state === "incomplete" && latest.failed + latest.short_lists > 0 && (
          <Button look="soft" icon={RotateCw} onClick={() => run.act("retry")}>
            {latest.failed > 0
              ? t("Retry the failed rows", "重试失败的行")
              : t("Read the short lists again", "重新抓取不完整的列表")}
          </Button>
        )}
        {latest.state === "running" && !latest.stopping && (
          <Button icon={Pause} onClick={() => run.act("pause")}>
            {t("Pause", "暂停")}
          </Button>
        )}
        {["paused", "interrupted", "failed"].includes(latest.state) && (
          <Button look="soft" icon={Play} onClick={() => run.act("resume")}>
            {t("Resume", "继续")}
          </Button>
        )}
        {(active || latest.state === "paused") && (
          <Button icon={Square} onClick={() => run.act("cancel")}>
            {t("Cancel the run", "取消运行")}
          </Button>
        )}
      </div>
      <div className="stats">
        {stats.map(([label, value, bad]) => (
          <div key={label} className="stat">
            <small>{label}</small>
            <b className={bad ? "failed" : ""}>{value}</b>
          </div>
        ))}
        <Throughput readings={readings} />
      </div>
      <div className="outcome scroll">
        {latest.problems.length > 0 && (
          <Notice tone={latest.state === "failed" ? "bad" : "warn"} action={<WaitingActions run={latest} />}>
            {plainly(latest.problems.join("\n"))}
          </Notice>
        )}
        <StillWaiting run={latest} />
        {latest.state === "queued" && latest.waiting_for && (
          <Notice tone="info">
            {t(`Waiting for ${latest.waiting_for}`, `正在等待${latest.waiting_for}`)}
          </Notice>
        )}
        {latest.coverage.length > 0 && (
          <Notice tone="info">
            <StepMessages messages={latest.coverage} steps={latest.steps} />
          </Notice>
        )}
        {latest.warnings.length > 0 && (
          <Notice tone="info">
            <StepMessages messages={latest.warnings} steps={latest.steps} />
          </Notice>
        )}
        <Deliveries latest={latest} />
      </div>
      {latest.folder && <Outcome key={latest.id} latest={latest} />}
    </div>
  );
}

function Deliveries({ latest: { id, deliveries } }: { latest: Run }) {
  async function download(target: string) {
    const file = await got(api.GET("/api/history/{id}/file", { ...ofRun(id, { target }), parseAs: "blob" }));
    saveAs(file, fileName(target));
  }
  return (
    <div className="deliveries">
      {deliveries.map(({ target, name, rows, waiting, downloadable, is_message }, index) => (
        <div key={index} className="delivery row">
          {downloadable ? (
            <FileSpreadsheet size={18} />
          ) : is_message ? (
            <Send size={18} />
          ) : (
            <Database size={18} />
          )}
          <b className="clip">{name}</b>
          <small className="grow">{rowCount(rows) + (waiting ? t(", held back", "，暂未写入") : "")}</small>
          {downloadable && (
            <Button look="primary" icon={Download} onClick={() => download(target)}>
              {t("Download", "下载")}
            </Button>
          )}
        </div>
      ))}
    </div>
  );
}

function Outcome({ latest }: { latest: Run }) {
  const { id, flow, failed } = latest;
  const { doc } = useEditor();
  const [tab, setTab] = useState("rows");
  const failures = useQuery({ ...failuresQuery(latest), enabled: tab === "failed" });
  const tabs = (
    <Tabs
      value={tab}
      onChange={setTab}
      tabs={[
        ["rows", t("Rows", "数据")],
        ...(latest.has_changes ? [["changes", t("Changes", "变化")] as [string, string]] : []),
        ["failed", `${t("Failed rows", "失败的行")} ${count(failed)}`],
        ...(latest.sites.length ? [["sites", t("Sites", "网站")] as [string, string]] : []),
      ]}
    />
  );
  if (tab === "rows" && latest.has_rows)
    return <Results key={latest.seconds} flow={flow} id={id} tabs={tabs} />;
  return (
    <section className="results">
      <header>
        {tabs}
        <span className="grow" />
        {tab === "failed" && failed > 0 && !isGoing(latest) && (
          <Button icon={Download} onClick={() => exportRows(flow, id, { failed: true }, "xlsx")}>
            {t("Save all as Excel", "全部另存为 Excel")}
          </Button>
        )}
      </header>
      {tab === "failed" ? (
        <div className="stack scroll">
          {failures.data && <Failures flow={flow} failures={failures.data} />}
        </div>
      ) : tab === "changes" ? (
        <div className="stack scroll">
          <Changes id={id} />
        </div>
      ) : tab === "sites" ? (
        <div className="stack scroll">
          <Sites sites={latest.sites} />
        </div>
      ) : isGoing(latest) ? (
        <FirstRows id={id} waitingFor={latest.waiting_for} />
      ) : (
        <Empty
          icon={Table2}
          title={
            latest.rows
              ? t(
                  "Too many rows to keep a copy: see the destination",
                  "数据较多，未另存副本，请到输出位置查看",
                )
              : isIncremental(doc) && latest.state === "complete"
                ? t("Nothing is new since the last run", "上次运行以来没有新增记录")
                : t("No rows", "没有数据")
          }
        />
      )}
    </section>
  );
}

import { useQuery } from "@tanstack/react-query";
import {
  Database,
  Download,
  FileSpreadsheet,
  Pause,
  Play,
  Rocket,
  RotateCw,
  Square,
  Table2,
} from "lucide-react";
import { useState } from "react";
import { api, fileName, got, query, saveAs } from "../api/client";
import { useEditor } from "../editor/context";
import type { Doc } from "../editor/useFlow";
import { Button } from "../kit/Button";
import { Empty, Loading, Notice } from "../kit/States";
import { Tabs } from "../kit/Tabs";
import { count, duration, moment, rowCount, t } from "../shell/language";
import { link } from "../shell/route";
import { Failures } from "./Failures";
import { FirstRows } from "./FirstRows";
import { exportRows, Results } from "./Results";
import { RunBadge } from "./RunBadge";
import { Throughput } from "./Throughput";
import { isActive, type Status } from "./useRun";

const isIncremental = ({ steps }: Doc) =>
  steps.some(({ name, options }) => name === "only_new" || options.only_new || options.only_changed);

export function RunView() {
  const { run, start, params, doc } = useEditor();
  const { status, readings } = run;
  if (status === undefined) return <Loading />;
  if (!status)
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
  const active = isActive(status);
  const watched = active ? (readings.at(-1)?.time ?? 0) - (readings[0]?.time ?? 0) : 0;
  const seconds =
    active && status.started && !status.seconds
      ? (Date.now() - Date.parse(status.started)) / 1000
      : status.seconds + watched;
  const stats: [string, string, boolean?][] = [
    [t("Rows", "行数"), count(status.rows)],
    ...(status.pages ? [[t("Pages", "页面"), count(status.pages)] as [string, string]] : []),
    [t("Failed", "失败"), count(status.failed), status.failed > 0],
    [t("Time", "用时"), seconds ? duration(seconds) : "—"],
  ];
  return (
    <div className="run">
      <div className="row">
        <RunBadge state={status.state} />
        <small className="grow">
          {active
            ? t("The run goes on if you close this tab.", "关闭此页面后，运行仍会继续。")
            : status.started && moment(status.started)}
        </small>
        {!active && <a href={link("runs", { flow: status.flow })}>{t("All runs", "历次运行")}</a>}
        {!active && isIncremental(doc) && (
          <Button icon={RotateCw} onClick={() => run.start(params, { full: true })}>
            {t("Run again in full", "全量重新运行")}
          </Button>
        )}
        {status.state === "incomplete" && status.failed > 0 && (
          <Button look="soft" icon={RotateCw} onClick={run.retry}>
            {t("Retry the failed rows", "重试失败的行")}
          </Button>
        )}
        {status.state === "running" && (
          <Button icon={Pause} onClick={() => run.stop(false)}>
            {t("Pause", "暂停")}
          </Button>
        )}
        {status.id && ["paused", "interrupted", "failed"].includes(status.state) && (
          <Button look="soft" icon={Play} onClick={() => run.start({}, { resume: true })}>
            {t("Resume", "继续")}
          </Button>
        )}
        {(active || status.state === "paused") && (
          <Button icon={Square} onClick={() => run.stop(true)}>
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
        {status.problems.length > 0 && (
          <Notice tone={status.state === "failed" ? "bad" : "warn"}>{status.problems.join("\n")}</Notice>
        )}
        {status.warnings.length > 0 && <Notice tone="info">{status.warnings.join("\n")}</Notice>}
        <Deliveries status={status} />
      </div>
      {status.id && <Outcome key={status.id} status={status} run={status.id} />}
    </div>
  );
}

function Deliveries({ status: { flow, id, deliveries } }: { status: Status }) {
  const { run } = useEditor();
  async function download(target: string) {
    const wanted = query({ flow, run: id ?? "", target });
    saveAs(await got(api.GET("/api/runs/file", { ...wanted, parseAs: "blob" })), fileName(target));
  }
  return (
    <div className="deliveries">
      {deliveries.map(({ target, rows, waiting, downloadable }, index) => (
        <div key={index} className="delivery row">
          {downloadable ? <FileSpreadsheet size={18} /> : <Database size={18} />}
          <b className="clip">{target}</b>
          <small className="grow">{rowCount(rows)}</small>
          {waiting && (
            <Button onClick={run.accept}>{t("Replace the old with this", "确认替换原有内容")}</Button>
          )}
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

function Outcome({ status, run }: { status: Status; run: string }) {
  const { flow, failed } = status;
  const { doc } = useEditor();
  const [tab, setTab] = useState("rows");
  const failures = useQuery({
    queryKey: ["failures", flow, run, Math.min(failed, 500)],
    queryFn: () => got(api.GET("/api/runs/failures", query({ flow, run }))),
    enabled: tab === "failed",
    placeholderData: (old) => old,
  });
  const tabs = (
    <Tabs
      value={tab}
      onChange={setTab}
      tabs={[
        ["rows", t("Rows", "数据")],
        ["failed", `${t("Failed rows", "失败的行")} ${count(failed)}`],
      ]}
    />
  );
  if (tab === "rows" && status.has_rows)
    return <Results key={status.seconds} flow={flow} run={run} tabs={tabs} />;
  return (
    <section className="results">
      <header>
        {tabs}
        <span className="grow" />
        {tab === "failed" && failed > 0 && !isActive(status) && (
          <Button icon={Download} onClick={() => exportRows({ flow, run, failed: true }, "xlsx")}>
            {t("Save all as Excel", "全部另存为 Excel")}
          </Button>
        )}
      </header>
      {tab === "failed" ? (
        <div className="stack scroll">
          {failures.data && <Failures flow={flow} failures={failures.data} />}
        </div>
      ) : isActive(status) ? (
        <FirstRows flow={flow} run={run} />
      ) : (
        <Empty
          icon={Table2}
          title={
            status.rows
              ? t(
                  "Too many rows to keep a copy: see the destination",
                  "数据较多，未另存副本，请到输出位置查看",
                )
              : isIncremental(doc) && status.state === "complete"
                ? t("Nothing is new since the last run", "上次运行以来没有新增记录")
                : t("No rows", "没有数据")
          }
        />
      )}
    </section>
  );
}

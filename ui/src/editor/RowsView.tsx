import { CircleStop, FileWarning, PackageOpen } from "lucide-react";
import { useState } from "react";
import { Button } from "../kit/Button";
import { Empty, Loading, Notice } from "../kit/States";
import { PagePicker } from "../page/PagePicker";
import { PageView } from "../page/PageView";
import { count, t } from "../shell/language";
import { Approval } from "./Approval";
import { useCellHistory } from "./CellPanel";
import { useEditor } from "./context";
import { NextSteps } from "./NextSteps";
import { PreviewGrid } from "./PreviewGrid";
import { Split } from "./Split";
import { StatusBar } from "./StatusBar";
import { labelled, lacking } from "./steps";

export function RowsView() {
  const { doc, preview, panel, kinds, at, setTab } = useEditor();
  const [hidden, setHidden] = useState(false);
  const place = panel?.show === "cell" ? panel.place : null;
  const origin = useCellHistory(place).data?.origin;
  if (doc.problem)
    return (
      <Empty icon={FileWarning} title={t("This file cannot be read as a flow", "无法读取此流程文件")}>
        <p>{doc.problem}</p>
        <Button onClick={() => setTab("yaml")}>{t("Edit the YAML", "编辑 YAML")}</Button>
      </Empty>
    );
  if (doc.unapproved.length) return <Approval />;
  if (at < 0)
    return (
      <Empty icon={PackageOpen} title={t("Start with a source", "先添加一个数据来源")}>
        {t("Such as a list of addresses, a file or a table.", "比如网址列表、文件或数据表。")}
      </Empty>
    );
  const table = preview.data?.table;
  // Renaming an article's columns is part of reading it, so its page is still there to point at.
  // So is giving each record of a list once.
  const step = (table?.step ?? -1) - Number(doc.steps[table?.step ?? -1]?.name === "dedupe");
  const reader = doc.steps.slice(0, step + 1).findLast(({ name }) => name !== "rename");
  const onWeb =
    kinds.get(reader?.name ?? "")?.group === "web" && reader?.name !== "download" && !!table?.pages.length;
  return (
    <>
      <NextSteps />
      <Troubles />
      <Split stale={preview.busy}>
        {place && origin ? (
          <PageView flow={doc.path} page={origin.page} origin={origin} />
        ) : (
          table &&
          onWeb &&
          (!hidden || panel?.show === "next") && (
            <PagePicker key={table.pages[0]} pages={table.pages} at={step} crawl={table.crawl} />
          )
        )}
        {table ? (
          <PreviewGrid table={table} />
        ) : preview.busy ? (
          <Loading>{t("Getting the first rows…", "正在获取数据…")}</Loading>
        ) : (
          <Empty icon={CircleStop} title={t("No rows to show", "暂时没有可显示的数据")} />
        )}
      </Split>
      <StatusBar page={onWeb ? { hidden, setHidden } : null} />
    </>
  );
}

/** What is wrong at the selected step, or at the one that keeps it from running. */
function Troubles() {
  const { preview, at, select, setPanel, panel, doc, kinds } = useEditor();
  if (preview.error && !preview.busy)
    return (
      <Notice
        tone="bad"
        action={<Button onClick={() => preview.refresh({})}>{t("Try again", "重试")}</Button>}
      >
        {preview.error.message}
      </Notice>
    );
  const { steps = [], problems = [], table } = preview.data ?? {};
  const wrong = steps[at]?.problems.length
    ? at
    : steps.findIndex((step, index) => index < at && step.problems.length);
  const failed = steps[table?.step ?? -1]?.counts?.failed;
  const kind = kinds.get(doc.steps[wrong]?.name ?? "");
  const missing = lacking(doc.steps[wrong], kind).join(t(", ", "、"));
  function open() {
    select([wrong]);
    setPanel({ show: "step" });
  }
  return (
    <>
      {problems.map((problem) => (
        <Notice key={problem} tone="bad">
          {problem}
        </Notice>
      ))}
      {wrong >= 0 && (
        <Notice
          tone={missing ? "info" : "bad"}
          action={
            (wrong !== at || panel?.show !== "step") && (
              <Button onClick={open}>{t("Fix it", "去修改")}</Button>
            )
          }
        >
          {t(`Step ${wrong + 1}: `, `第 ${wrong + 1} 步：`)}
          {missing
            ? t(`fill in ${missing} to see its result.`, `填写“${missing}”后即可看到结果。`)
            : labelled(steps[wrong]?.problems.join(" ") ?? "", kind)}
        </Notice>
      )}
      {!!failed && (
        <Notice
          tone="warn"
          action={<Button onClick={() => setPanel({ show: "failures" })}>{t("Show", "查看")}</Button>}
        >
          {t(`${count(failed)} row(s) failed: `, `${count(failed)} 行失败：`)}
          {table?.failures[0]?.cause}
        </Notice>
      )}
      {table?.partial && !preview.request.exact && (table.rough || !(table.height || failed)) && (
        <Notice
          tone="info"
          action={<Button onClick={preview.makeExact}>{t("Use all rows", "用全部数据计算")}</Button>}
        >
          {table.rough
            ? t("Order, totals and matches are those of a sample.", "这里的排序、汇总和匹配只基于样本。")
            : t("The sample has no such rows, but the whole may.", "样本中没有这样的行，全部数据中可能有。")}
        </Notice>
      )}
      {doc.steps[at]?.name === "download" && (
        <Notice tone="info">{t("The files are saved when the flow runs.", "文件在运行时才会保存。")}</Notice>
      )}
      {steps[at]?.warnings.slice(0, 2).map((warning) => (
        <Notice key={warning} tone="info">
          {warning}
        </Notice>
      ))}
    </>
  );
}

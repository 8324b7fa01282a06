import { CalendarClock, ChevronRight, Download, Play, Redo2, Settings2, Undo2 } from "lucide-react";
import { useState } from "react";
import { api, got, query, stem } from "../api/client";
import { ScheduleDialog } from "../jobs/ScheduleDialog";
import { Button, IconButton } from "../kit/Button";
import { Tabs } from "../kit/Tabs";
import { TextInput } from "../kit/TextInput";
import { complain } from "../kit/toast";
import { useHasDrafts } from "../kit/useDraft";
import { RunBadge } from "../run/RunBadge";
import { t } from "../shell/language";
import { link } from "../shell/route";
import { useEditor } from "./context";
import { ExportDialog } from "./ExportDialog";

export function TopBar({ caller }: { caller: string | null }) {
  const editor = useEditor();
  const { doc, run } = editor;
  const [exporting, setExporting] = useState(false);
  const [scheduling, setScheduling] = useState(false);
  const isSaved = !useHasDrafts() && !editor.saving;
  const runnable = doc.steps.length > 0 && !doc.unapproved.length && !run.going;
  async function rename(title: string) {
    if (!title.trim() || title === stem(doc.path)) return;
    await editor.saved();
    const { path } = await got(api.POST("/api/flow/name", { ...query({ flow: doc.path }), body: { title } }));
    location.replace(link("flow", { path }));
  }
  return (
    <header className="topbar">
      <div className="row">
        <a className="muted clip" href={caller ? link("flow", { path: caller }) : link("")}>
          {caller ? stem(caller) : t("Flows", "流程")}
        </a>
        <ChevronRight size={14} className="muted" />
        <TextInput
          className="title"
          aria-label={t("Name of the flow", "流程名称")}
          value={stem(doc.path)}
          onCommit={(title) => rename(title).catch(complain)}
        />
        <small>{isSaved ? t("Saved", "已保存") : t("Not saved yet", "尚未保存")}</small>
      </div>
      <Tabs
        value={editor.tab}
        onChange={editor.setTab}
        tabs={[
          ["data", t("Data", "数据")],
          ["graph", t("Graph", "流程图")],
          ["yaml", "YAML"],
          [
            "run",
            <>
              {t("Results", "运行结果")}
              {run.latest && <RunBadge state={run.latest.state} dot />}
            </>,
          ],
        ]}
      />
      <div className="row right">
        <IconButton icon={Undo2} label={t("Undo", "撤销")} disabled={!editor.canUndo} onClick={editor.undo} />
        <IconButton icon={Redo2} label={t("Redo", "重做")} disabled={!editor.canRedo} onClick={editor.redo} />
        <IconButton
          icon={Settings2}
          label={t("Parameters and settings", "参数与设置")}
          onClick={() => editor.setPanel({ show: "flow" })}
        />
        <Button icon={CalendarClock} disabled={!doc.steps.length} onClick={() => setScheduling(true)}>
          {t("Schedule", "定时")}
        </Button>
        <Button icon={Download} disabled={!runnable} onClick={() => setExporting(true)}>
          {t("Export", "导出")}
        </Button>
        <Button look="primary" icon={Play} disabled={!runnable} onClick={editor.start}>
          {t("Run", "运行")}
        </Button>
      </div>
      {scheduling && (
        <ScheduleDialog flow={doc.path} params={editor.params} onClose={() => setScheduling(false)} />
      )}
      {exporting && <ExportDialog onClose={() => setExporting(false)} />}
    </header>
  );
}

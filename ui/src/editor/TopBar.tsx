import { CalendarClock, Download, Play, Settings2 } from "lucide-react";
import { useState } from "react";
import { stem } from "../api/client";
import { ScheduleDialog } from "../jobs/ScheduleDialog";
import { Button, IconButton } from "../kit/Button";
import { Tabs } from "../kit/Tabs";
import { RunBadge } from "../run/RunBadge";
import { t } from "../shell/language";
import { link } from "../shell/route";
import { useEditor } from "./context";
import { ExportDialog } from "./ExportDialog";
import { FileTitle, UndoRedo } from "./FileParts";

export function TopBar({ caller }: { caller: string | null }) {
  const editor = useEditor();
  const { doc, run } = editor;
  const [exporting, setExporting] = useState(false);
  const [scheduling, setScheduling] = useState(false);
  const runnable = doc.steps.length > 0 && !doc.unapproved.length && !run.going;
  return (
    <header className="topbar">
      <FileTitle
        file={editor}
        back={caller ? [link("flow", { path: caller }), stem(caller)] : [link(""), t("Flows", "流程")]}
      />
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
        <UndoRedo file={editor} />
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

import { Bell, CalendarClock, Play, Plus, Settings2, Trash2 } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { FileTitle, UndoRedo, Unsaved, YamlText } from "../editor/FileParts";
import { Parameters } from "../editor/FlowPanel";
import type { Doc } from "../editor/useFlow";
import { useKeys, within } from "../editor/useShortcuts";
import { Form } from "../form/Form";
import { StartDialog } from "../jobs/Runs";
import { ScheduleDialog } from "../jobs/ScheduleDialog";
import { Button, IconButton } from "../kit/Button";
import { PanelFrame } from "../kit/PanelFrame";
import { Notice } from "../kit/States";
import { Tabs } from "../kit/Tabs";
import { useFirstRequired } from "../kit/useFirstRequired";
import { t } from "../shell/language";
import { go, link } from "../shell/route";
import { DeleteFileDialog } from "../workspace/Dependents";
import { Canvas } from "./Canvas";
import { JobContext, useJob, useJobState } from "./context";
import { EntryPalette } from "./EntryPalette";
import { EntryPanel } from "./EntryPanel";
import { AlertsDialog, ReviewDialog } from "./JobDialogs";
import { RunStrip } from "./RunStrip";

export function JobEditor({ first, catalog }: { first: Doc; catalog: Schemas["Catalog"] }) {
  const job = useJobState(first, catalog);
  const { doc, run } = job;
  const [tab, setTab] = useState<"canvas" | "yaml">(first.problem ? "yaml" : "canvas");
  const [dialog, setDialog] = useState<"start" | "schedule" | "alerts" | "review" | "delete">();
  const close = () => setDialog(undefined);
  const open = (wanted: typeof dialog) => () => job.saved().then(() => setDialog(wanted));
  const show: typeof job.setPanel = (panel) => {
    job.setPanel(panel);
    setTab("canvas");
  };
  const add = () => show({ show: "palette", way: "success" });
  function rename() {
    job.open(job.at);
    requestAnimationFrame(() => document.querySelector<HTMLInputElement>("#entry-name")?.select());
  }
  useKeys(job, (event) => ({
    "Ctrl+k": add,
    f2: job.at >= 0 && rename,
    delete: within(event, "[data-entry][aria-pressed=true]") && job.remove,
    escape: () => job.setPanel(null),
  }));
  async function start() {
    const { params, unapproved } = await job.saved();
    if (Object.keys(params).length || unapproved.length) setDialog("start");
    else await run.start({});
    setTab("canvas");
  }
  const problems = doc.problem ? [doc.problem] : job.problemsOf(null);
  return (
    <JobContext value={job}>
      <main className="editor">
        <header className="topbar">
          <FileTitle file={job} back={[link("schedules"), t("Jobs", "作业")]} />
          <Tabs
            value={tab}
            onChange={setTab}
            tabs={[
              ["canvas", t("Canvas", "画布")],
              ["yaml", "YAML"],
            ]}
          />
          <div className="row right">
            <UndoRedo file={job} />
            <IconButton
              icon={Settings2}
              label={t("Parameters", "参数")}
              onClick={() => show({ show: "job" })}
            />
            <IconButton icon={Trash2} label={t("Remove the job", "删除作业")} onClick={open("delete")} />
            <Button icon={Bell} disabled={!!doc.problem} onClick={open("alerts")}>
              {t("Alerts", "通知")}
            </Button>
            <Button icon={CalendarClock} disabled={!doc.steps.length} onClick={open("schedule")}>
              {t("Schedule", "定时")}
            </Button>
            <Button look="primary" icon={Play} disabled={!doc.steps.length || run.going} onClick={start}>
              {t("Run", "运行")}
            </Button>
          </div>
        </header>
        <Unsaved file={job} />
        {doc.unapproved.length > 0 && (
          <Notice
            tone="warn"
            action={<Button onClick={open("review")}>{t("Review…", "查看并允许…")}</Button>}
          >
            {t(
              "This job, or a flow of it, was written or changed outside this studio. Review it before it runs from here.",
              "此作业或其中的流程是在本工作台之外编写或修改的。在这里运行之前，请先查看。",
            )}
          </Notice>
        )}
        <div className="panes">
          <div className="stage job">
            {tab === "yaml" ? (
              <YamlText file={job} problem={problems[0]} />
            ) : (
              <>
                {problems.length > 0 && <Notice tone="bad">{problems.join("\n")}</Notice>}
                <div className="tools row">
                  <Button look="soft" icon={Plus} disabled={!!doc.problem} onClick={add}>
                    {t("Add an entry", "添加作业项")}
                  </Button>
                  <small className="clip">
                    {doc.steps.length > 0 &&
                      t(
                        "To draw a path, drag one of the dots below an entry onto another.",
                        "把作业项下方的圆点拖到另一项上，即可连线。",
                      )}
                  </small>
                </div>
                <Canvas />
              </>
            )}
            <RunStrip />
          </div>
          {tab === "canvas" && <SidePanel />}
        </div>
        {dialog === "start" && <StartDialog flow={doc.path} onStarted={run.refresh} onClose={close} />}
        {dialog === "schedule" && <ScheduleDialog flow={doc.path} onClose={close} />}
        {dialog === "alerts" && <AlertsDialog onClose={close} />}
        {dialog === "review" && <ReviewDialog onClose={close} />}
        {dialog === "delete" && (
          <DeleteFileDialog path={doc.path} onDeleted={() => go("schedules")} onClose={close} />
        )}
      </main>
    </JobContext>
  );
}

function SidePanel() {
  const job = useJob();
  const { panel, at, doc } = job;
  const box = useFirstRequired(panel?.show === "entry" && panel.isNew && panel);
  const [entry, links] = [doc.steps[at], doc.paths[at]];
  if (!panel || (panel.show === "entry" && !links)) return null;
  const titles = {
    entry: job.kindOf(at)?.label ?? t("Unknown entry", "无法识别的作业项"),
    palette: t("Add an entry", "添加作业项"),
    job: t("Parameters", "参数"),
  };
  return (
    <PanelFrame ref={box} title={titles[panel.show]} onClose={() => job.setPanel(null)}>
      {panel.show === "palette" ? (
        <EntryPalette way={panel.way} />
      ) : (
        <div className="stack scroll" key={`${panel.show} ${at} ${doc.steps.length} ${job.outsideEdits}`}>
          {panel.show === "entry" && entry && links && <EntryPanel entry={entry} links={links} />}
          {panel.show === "job" && (
            <Form value={{ columns: [], live: false, known: {} }}>
              <Parameters file={job} />
            </Form>
          )}
        </div>
      )}
    </PanelFrame>
  );
}

import { Pause, Play, Square } from "lucide-react";
import { Button } from "../kit/Button";
import { RunBadge } from "../run/RunBadge";
import { usePlainWords } from "../run/usePlainWords";
import { moment, rowCount, t } from "../shell/language";
import { link } from "../shell/route";
import { useJob } from "./context";

/** The job's latest run, whose entries the canvas marks. */
export function RunStrip() {
  const { latest: run, going, act } = useJob().run;
  const plainly = usePlainWords();
  if (!run) return null;
  const waiting = run.waiting_for && t(`Waiting for ${run.waiting_for}`, `正在等待${run.waiting_for}`);
  const note = [moment(run.started), rowCount(run.rows), waiting, ...run.problems.map(plainly)]
    .filter(Boolean)
    .join(" · ");
  return (
    <footer className="run-strip row">
      <RunBadge state={run.state} stopping={run.stopping} />
      <small className="grow clip" title={note}>
        {note}
      </small>
      {going && (
        <Button icon={Pause} onClick={() => act("pause")}>
          {t("Pause", "暂停")}
        </Button>
      )}
      {!going && run.resumable && (
        <Button look="soft" icon={Play} onClick={() => act("resume")}>
          {t("Resume", "继续")}
        </Button>
      )}
      {(going || run.state === "paused") && (
        <Button icon={Square} onClick={() => act("cancel")}>
          {t("Cancel the run", "取消运行")}
        </Button>
      )}
      <a href={link("runs", { id: run.id })}>{t("Log and details", "日志与详情")}</a>
    </footer>
  );
}

import { flowName } from "../api/client";
import { RunBadge } from "../run/RunBadge";
import { count, duration, moment, rowCount, t } from "../shell/language";
import { link } from "../shell/route";
import { isGoing, type Line } from "./queries";

const BARS = 30;
const CARDS = 6;

/** For one flow, its rows, failures and times from run to run. For several, each one's rows. */
export function Trends({ runs, one }: { runs: Line[]; one: boolean }) {
  const ended = runs.filter((run) => !isGoing(run));
  const flows = [...new Set(ended.map((run) => run.flow))].slice(0, CARDS);
  if (!ended[0]) return null;
  return (
    <div className="trends">
      {one ? (
        <>
          <Trend title={t("Rows", "行数")} runs={ended} of="rows" />
          <Trend title={t("Failed rows", "失败的行")} runs={ended} of="failed" />
          <Trend title={t("Time", "用时")} runs={ended} of="seconds" />
        </>
      ) : (
        flows.map((flow) => (
          <Trend key={flow} flow={flow} runs={ended.filter((run) => run.flow === flow)} of="rows" />
        ))
      )}
    </div>
  );
}

function Trend(props: { title?: string; flow?: string; runs: Line[]; of: "rows" | "failed" | "seconds" }) {
  const { of, flow } = props;
  const runs = props.runs.slice(0, BARS).reverse();
  const [top, last] = [Math.max(...runs.map((run) => run[of])) || 1, runs.at(-1)];
  const shown = (run: Line) =>
    of === "seconds" ? duration(run.seconds) : flow ? rowCount(run.rows) : count(run[of]);
  return (
    <div className="stat">
      <div className="row">
        {flow ? (
          <a className="grow clip" href={link("runs", { flow })}>
            {flowName(flow)}
          </a>
        ) : (
          <small>{props.title}</small>
        )}
        {flow && last && <RunBadge state={last.state} dot />}
      </div>
      <b>{last && shown(last)}</b>
      <div className="trend">
        {runs.map((run) => (
          <a
            key={run.id}
            href={link("runs", { id: run.id })}
            tabIndex={-1}
            title={`${moment(run.started)} · ${shown(run)}`}
          >
            <i className={run.state} style={{ height: `${(100 * run[of]) / top}%` }} />
          </a>
        ))}
      </div>
    </div>
  );
}

"""Publishing what a run held back, because its user says that it is right."""

from msgspec.structs import replace

from windrow.engine.history import copies, settling
from windrow.engine.history.folders import History, Launch, RecordedRun
from windrow.engine.history.lifecycle import work_on
from windrow.engine.history.result import RunError
from windrow.engine.history.summary import Journal, RunInfo, write_summary
from windrow.engine.runtime.stages.base import Settings
from windrow.errors import WindrowError
from windrow.language import tr
from windrow.steps.base import Sink
from windrow.steps.delivery import Change, Delivery
from windrow.steps.queue_source import QueueSource


class NeedsApproval(WindrowError):
    """Accepting would remove or overwrite rows, so nothing was done. `changes` tells the effect."""

    def __init__(self, changes: list[Change]) -> None:
        advice = tr(
            "Nothing was changed. To go ahead, pass yes=True.", "未做任何改动。如确认，请传入 yes=True。"
        )
        super().__init__("\n".join([*map(str, changes), advice]))
        self.changes = changes


def changes_waiting(history: History) -> list[Change]:
    """What accepting the last run would do to each target as it is now."""
    with history.exclusive():
        return _changes(history, _waiting_run(history)[0])


def _changes(history: History, latest: RecordedRun) -> list[Change]:
    with settling.reopened(history, *latest) as plan:
        if latest.record.finished:
            stages = [each for each in plan.writers() if each.waits]
        else:
            stages = [
                each
                for each in plan.writers()
                if each.deliveries is None and not settling.is_dropped(plan, each)
            ]
        return [change for stage in stages for change in stage.changes()]


def accept_waiting(history: History, settings: Settings, *, yes: bool) -> list[Delivery]:
    """Publish what the last run held back, and let later runs be compared with it despite its doubts."""
    with history.exclusive():
        latest, info = _waiting_run(history)
        copies.require_own(settling.graph_as_it_was(history, latest.record), *latest)
        changes = [] if yes else _changes(history, latest)
        if any(each.destroys for each in changes):
            raise NeedsApproval(changes)
        placed = _publish(history, latest, settings) if info.held or not latest.record.finished else []
        info = latest.run.info() or info
        info.accepted = True
        write_summary(latest.run.folder, info)
        Journal(latest.run.folder, info).log(tr("Accepted.", "已确认。"))
        return placed


def _waiting_run(history: History) -> tuple[RecordedRun, RunInfo]:
    latest = history.latest()
    if latest and (info := latest.run.info()):
        if latest.record.finished and (info.held or (info.doubts and not info.accepted)):
            return latest, info
        if not latest.record.finished:
            _require_separable(history, latest)
            return latest, info
    raise _nothing_waits()


def _nothing_waits() -> WindrowError:
    return WindrowError(tr("The last run left no result waiting.", "上一次运行没有等待确认的结果。"))


def _require_separable(history: History, latest: RecordedRun) -> None:
    """Raise unless an unfinished run has rows that can be published without the rest."""
    run, record = latest
    checkpoint, graph = run.checkpoint(), settling.graph_as_it_was(history, record)
    if not any(
        checkpoint.counts(id).passed for id, node in graph.nodes.items() if isinstance(node.step, Sink)
    ):
        raise _nothing_waits()
    queued = any(isinstance(node.step, QueueSource) for node in graph.nodes.values())
    if (record.rerun or queued or graph.never_ends()) and not checkpoint.all_read():
        raise WindrowError(
            tr(
                f"Run {run.id} cannot be accepted in part. Continue it: windrow resume {run.id}",
                f"运行 {run.id} 不能只确认一部分。请继续它：windrow resume {run.id}",
            )
        )


def _publish(history: History, latest: RecordedRun, settings: Settings) -> list[Delivery]:
    """Go on with the run, past its verdict. So it can be killed and resumed here as anywhere."""
    run, record = latest
    before, info, checkpoint = replace(record), run.info(), run.checkpoint()
    record.accepted = True
    if not (record.finished or record.publishing or checkpoint.all_read()):
        record.cut_short = True
        with settling.reopened(history, run, record) as plan:
            settling.cut_short(plan)
            plan.save()
            plan.run.ledger.put_record(record)
            plan.run.ledger.commit()
    result = work_on(
        history, settling.graph_as_it_was(history, record), run, record, settings, None, Launch()
    )
    if result.verdict == "failed":
        if (
            info
            and before.finished
            and not record.publishing
            and run.checkpoint().held() == checkpoint.held()
        ):
            run.put_record(before)  # nothing has changed, so it can still be retried
            write_summary(run.folder, info)
        raise RunError(result)
    earlier = before.result.deliveries if before.result else []
    return [each for each in result.deliveries if each not in earlier]

"""What loading a replay would destroy: rows that it lacks, and rows that are newer than its pages."""

from collections.abc import Iterator
from contextlib import suppress

from windrow.engine.history.folders import History
from windrow.engine.history.record import Rerun, StoredResult
from windrow.engine.history.result import Result
from windrow.engine.history.stored_run import StoredRun
from windrow.engine.history.summary import LOG_FILE
from windrow.engine.runtime.checkpoint import ENGINE_STEP
from windrow.engine.runtime.stages.operators import WriterStage
from windrow.errors import WindrowError
from windrow.language import tr
from windrow.steps.base import Sink
from windrow.steps.delivery import Change


def objections(stage: WriterStage, rerun: Rerun) -> Iterator[str]:
    """A sentence for each of a sink's targets that the user should be asked about."""
    for change in (each for each in stage.changes() if each.destroys):
        if _is_newer(stage, rerun, change):
            yield f"{change} " + tr(
                "It may have changed since the replayed run.", "被重放的运行之后，它可能已有改动。"
            )
        elif change.shrinks:
            yield str(change)


def _is_newer(stage: WriterStage, rerun: Rerun, change: Change) -> bool:
    graph = stage.run.graph
    for run, info in History(graph.flow, graph.variables.workspace).summaries():
        result = None if run.folder == stage.run.folder else (record := run.record()) and record.result
        is_kin = rerun.origin in (info.id, info.origin)
        published = result and [each for each in result.deliveries if not each.waiting]
        if published and not is_kin:
            return True
        if is_kin and result:
            if change.modified is not None:
                return change.modified > (run.folder / LOG_FILE).stat().st_mtime
            if published:
                return change.overwritten is not None and not _is_as_left(stage, run, result)
        if info.id == rerun.origin:
            break
    return False


def _is_as_left(stage: WriterStage, run: StoredRun, result: StoredResult) -> bool:
    """Whether the target is known to have the rows that the run gave it."""
    later = stage.run.graph.descendants(stage.account.node)
    if later and all(isinstance(each.step, Sink) or each.id.startswith(ENGINE_STEP) for each in later):
        with suppress(WindrowError):  # its rows may not have been kept
            return stage.is_as_left(Result.of(result, run.folder).batches(nested=True))
    return False

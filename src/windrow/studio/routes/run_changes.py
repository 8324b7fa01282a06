"""The rows that a run added, changed and removed."""

from typing import Annotated

from fastapi import APIRouter, Query

from windrow.engine.history.folders import History
from windrow.engine.history.settling import graph_as_it_was
from windrow.flow.document import Flow
from windrow.language import tr
from windrow.steps.sinks._table_options import TableOptions
from windrow.studio import changes
from windrow.studio.models import Missing
from windrow.studio.routes.run_rows import Ended
from windrow.studio.runs import BegunRun
from windrow.studio.state import Current

router = APIRouter(prefix="/history/{id}/changes")


@router.get("")
def list_changes(found: BegunRun, result: Ended) -> list[changes.SinkChanges]:
    """For each step that stores by key, the first 500 new, changed and gone rows."""
    samples = {id: changes.sample_of(found.run, id) for id in result.steps}
    return [changes.changes_of(id, result.steps[id], rows) for id, rows in samples.items() if rows.height]


@router.get("/versions")
def list_versions(
    studio: Current, found: BegunRun, step: str, row: Annotated[int, Query(ge=0)]
) -> changes.RowHistory:
    """The values that one of those rows has had, oldest first."""
    chosen = changes.sample_of(found.run, step).slice(row, 1)
    if not chosen.height:
        raise Missing(tr("The run has no such change.", "本次运行没有这条变化。"))
    studio.runnable(found.info.flow)  # a run that came with a stranger's workspace could name any database
    history = History(Flow.load(found.flow), studio.workspace)
    node = graph_as_it_was(history, found.run.require_record()).nodes[step]
    if isinstance(node.step, TableOptions) and node.step.mode == "history":
        return changes.history_in_table(node.step, node.site, chosen)
    return changes.history_in_runs(history, step, chosen)

"""Running and previewing flows."""

from collections.abc import Callable, Mapping
from pathlib import Path

from windrow.api import notebook
from windrow.api.nested import run_nested
from windrow.api.opening import FlowLike, Folder, Params, open_flow
from windrow.engine.graph.build import Graph, build_graph
from windrow.engine.graph.check import check_graph
from windrow.engine.graph.cut import LIMIT, cut_down
from windrow.engine.graph.unread import leave_out_unread
from windrow.engine.history import lifecycle
from windrow.engine.history.accepting import accept_waiting, changes_waiting
from windrow.engine.history.folders import Busy, History
from windrow.engine.history.result import Result, RunError
from windrow.engine.history.unsaved import forget_abandoned
from windrow.engine.requests.page_cache import clear_page_cache
from windrow.engine.runtime.progress import Progress, Report
from windrow.engine.runtime.stages.base import Settings
from windrow.steps.delivery import Change
from windrow.steps.runtime import Delivery

PREVIEW_ROWS = 20


def run(
    flow: FlowLike,
    params: Params = None,
    *,
    resume: bool = False,
    serial: bool = False,
    plan: bool = False,
    full: bool = False,
    broker: str | None = None,
    keep_rows: bool | None = None,
    batch_rows: int | None = None,
    workspace: Folder = None,
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Run a flow to its end. Raises FlowError for a bad flow, and RunError if the run fails or is stopped.

    `resume` continues the last run if it is unfinished. `plan` counts what the sinks would change and
    changes nothing. With `full`, incremental steps skip nothing.

    The last step's rows are kept for the result if the flow has no sink or they are under
    32 MB; `keep_rows` decides that instead. `batch_rows` caps the rows that a step gets at once.
    `broker` is the URL of a Redis or RabbitMQ, whose workers then make the requests.
    """
    flow, space = open_flow(flow, workspace, params)
    if broker:
        from windrow.engine.workers.cluster.broker import Broker

        Broker(broker)
    settings = Settings(
        broker=broker,
        run_file=run_nested,
        serial=serial,
        dry=plan,
        full=full,
        keep_rows=keep_rows,
        batch_rows=batch_rows or Settings.batch_rows,
    )
    with notebook.shown(progress) as report:
        if flow.is_job:
            from windrow.api.jobs import run_job

            return require_finished(run_job(flow, params or {}, space, settings, resume, report))
        graph = build_graph(flow, params or {}, space)
        if plan:
            leave_out_unread(graph, shows_rows=False)
            check_graph(graph)
            return require_finished(lifecycle.run_aside(graph, settings, report))
        if flow.has_name or resume:
            return require_finished(lifecycle.run_graph(graph, settings, resume=resume, progress=report))
        return require_finished(_run_unsaved(graph, settings, report))


def _run_unsaved(graph: Graph, settings: Settings, progress: Report) -> Result:
    """A flow with no name waits for no other, not even for its equal."""
    forget_abandoned(graph.variables.workspace)
    given = graph.flow
    graph.flow = given.with_text(given.text)  # another thread may be running the same object
    while True:
        try:
            return lifecycle.run_graph(graph, settings, resume=False, progress=progress)
        except Busy:
            graph.flow.step_aside()
            given.path = graph.flow.path


def preview(
    flow: FlowLike,
    params: Params = None,
    *,
    step: str | None = None,
    rows: int | None = PREVIEW_ROWS,
    inputs: Mapping[str, str | Path] | None = None,
    refresh: bool = False,
    workspace: Folder = None,
) -> Result:
    """The first `rows` rows (None for all) that leave a step, by default the last. Writes to no sink.

    `inputs` puts a file's rows in place of a step's output. Pages come from the workspace's cache
    where it has them; `refresh` empties it first.
    """
    flow, space = open_flow(flow, workspace, params)
    graph = build_graph(flow, params or {}, space)
    leave_out_unread(graph, shows_rows=True)
    cut_down(graph, step, rows, inputs or {})
    check_graph(graph)
    if refresh:
        clear_page_cache(space)
    with notebook.shown(None) as report:
        result = lifecycle.run_aside(graph, Settings(preview_rows=rows or Settings.batch_rows), report)
    del result.steps[LIMIT]
    return require_finished(result)


def last_run(flow: FlowLike, *, workspace: Folder = None) -> Result | None:
    """The result of the flow's latest run, unless that was killed or is still going."""
    return lifecycle.last_result(History(*open_flow(flow, workspace)))


def accept(flow: FlowLike, *, yes: bool = False, workspace: Folder = None) -> list[Delivery]:
    """Publish the rows that the last run held back, or had when it failed or was stopped.

    Without `yes`, raises NeedsApproval instead if that would remove or overwrite anything.
    """
    return accept_waiting(History(*open_flow(flow, workspace)), Settings(run_file=run_nested), yes=yes)


def effect_of_accepting(flow: FlowLike, *, workspace: Folder = None) -> list[Change]:
    """What `accept` would do to each target as it is now. Changes nothing."""
    return changes_waiting(History(*open_flow(flow, workspace)))


def require_finished(result: Result) -> Result:
    if result.status in ("failed", "interrupted"):
        raise RunError(result)
    return result

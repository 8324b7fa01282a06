"""Retrying a run's failed rows, replaying its pages, and repairing the selectors that it doubted."""

import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from windrow.api import notebook
from windrow.api.history import Folder, Located, Named, locate, result_of
from windrow.api.nested import run_nested
from windrow.api.opening import FlowLike, Params, open_flow
from windrow.api.run import require_finished
from windrow.engine.graph.build import Node, build_graph
from windrow.engine.history.folders import Launch
from windrow.engine.history.record import Repair
from windrow.engine.history.result import Result
from windrow.engine.history.states import FINISHED, STATES, Action
from windrow.engine.history.stored_run import StoredRun
from windrow.engine.rerun import reruns
from windrow.engine.runtime.progress import Report
from windrow.engine.runtime.stages.base import Settings
from windrow.errors import FlowError, WindrowError
from windrow.flow.document import Flow
from windrow.flow.workspace import Workspace, open_workspace
from windrow.language import tr
from windrow.tables.operators.differences import Difference, compare


@dataclass
class Replay:
    result: Result  # of the rebuilding, which wrote nothing
    difference: Difference  # from the run's own rows


def retry(
    run: Named, *, broker: str | None = None, workspace: Folder = None, progress: Report = None
) -> Result:
    """Do a flow's latest run again, requesting only what failed. Appending sinks get only the new rows.

    The result covers the whole run. Raises FlowError, and RunError if the retry fails or is stopped.
    """
    found = flow_run(run, workspace)
    if found.info.state == "complete":
        return result_of(found.info.id, workspace=found.workspace.folder)
    return _rerun(found, run, None, "retry", Settings(broker=broker, run_file=run_nested), progress)


def replay(
    run: Named,
    params: Params = None,
    *,
    flow: FlowLike | None = None,
    workspace: Folder = None,
    progress: Report = None,
) -> Replay:
    """Rebuild a run, or an exported one, from its kept pages. Requests nothing and writes nothing.

    `flow` is by default the run's file as it is now, and `params` change those of the run.
    """
    if Path(run).is_file() and zipfile.is_zipfile(run):
        from windrow.engine.rerun.exported_run import unpack

        with tempfile.TemporaryDirectory(prefix="windrow-", ignore_cleanup_errors=True) as folder:
            original = unpack(Path(run), Path(folder))
            space = open_workspace(workspace, Path(run).parent)
            edited = open_flow(flow, space.folder)[0] if flow else original
            return _replay(StoredRun(Path(folder)), edited, params, space, None, progress)
    found = flow_run(run, workspace)
    edited = open_flow(
        flow or _source(found, run), found.workspace.folder, {**found.params(), **(params or {})}
    )[0]
    own = result_of(found.info.id, workspace=found.workspace.folder) if found.info.state in FINISHED else None
    return _replay(found.run, edited, params, found.workspace, own, progress)


def load_replay(
    run: Named, params: Params = None, *, yes: bool = False, workspace: Folder = None, progress: Report = None
) -> Result:
    """Rebuild a run from its kept pages with its file as it is now, and write to the sinks.

    If that would leave a target with fewer rows or overwrite newer ones, the result's problems say so, and
    the rows wait for `accept`. With `yes` they do not.
    """
    found, settings = flow_run(run, workspace), Settings(run_file=run_nested)
    return _rerun(found, run, params, "replay", settings, progress, confirmed=yes)


def why_not_load(run: Named, difference: Difference, *, workspace: Folder = None) -> str | None:
    """The refusal that `load_replay` would meet after this replay, as far as it can be foreseen."""
    found = flow_run(run, workspace)
    flow = open_flow(_source(found, run), found.workspace.folder, found.params())[0]
    graph = build_graph(flow, found.params(), found.workspace)
    try:
        reruns.require_loadable(graph, found.run, difference.changed + difference.removed.height)
    except FlowError as error:
        return " ".join(each.message for each in error.problems)
    return None


def export_run(run: Named, path: str | Path, *, workspace: Folder = None) -> Path:
    """Write a run's flow, log, failed rows and pages to a zip file for `replay`, without credentials."""
    from windrow.engine.rerun.exported_run import pack

    found = flow_run(run, workspace)
    pack(found.run, found.info, found.workspace, Path(path))
    return Path(path)


def repair(run: Named, *, workspace: Folder = None) -> list[Repair]:
    """Put the selectors that a doubting run proposed into its flow's file."""
    found = flow_run(run, workspace)
    if not found.info.repairs:
        raise WindrowError(
            tr(f"Run {found.info.id} proposed no repair.", f"运行 {found.info.id} 没有提出修复建议。")
        )
    graph = build_graph(Flow.load(found.flow), found.params(), found.workspace)
    flows: dict[str, Flow] = {}
    for each in found.info.repairs:
        node = graph.nodes.get(each.step)
        if node and node.place.file not in flows:
            flows[node.place.file] = Flow.load(node.place.file)
        if not (node and _put(each, flows[node.place.file], node)):
            raise WindrowError(
                tr(
                    f'The flow no longer has "{each.old}" in step {each.step}. Nothing was changed.',
                    f"流程的步骤 {each.step} 中已没有“{each.old}”。未做任何改动。",
                )
            )
    for edited in flows.values():
        edited.save()
    return found.info.repairs


def _put(repair: Repair, flow: Flow, node: Node) -> bool:
    lines = Flow.load(flow.path).tree()["steps"].lines
    with flow.edit() as document:
        options = (
            document["steps"][next(index for index, at in lines.items() if at == node.place.line)].get(
                node.name
            )
            or {}
        )
        fields = options["fields"] if isinstance(options.get("fields"), dict) else options
        holder, key = (options, "each") if repair.field is None else (fields, repair.field)
        name = next((name for name in holder if str(name) == key), None)
        if holder.get(name) != repair.old:
            return False
        holder[name] = repair.new
    return True


def flow_run(run: Named, workspace: Folder) -> Located:
    found = locate(run, workspace, finished=True)
    if found.info.kind == "job":
        raise FlowError(
            tr(
                "This is a job's run. Name the run of one of its flows.",
                "这是作业的运行。请指定其中某个流程的运行。",
            )
        )
    if found.info.state == "running":
        raise WindrowError(
            tr(f"Run {found.info.id} is {STATES['running']}.", f"运行 {found.info.id} 仍在进行。")
        )
    return found


def _source(found: Located, run: Named) -> FlowLike:
    """The flow to rerun: its file, unless it was built in Python, when it may have none or differ from it."""
    return run if isinstance(run, Flow) else found.flow


def _rerun(
    found: Located,
    run: Named,
    params: Params,
    action: Action,
    settings: Settings,
    progress: Report,
    *,
    confirmed: bool = False,
) -> Result:
    params = {**found.params(), **(params or {})}
    graph = build_graph(
        open_flow(_source(found, run), found.workspace.folder, params)[0], params, found.workspace
    )
    with notebook.shown(progress) as report:
        return require_finished(
            reruns.rerun(graph, found.run, action, settings, report, Launch(), confirmed=confirmed)
        )


def _replay(
    base: StoredRun, flow: Flow, params: Params, space: Workspace, own: Result | None, progress: Report
) -> Replay:
    record = base.require_record()
    given, original = record.params, flow.with_text(record.source)

    def rebuilt(source: Flow, values: Params) -> Result:
        with notebook.shown(progress) as report:
            return require_finished(reruns.rebuild(build_graph(source, values or {}, space), base, report))

    result = rebuilt(flow, {**given, **(params or {})})
    if own is None or own.kept_bytes is None:
        own = result if original.text == flow.text and not params else rebuilt(original, given)
    return Replay(result, compare(own.frame(), result.frame()))

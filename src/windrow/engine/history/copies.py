"""Runs that came along when a folder was copied. They belong to the folder in which they were made."""

from pathlib import Path

from windrow.engine.graph.build import Graph
from windrow.engine.history.listing import find_run, flow_folders
from windrow.engine.history.record import Record
from windrow.engine.history.stored_run import StoredRun
from windrow.errors import FlowError
from windrow.flow.workspace import Workspace
from windrow.language import tr
from windrow.steps.base import Sink


def is_copy(run: StoredRun, record: Record, workspace: Workspace) -> bool:
    """Whether the run is still where it was last worked on. In a folder that was moved, it is not."""
    if record.home in ("", str(workspace.folder)):
        return False
    original = find_run(flow_folders(Workspace(Path(record.home))), run.id)
    return original is not None and not original.folder.samefile(run.folder)


def shares_targets(graph: Graph) -> bool:
    """Whether the flow may write to something that was not copied with its workspace."""
    places = [each.step.places(each.site) for each in graph.nodes.values() if isinstance(each.step, Sink)]
    return not all(
        found and all(each.is_in(graph.variables.workspace.folder) for each in found) for found in places
    )


def require_own(graph: Graph, run: StoredRun, record: Record) -> None:
    if is_copy(run, record, graph.variables.workspace) and shares_targets(graph):
        raise FlowError(
            tr(
                f"Run {run.id} was copied from {record.home}, and both would write its rows to one place. "
                "Finish it there, or start a new run here.",
                f"运行 {run.id} 复制自 {record.home}，两处会把它的行写到同一个地方。"
                "请在那里完成它，或在此重新运行。",
            )
        )

"""Finding runs in a whole workspace.

There is no index to fall out of step with the folders. A flow's runs are numbered, so the newest of all are
found by merging the flows, and only the summaries that are asked for, and one more for each flow, are read.
"""

import heapq
import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from windrow.engine.history.stored_run import StoredRun, short_id
from windrow.engine.history.summary import RunInfo, read_summary
from windrow.flow.workspace import Workspace

RUNS_FOLDER = "runs"


def flow_folders(workspace: Workspace) -> list[Path]:
    """The folder of each flow or job that has a history."""
    return list((workspace.state / RUNS_FOLDER).glob("*/"))


def run_names(flow_folder: Path) -> list[str]:
    """The names of a flow's run folders, newest first."""
    try:
        with os.scandir(flow_folder) as entries:
            return sorted(
                (each.name for each in entries if each.name[0].isdigit() and each.is_dir()), reverse=True
            )
    except FileNotFoundError:
        return []


def summaries_in(flow_folder: Path) -> Iterator[RunInfo]:
    """A flow's runs, newest first. Each is read when it is asked for."""
    return filter(None, (read_summary(f"{flow_folder}{os.sep}{name}") for name in run_names(flow_folder)))


def newest_first(histories: Iterable[Iterable[RunInfo]]) -> Iterator[RunInfo]:
    """Merge several lists of runs, each of which is in that order."""
    return heapq.merge(*histories, key=start_time, reverse=True)


def start_time(info: RunInfo) -> float:
    return datetime.fromisoformat(info.started).timestamp()


def find_run(flow_folders: Iterable[Path], id: str) -> StoredRun | None:
    ending = f"-{short_id(id)}"
    found = (folder / name for folder in flow_folders for name in run_names(folder) if name.endswith(ending))
    return next(map(StoredRun, found), None)

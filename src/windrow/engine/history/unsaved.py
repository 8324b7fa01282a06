"""The histories of flows that have neither a file nor a name, of which a notebook makes many."""

import shutil
import time
from contextlib import suppress

from windrow.engine.config import read_config
from windrow.engine.history.listing import RUNS_FOLDER
from windrow.flow.document import UNSAVED
from windrow.flow.workspace import Workspace

_KEPT_SECONDS = 7 * 24 * 3600


def forget_abandoned(workspace: Workspace) -> None:
    """Remove those that are not among the latest, and have not been worked on for a week."""
    with suppress(OSError):  # another process may be at it too
        folders = (workspace.state / RUNS_FOLDER).glob(f"{UNSAVED}{'[0-9a-f]' * 12}*/")
        by_age = sorted(((folder.stat().st_mtime, folder) for folder in folders), reverse=True)
        long_ago = time.time() - _KEPT_SECONDS
        for changed, folder in by_age[read_config(workspace).keep_data :]:
            # A run that is still going renews its summary.
            if changed < long_ago and all(run.stat().st_mtime < long_ago for run in folder.iterdir()):
                shutil.rmtree(folder, ignore_errors=True)

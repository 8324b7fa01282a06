"""The note that a new run of a flow was asked for and has not begun.

Python takes a while to start. Without the note, `--resume` after a kill in that time would take the run
before for the one that was meant. So this module must stay quick to import.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from windrow.flow.held_files import delete
from windrow.flow.workspace import Workspace


class AskedRun:
    def __init__(self, flow: Path, workspace: Workspace) -> None:
        name = hashlib.sha256(os.fsencode(flow.resolve())).hexdigest()[:16]
        self.file = workspace.state / f"asked-{name}"

    def note(self) -> None:
        with suppress(OSError):  # a workspace with no state has no earlier run either
            self.file.touch()

    def is_noted(self) -> bool:
        return self.file.exists()

    def clear(self) -> None:
        with suppress(OSError):
            delete(self.file)

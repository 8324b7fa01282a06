"""Asking a run in another process to stop. The request is a file, which the run looks for as it works."""

from pathlib import Path
from typing import Literal

from windrow.flow.workspace import write_atomically

STOP_FILE = "stop"  # in a run's folder
Stop = Literal["paused", "cancelled"]  # the state that the run is to be left in
_CANCEL = "cancel"  # the file's text; an empty file asks for a pause


def request_stop(file: Path, stop: Stop) -> None:
    write_atomically(file, _CANCEL if stop == "cancelled" else "")


def requested_stop(file: Path) -> Stop | None:
    try:
        return "cancelled" if file.read_text("utf-8") == _CANCEL else "paused"
    except FileNotFoundError:
        return None

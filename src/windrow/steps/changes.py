"""The names under which a sink that stores by key tells what it changed."""

import hashlib
from collections.abc import Collection
from pathlib import Path

from windrow.tables.frames import HIDDEN
from windrow.tables.keys import free_name

CHANGES = "changes"  # the output, and the folder of a run that holds a sample of it
OLD = f"{HIDDEN}old:"  # in that sample, before a column's name: its old values
SAMPLE_ROWS = 500  # of each kind of change


def old_name(column: str, columns: Collection[str]) -> str:
    """The column that has another one's old values."""
    return free_name(f"{column}_old", columns)


def change_name(columns: Collection[str]) -> str:
    """The column that says whether a row is new, changed or gone."""
    return free_name("change", columns)


def sample_file(run: Path, sink: str) -> Path:
    return run / CHANGES / f"{hashlib.sha256(sink.encode()).hexdigest()[:16]}.spool"

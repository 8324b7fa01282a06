"""What each batch changes in a table. It is noted before the commit, after which the old values are lost."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import polars as pl

from windrow.flow.held_files import delete
from windrow.flow.workspace import put_in_place
from windrow.tables import frames

Fate = Literal["new", "changed", "gone"]
FATES: tuple[Fate, ...] = ("new", "changed", "gone")
FATE = f"{frames.HIDDEN}fate"


class Journal:
    """A file for each batch, named after its first position. Its rows have a position, and any old values."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "journal"
        self.pending: list[pl.DataFrame] = []
        self._room: dict[Fate, float] = dict.fromkeys(FATES, 0)

    def allow(self, room: Mapping[Fate, int] | None) -> None:
        """Say how many more rows of each fate are wanted. None is all of them."""
        self._room = dict.fromkeys(FATES, math.inf) if room is None else dict(room)

    def wanted(self, fate: Fate, count: int) -> int:
        """How many of so many rows are to be noted."""
        return int(max(0, min(count, self._room[fate])))

    def note(self, fate: Fate, rows: pl.DataFrame) -> None:
        if rows.height:
            self.pending.append(rows.with_columns(pl.lit(fate).alias(FATE)))

    def save(self, start: int) -> None:
        """Files from this position on are of batches that were never committed."""
        for first, path in self._files():
            if first >= start:
                delete(path)
        if not self.pending:
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.folder / "draft"
        with draft.open("wb") as file:
            file.write(frames.to_bytes(frames.concat(self.pending)))
            file.flush()
            os.fsync(file.fileno())
        put_in_place(draft, self.folder / f"{start}.arrows")
        self.pending = []

    def read(self, start: int, end: int) -> list[pl.DataFrame]:
        """The batches that may have rows at these positions."""
        files = [(first, path) for first, path in self._files() if first < end]
        earlier = sum(first <= start for first, _ in files)
        return [frames.from_bytes(path.read_bytes()) for _, path in files[max(earlier - 1, 0) :]]

    def forget(self, settled: int) -> None:
        """Drop the batches that are sure to end by this position."""
        for path in [path for first, path in self._files() if first <= settled][:-1]:
            delete(path)

    def _files(self) -> list[tuple[int, Path]]:
        return sorted((int(path.stem), path) for path in self.folder.glob("*.arrows"))

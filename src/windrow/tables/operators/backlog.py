"""Rows that a streaming step has taken in and not yet passed on."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from windrow.tables.operators.spool import Spool


class Backlog:
    """`rows` lives in memory, and goes to disk only at a checkpoint."""

    def __init__(self, path: Path, saved: list[int] | None) -> None:
        self.path = path
        self._slot, self._size = saved or (0, 0)
        self.rows = self._stored = Spool(self._file(), self._size).collect()

    def take(self, count: int) -> pl.DataFrame:
        taken, self.rows = self.rows[:count], self.rows[count:]
        return taken

    def save(self) -> list[int]:
        if self.rows is not self._stored:
            # Two files take turns, so a kill during this write leaves the last checkpoint's file whole.
            self._slot, self._stored = 1 - self._slot, self.rows
            spool = Spool(self._file())
            if self.rows.height:
                spool.append(self.rows)
            self._size = spool.save()
        return [self._slot, self._size]

    def _file(self) -> Path:
        return self.path.with_suffix(f".{self._slot}.spool")


def skipping(batches: Iterable[pl.DataFrame], count: int) -> Iterator[pl.DataFrame]:
    """All but the first `count` rows, which were passed on before a resume."""
    for rows in batches:
        if count < rows.height:
            yield rows[count:]
        count = max(0, count - rows.height)

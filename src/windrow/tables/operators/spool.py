"""Rows parked on disk, for steps that need the whole table and for results kept with a run."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from windrow.tables import frames
from windrow.tables.progress import pulse

_HEADER = struct.Struct("<QQ")  # bytes and rows of the batch that follows
_BATCH_ROWS = 50_000
_BATCH_BYTES = 32 << 20


class Spool:
    """An append-only file of batches, which a resumed run cuts back to its checkpoint."""

    def __init__(self, path: Path, size: int = 0) -> None:
        """`size` is what `save` returned; anything after it is overwritten."""
        self.path = path
        self.size = self._saved = size
        self.height = 0
        self._survey = frames.Survey()
        for height, data in self._batches():
            self._note(height, frames.from_bytes(data))

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return self._survey.schema

    @schema.setter
    def schema(self, schema: dict[str, pl.DataType]) -> None:
        self._survey.schema = dict(schema)

    def append(self, rows: pl.DataFrame) -> None:
        data = frames.to_bytes(rows)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("r+b" if self.size else "wb") as file:
            file.seek(self.size)
            file.write(_HEADER.pack(len(data), rows.height))
            file.write(data)
        self.size += _HEADER.size + len(data)
        self._note(rows.height, rows)

    def save(self) -> int:
        """Make the rows so far durable, and return the size to reopen the spool with."""
        if self._saved != self.size:
            with self.path.open("r+b") as file:
                os.fsync(file.fileno())
            self._saved = self.size
        return self.size

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """The rows in order, in batches of a useful size that all have `schema`."""
        gathered: list[pl.DataFrame] = []
        rows = size = 0
        for height, data in self._batches():
            gathered.append(frames.conform(frames.from_bytes(data), self.schema))
            rows, size = rows + height, size + len(data)
            if rows >= _BATCH_ROWS or size >= _BATCH_BYTES:
                yield pl.concat(gathered)
                gathered, rows, size = [], 0, 0
        if gathered:
            yield pl.concat(gathered)

    def first_row(self) -> pl.DataFrame:
        """With all the columns that any row has."""
        rows = (frames.from_bytes(data).head(1) for height, data in self._batches() if height)
        return frames.conform(next(rows), self.schema)

    def collect(self) -> pl.DataFrame:
        return pl.concat([pl.DataFrame(schema=self.schema), *self])

    def _note(self, height: int, rows: pl.DataFrame) -> None:
        self.height += height
        self._survey.add(rows)

    def _batches(self) -> Iterator[tuple[int, bytes]]:
        if not self.size:
            return
        with self.path.open("rb") as file:
            while file.tell() < self.size:
                pulse()
                length, height = _HEADER.unpack(file.read(_HEADER.size))
                yield height, file.read(length)

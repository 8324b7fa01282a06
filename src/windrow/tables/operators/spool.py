"""Rows parked on disk, for steps that need the whole table and for results kept with a run."""

import os
import struct
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import polars as pl

from windrow.tables import frames
from windrow.tables.progress import pulse

_HEADER = struct.Struct("<QQ")  # bytes and rows of the batch that follows
_BATCH_ROWS = 50_000
_BATCH_BYTES = 32 << 20
_MOST_KEPT = 8  # a small batch may be a view of a large one, and keep that in memory


class Spool:
    """An append-only file of batches, which a resumed run cuts back to its checkpoint."""

    def __init__(self, path: Path, size: int = 0, *, memory: int = 0) -> None:
        """`size` is what `save` returned; anything after it is overwritten.

        The first batches also stay in memory, up to `memory` bytes, so that they need not be read back.
        """
        self.path = path
        self.size = self._saved = size
        self.height = 0
        self._survey = frames.Survey()
        self._memory = 0 if size else memory
        self._kept: dict[int, pl.DataFrame] = {}  # by their place in the file
        for rows, _ in self._batches():
            self._note(rows.height, rows)

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return self._survey.schema

    @schema.setter
    def schema(self, schema: dict[str, pl.DataType]) -> None:
        self._survey.schema = dict(schema)

    def append(self, rows: pl.DataFrame) -> None:
        start = self.size + _HEADER.size
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("r+b" if self.size else "wb", buffering=0) as file:
            file.seek(start)
            rows.write_ipc_stream(file)
            end = file.tell()
            file.seek(self.size)
            file.write(_HEADER.pack(end - start, rows.height))
        if end <= self._memory and len(self._kept) < _MOST_KEPT:
            self._kept[start] = rows
        self.size = end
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
        return self._joined(self._batches())

    def _joined(self, batches: Iterator[tuple[pl.DataFrame, int]]) -> Iterator[pl.DataFrame]:
        gathered: list[pl.DataFrame] = []
        rows = size = 0
        for batch, length in batches:
            gathered.append(frames.conform(batch, self.schema))
            rows, size = rows + batch.height, size + length
            if rows >= _BATCH_ROWS or size >= _BATCH_BYTES:
                yield pl.concat(gathered)
                gathered, rows, size = [], 0, 0
        if gathered:
            yield pl.concat(gathered)

    def hand_over(self) -> Iterator[pl.DataFrame]:
        """As iterating, but a batch is read while the one before is worked on, and none stays in memory."""
        batches = self._joined(self._batches(forget=True))
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(next, batches, None)
            while (rows := coming.result()) is not None:
                coming = reader.submit(next, batches, None)
                yield rows

    def only(self, names: Collection[str]) -> Iterator[pl.DataFrame]:
        """As iterating, but with just those of these columns that it has, which is far quicker."""
        schema = {name: dtype for name, dtype in self.schema.items() if name in names}
        return (frames.conform(rows, schema) for rows, _ in self._batches(names=schema))

    def first_row(self) -> pl.DataFrame:
        """With all the columns that any row has."""
        rows = (batch.head(1) for batch, _ in self._batches() if batch.height)
        return frames.conform(next(rows), self.schema)

    def collect(self) -> pl.DataFrame:
        return pl.concat([pl.DataFrame(schema=self.schema), *self])

    def _note(self, height: int, rows: pl.DataFrame) -> None:
        self.height += height
        self._survey.add(rows)

    def _batches(
        self, *, forget: bool = False, names: Collection[str] | None = None
    ) -> Iterator[tuple[pl.DataFrame, int]]:
        """Each as it was appended, with its size in the file."""
        if not self.size:
            return
        with self.path.open("rb") as file:
            while file.tell() < self.size:
                pulse()
                length, _ = _HEADER.unpack(file.read(_HEADER.size))
                kept = self._kept.pop(file.tell(), None) if forget else self._kept.get(file.tell())
                if kept is None:
                    yield _read(file.read(length), names), length
                else:
                    file.seek(length, os.SEEK_CUR)
                    yield kept, length


def _read(data: bytes, names: Collection[str] | None) -> pl.DataFrame:
    if names:
        with suppress(pl.exceptions.ColumnNotFoundError):  # a late column is not in every batch
            return pl.read_ipc_stream(data, columns=list(names))
    return frames.from_bytes(data)

"""The rows between two steps. What still waits at a checkpoint goes into the ledger."""

from collections import deque
from dataclasses import dataclass

import polars as pl

from windrow.engine.runtime.checkpoint import QueueState
from windrow.engine.runtime.ledger import Ledger
from windrow.tables import frames

# Above this, waiting batches live on disk alone.
_MEMORY_BYTES = 64 << 20
_JOINED_ROWS = 50_000


@dataclass(slots=True)
class _Batch:
    start: int
    height: int
    rows: pl.DataFrame | None  # None while it is only in the ledger
    size: int = 0
    stored: bool = False


class Queue:
    """Rows are numbered from 0. Those from `head` to `tail` wait; the reader frees them with `release`."""

    def __init__(self, name: str, ledger: Ledger, saved: QueueState | None, capacity: int) -> None:
        self.name, self.ledger, self.capacity = name, ledger, capacity
        self.head: int
        self.tail: int
        self.ended: bool  # the writer has no more
        self.closed: bool  # the reader wants no more
        self.head, self.tail, self.ended, self.closed = saved or QueueState()
        self.committed = self.tail  # a resumed run will get the very same rows up to here
        self.wanted = False  # the reader is reading this queue now
        self._batches = deque(
            _Batch(start, height, None, stored=True) for start, height in ledger.batches(name)
        )
        self._memory = 0

    def __len__(self) -> int:
        return self.tail - self.head

    @property
    def full(self) -> bool:
        return len(self) >= self.capacity or self._memory >= _MEMORY_BYTES

    @property
    def drained(self) -> bool:
        return self.ended and not len(self)

    @property
    def unsaved_bytes(self) -> int:
        return sum(batch.size for batch in self._batches if not batch.stored)

    def put(self, rows: pl.DataFrame) -> None:
        if self.closed or not rows.height:
            return
        batch = _Batch(self.tail, rows.height, rows, int(rows.estimated_size()))
        if self._memory >= _MEMORY_BYTES:
            self._store(batch)
            batch.rows, batch.size = None, 0
        self._batches.append(batch)
        self._memory += batch.size
        self.tail += rows.height

    def peek(self, start: int, stop: int) -> pl.DataFrame:
        """Rows from `start`: at least one, at most up to `stop`, all of one schema."""
        pieces: list[pl.DataFrame] = []
        position = start
        for batch in self._batches:
            if batch.start + batch.height <= position:
                continue
            if position >= stop or (pieces and position - start + batch.height > _JOINED_ROWS):
                break
            if batch.rows is None:
                batch.rows = frames.from_bytes(self.ledger.batch(self.name, batch.start))
            if pieces and batch.rows.schema != pieces[0].schema:
                break
            pieces.append(batch.rows.slice(position - batch.start, stop - position))
            position += pieces[-1].height
        return pieces[0] if len(pieces) == 1 else pl.concat(pieces, rechunk=True)

    def between(self, start: int, stop: int) -> pl.DataFrame:
        """All rows from `start` up to `stop` as one frame, even if their schemas differ."""
        pieces = []
        while start < stop:
            pieces.append(self.peek(start, stop))
            start += pieces[-1].height
        return frames.concat(pieces)

    def schema(self) -> dict[str, pl.DataType]:
        """The columns of all the rows that wait."""
        return frames.Survey(
            frames.from_bytes(self.ledger.batch(self.name, batch.start)) if batch.rows is None else batch.rows
            for batch in self._batches
        ).schema

    def release(self, stop: int) -> None:
        self.head = stop
        stored = False
        while self._batches and self._batches[0].start + self._batches[0].height <= stop:
            batch = self._batches.popleft()
            self._memory -= batch.size
            stored |= batch.stored
        if stored:
            self.ledger.drop_batches(self.name, self._batches[0].start if self._batches else stop)

    def close(self) -> None:
        self.closed = True
        self.release(self.tail)

    def save(self) -> QueueState:
        """Put the waiting batches into the ledger, and return the rest of the state."""
        for batch in self._batches:
            if not batch.stored:
                self._store(batch)
        self.committed = self.tail
        return QueueState(self.head, self.tail, self.ended, self.closed)

    def _store(self, batch: _Batch) -> None:
        assert batch.rows is not None
        self.ledger.put_batch(self.name, batch.start, batch.height, frames.to_bytes(batch.rows))
        batch.stored = True

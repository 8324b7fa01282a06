"""Sorting and partitioning of tables larger than memory. Rows stay Polars frames, so every type survives."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

import polars as pl

from windrow.flow.held_files import delete
from windrow.tables import frames
from windrow.tables.frames import HIDDEN, col
from windrow.tables.operators.spool import Spool

PLACE = f"{HIDDEN}place"  # a row's position in its table, from 0
KEY = f"{HIDDEN}key"
_PIECE = f"{HIDDEN}piece"

MEMORY = 32 << 20  # bytes of rows handled at once; an operation holds a few copies of them
BATCH_ROWS = 50_000
_PIECES_PER_RUN = 128


def size_of(rows: pl.DataFrame) -> int:
    # Polars leaves out the 16 bytes that each text cell takes besides its letters.
    return int(rows.estimated_size()) + 16 * rows.height * rows.width


def placed(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    start = 0
    for rows in batches:
        yield rows.with_columns(pl.int_range(start, start + rows.height).alias(PLACE))
        start += rows.height


def gathered(batches: Iterable[pl.DataFrame], size: int) -> Iterator[pl.DataFrame]:
    """Batches of one schema, joined into frames of at least `size` bytes."""
    held: list[pl.DataFrame] = []
    total = 0
    for rows in filter(len, batches):
        held.append(rows)
        total += size_of(rows)
        if total >= size:
            yield pl.concat(held)
            held, total = [], 0
    if held:
        yield pl.concat(held)


def rereadable(table: Spool) -> Iterable[pl.DataFrame]:
    """The batches, for reading several times: from memory if they fit."""
    return list(table) if table.size <= 3 * MEMORY else table


def parts_for(table: Spool) -> int:
    return table.size // MEMORY + 1


class Workbench:
    """A folder of temporary files. Get one from `workbench`."""

    def __init__(self, folder: Path) -> None:
        self._paths = (folder / str(number) for number in count())

    def spool(self, batches: Iterable[pl.DataFrame] = ()) -> Spool:
        spool = Spool(next(self._paths))
        for rows in batches:
            spool.append(rows)
        return spool

    def partition(self, batches: Iterable[pl.DataFrame], parts: int, hashed: pl.Expr) -> list[Spool]:
        """Deal the rows out so that equal values of `hashed` meet. Each part keeps their order."""
        spools = [self.spool() for _ in range(parts)]
        for rows in gathered(batches, MEMORY // 2):
            dealt = rows.with_columns((hashed % parts).alias(_PIECE))
            for (part,), some in dealt.partition_by(_PIECE, as_dict=True, include_key=False).items():
                spools[part].append(some)
        return spools

    def by_key(self, batches: Iterable[pl.DataFrame], key: Sequence[str] = (KEY,)) -> Iterator[pl.DataFrame]:
        """The rows as frames that fit in memory, each with all the rows of its values of `key`, in order."""
        pieces = gathered(batches, 2 * MEMORY)
        first = next(pieces, None)
        if first is None or size_of(first) < 2 * MEMORY:
            yield from () if first is None else [first]
            return
        whole = self.spool([first])
        del first
        for rows in pieces:
            whole.append(rows)
        parts = parts_for(whole)
        for part in [whole] if parts == 1 else self.partition(whole, parts, pl.struct(key).hash()):
            if part.height:
                yield part.collect()
                delete(part.path)

    def ordered(
        self, batches: Iterable[pl.DataFrame], by: Sequence[str], descending: Sequence[bool] | bool = False
    ) -> Iterator[pl.DataFrame]:
        """Sort by columns that together tell all rows apart. Nulls come last."""
        order = pl.arg_sort_by(map(col, by), descending=descending, nulls_last=True)
        runs = (rows[rows.select(order).to_series()] for rows in gathered(batches, MEMORY))
        first = next(runs, None)
        if first is None:
            return
        if size_of(first) < MEMORY:
            yield from chain(first.iter_slices(BATCH_ROWS), runs)
            return
        path = next(self._paths)
        with path.open("w+b") as file:
            heads = _write_run(file, first, by)
            del first
            heads = pl.concat([heads, *(_write_run(file, run, by) for run in runs)])
            yield from _merge(file, heads[heads.select(order).to_series()][_PIECE].to_list(), order)
        delete(path)


@contextmanager
def workbench(scratch: Path) -> Iterator[Workbench]:
    parent = scratch / "work"
    shutil.rmtree(parent, ignore_errors=True)  # what a killed run left
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as folder:
        yield Workbench(Path(folder))


def _write_run(file: BinaryIO, run: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """Store sorted rows in small pieces. Returns each piece's first key, and its offset and length."""
    step = run.height // _PIECES_PER_RUN + 1
    spans = [[file.tell(), file.write(frames.to_bytes(piece))] for piece in run.iter_slices(step)]
    return _detached(run.select(map(col, by)).gather_every(step)).with_columns(pl.Series(_PIECE, spans))


def _merge(file: BinaryIO, spans: list[list[int]], order: pl.Expr) -> Iterator[pl.DataFrame]:
    """Read pieces in the order of their first rows: nothing unread precedes the latest piece's first row.

    What follows that row waits for the next round, and is at most one piece of each run.
    """
    held: list[pl.DataFrame] = []
    fresh = 0
    for number, (offset, length) in enumerate(spans, 1):
        file.seek(offset)
        held.append(frames.from_bytes(file.read(length)))
        fresh += length
        if fresh < MEMORY // 2 and number < len(spans):
            continue
        rows = pl.concat(held)
        places = rows.select(order).to_series()
        ready = rows.height if number == len(spans) else places.index_of(rows.height - held[-1].height) or 0
        held, fresh = [_detached(rows[places[ready:]])], 0
        yield from rows[places[:ready]].iter_slices(BATCH_ROWS)


def _detached(rows: pl.DataFrame) -> pl.DataFrame:
    """A true copy. A few rows taken from a frame keep all of its text in memory."""
    return frames.from_bytes(frames.to_bytes(rows))

"""A source whose options read the row: it is run once for each row, whose columns its rows keep."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

import polars as pl

from windrow.errors import WindrowError
from windrow.flow.processes import cores
from windrow.flow.template import Template
from windrow.steps.base import Source, Stateful
from windrow.steps.options import Columns
from windrow.steps.runtime import Chunk, Context, Operator, Outcome, Site
from windrow.tables import frames
from windrow.tables.files.reading import align
from windrow.tables.operators.backlog import Backlog

_BATCH_ROWS = 20_000
_BATCH_CHUNKS = 500
_BATCH_SECONDS = 1  # or slow sources would put off checkpoints and the steps below
_ROWS_AHEAD = 2 * cores()


class PerRow(Stateful):
    source: Source

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        made = self.source.makes([], site)
        return inputs[0].plus(*made.names, open=made.open)

    def repeatable(self) -> bool:
        return False  # what a row names is fingerprinted only as it is read

    def may_change_column(self, name: str) -> bool:
        return self.source.may_change_column(name)

    def remembers_across(self, column: str) -> bool:
        return False

    def is_self_contained(self) -> bool:
        return self.source.is_self_contained()

    def traces_files(self) -> bool:
        return self.source.traces_files()

    def trusted_sites(self) -> list[str]:
        return self.source.trusted_sites()

    def start(self, context: Context) -> Operator:
        return _Reader(self, context)

    def source_for(self, row: Mapping[str, Any]) -> Source:
        """The source with the row's cells in its options."""
        return self.source.model_copy(update={name: _bound(value, row) for name, value in self.source})


def _bound(value: Any, row: Mapping[str, Any]) -> Any:
    if isinstance(value, list):
        return [_bound(item, row) for item in value]
    return value.bound(row) if isinstance(value, Template) else value


class _Reader(Operator):
    def __init__(self, step: PerRow, context: Context) -> None:
        saved = context.saved or {"held": None, "cursor": None}
        self.step, self.context = step, context
        self.read_columns = step.reads(0)
        self.held = Backlog(context.scratch / "held", saved["held"])
        self.cursor = saved["cursor"]
        self.known: list[str] = list(saved.get("known", ()))  # columns, as they were first spelled
        self.is_answered = saved.get("answered", False)  # the first held row has given rows, or failed
        self.prepared = 0  # the last row whose source was told to prepare
        self.chunks: Iterator[Chunk] | None = None

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        self.held.rows = rows
        return Outcome(absorbed=rows.height)

    def pull(self) -> Outcome | None:
        if not self.held.rows.height:
            return None
        made: list[pl.DataFrame] = []
        failed: list[pl.DataFrame] = []
        rows, end = 0, time.monotonic() + _BATCH_SECONDS
        while self.held.rows.height and rows < _BATCH_ROWS and len(made) < _BATCH_CHUNKS:
            if made and time.monotonic() > end:
                break
            parent = self.held.rows[:1]
            try:
                chunk = self._next_chunk(parent)
            except WindrowError as error:
                failed.append(parent.with_columns(pl.lit(str(error)).alias(frames.CAUSE)))
                chunk, self.is_answered = None, True
            if chunk is None:
                if self.step.source.keeps_empty_rows() and not self.is_answered:
                    made.append(parent)
                self.held.take(1)
                self.chunks, self.cursor, self.is_answered = None, None, False
                continue
            self.is_answered |= bool(chunk.rows.height)
            self.cursor = chunk.cursor
            rows += chunk.rows.height
            read = chunk.rows.rename(align(chunk.rows.columns, self.known))
            if self.step.source.keeps_empty_rows():  # or a column would mix the rows' values and the source's
                read = read.rename(_apart(frames.visible(read.columns), parent.columns))
            made.append(_with_parent(parent, read))
            if chunk.failed is not None:
                failed.append(_with_parent(parent, chunk.failed))
        return Outcome(frames.concat(made), frames.concat(failed))

    def save(self) -> Any:
        place = {"held": self.held.save(), "cursor": self.cursor, "answered": self.is_answered}
        return place | {"known": list(self.known)}

    def _next_chunk(self, parent: pl.DataFrame) -> Chunk | None:
        if self.chunks is None:
            row = parent.row(0, named=True)
            self._prepare_next()
            cells, number = self._cells(row), row[frames.ROW]
            if self.step.source.keeps_empty_rows() and not all(cells.values()):
                return None
            self.context.note_input(number, cells)
            context = replace(
                self.context, seed=self.context.seed + number, scratch=self.context.scratch / str(number)
            )
            self.chunks = self.step.source_for(cells).read(context, self.cursor)
        return next(self.chunks, None)

    def _cells(self, row: dict[str, Any]) -> dict[str, str]:
        return {name: "" if row[name] is None else str(row[name]) for name in self.read_columns}

    def _prepare_next(self) -> None:
        if type(self.step.source).prepare is not Source.prepare:
            for row in self.held.rows[:_ROWS_AHEAD].iter_rows(named=True):
                if row[frames.ROW] > self.prepared:
                    self.prepared = row[frames.ROW]
                    with suppress(WindrowError, OSError):  # it fails its row when its turn comes
                        self.step.source_for(self._cells(row)).prepare(self.context)


def _apart(names: list[str], taken: list[str]) -> dict[str, str]:
    def free(name: str) -> str:
        return next(new for number in count(2) if (new := f"{name}_{number}") not in (*names, *taken))

    return {name: free(name) for name in names if name in taken}


def _with_parent(parent: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    return parent[pl.zeros(rows.height, pl.UInt32, eager=True)].with_columns(rows.get_columns())

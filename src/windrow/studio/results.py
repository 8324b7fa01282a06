"""A run's rows, for browsing: copied once into Parquet, from which any stretch is read at once."""

import shutil
import tempfile
import threading
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from windrow.api.run import run
from windrow.engine.history.stored_run import ROWS_FILE, StoredRun
from windrow.errors import WindrowError
from windrow.flow.document import Flow
from windrow.flow.escaping import literal
from windrow.studio import cells
from windrow.studio.models import Cell, Model
from windrow.tables import frames
from windrow.tables.operators.spool import Spool

_KEPT_TABLES = 6
_GROUP_ROWS = 5000
_PROFILED_ROWS = 1000
_FIRST_BYTES = 2_000_000


class Window(Model):
    columns: list[cells.Column]
    height: int  # of the whole table
    values: list[list[Cell]]  # by column, of the rows that were asked for


class BrowsedTable:
    """Rows copied into Parquet files, one for each batch."""

    def __init__(self, folder: Path, batches: Iterable[pl.DataFrame]) -> None:
        self.folder = folder
        self.starts = [0]
        self.columns: list[cells.Column] = []
        for rows in (rows for rows in batches if rows.height):
            rows.write_parquet(
                self._part(len(self.starts) - 1), compression="lz4", row_group_size=_GROUP_ROWS
            )
            self.starts.append(self.starts[-1] + rows.height)
            self.columns = self.columns or _columns(rows)

    @property
    def height(self) -> int:
        return self.starts[-1]

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return (rows.drop(frames.page_columns(rows.columns)) for rows in self.traced())

    def traced(self) -> Iterator[pl.DataFrame]:
        """With the hidden columns that refer to each row's pages."""
        return (pl.read_parquet(self._part(number), glob=False) for number in range(len(self.starts) - 1))

    def traced_row(self, number: int) -> dict[str, Any]:
        """Its cells as text, and its pages. Empty past the end."""
        rows = self._stretch(number, 1)
        pages = rows.select(frames.page_columns(rows.columns))
        return {
            name: value
            for each in (cells.as_texts(rows), pages)
            for row in each.to_dicts()
            for name, value in row.items()
        }

    def rows(self, start: int, count: int) -> pl.DataFrame:
        """A stretch of the rows, with every value as text."""
        return cells.as_texts(self._stretch(start, count))

    def _stretch(self, start: int, count: int) -> pl.DataFrame:
        pieces, stop = [], min(start + count, self.height)
        while start < stop:
            number = bisect_right(self.starts, start) - 1
            part = pl.scan_parquet(self._part(number), glob=False)
            pieces.append(part.slice(start - self.starts[number], stop - start).collect())
            start += pieces[-1].height
        return frames.concat(pieces)

    def window(self, start: int, count: int) -> Window:
        return Window(
            columns=self.columns, height=self.height, values=cells.shortened(self.rows(start, count))
        )

    def _part(self, number: int) -> Path:
        return self.folder / f"{number:06}.parquet"


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._tables: OrderedDict[Any, BrowsedTable] = OrderedDict()
        self._lock = threading.RLock()

    def table(
        self, key: Any, read: Callable[[], Iterable[pl.DataFrame]], search: str, sql: str
    ) -> BrowsedTable:
        """The rows that `read` gives; of those, what a query gives; of those, the ones that hold a text."""
        with self._lock:
            table = self._cached(key, read)
            if sql.strip():
                table = self._cached((key, sql), lambda: _queried(table, sql))
            if search:
                table = self._cached(
                    (key, sql, search), lambda: (_holding(rows, search) for rows in table.traced())
                )
            return table

    def _cached(self, key: Any, read: Callable[[], Iterable[pl.DataFrame]]) -> BrowsedTable:
        if key not in self._tables:
            self._tables[key] = BrowsedTable(Path(tempfile.mkdtemp(dir=self.folder)), read())
            if len(self._tables) > _KEPT_TABLES:
                shutil.rmtree(self._tables.popitem(last=False)[1].folder, ignore_errors=True)
        self._tables.move_to_end(key)
        return self._tables[key]


def first_rows(run: StoredRun) -> Window:
    """The first rows of a run that is still going, as of its last checkpoint."""
    size = run.checkpoint().result_rows().size
    rows = Spool(run.folder / ROWS_FILE, min(size, _FIRST_BYTES)).collect().head(_PROFILED_ROWS)
    return Window(columns=_columns(rows), height=rows.height, values=cells.shortened(cells.as_texts(rows)))


def _columns(rows: pl.DataFrame) -> list[cells.Column]:
    texts, schema = cells.as_texts(rows.head(_PROFILED_ROWS)), rows.schema
    named = zip(texts.columns, cells.shortened(texts), strict=True)
    return [cells.describe(name, schema[name], values) for name, values in named]


def _queried(table: BrowsedTable, sql: str) -> Iterator[pl.DataFrame]:
    flow = Flow.build([{"read_file": "*.parquet"}, {"sql": literal(sql)}], folder=table.folder)
    result = run(flow, workspace=table.folder)
    for failure in result.failures(1):
        raise WindrowError(failure.cause)
    yield from result.batches()


def _holding(rows: pl.DataFrame, text: str) -> pl.DataFrame:
    found = pl.any_horizontal(pl.all().str.contains(f"(?i){pl.escape_regex(text)}"))
    return rows.filter(cells.as_texts(rows).select(found).to_series())

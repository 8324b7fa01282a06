"""Reads a sheet: a grid of cells from a workbook, a web page or a document. Each column gets one type."""

import fnmatch
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from windrow.errors import WindrowError, did_you_mean
from windrow.flow.grid import Grid, Merge, filled_down
from windrow.language import tr
from windrow.tables.files import cell_types, layout
from windrow.tables.files.table import BATCH_ROWS, EMPTY_ROWS, NUMBER, Batch, Reading, Table

_CHUNK_CELLS = 200_000


class Sheet(Table):
    """Finds the table among the cells that a subclass gives."""

    sheet: str

    def __init__(self, path: Path, reading: Reading, name: str, visible: bool = True) -> None:
        super().__init__(path, reading)
        self.sheet, self.visible = name, visible

    def cells(self) -> Iterator[list[Any]]:
        """All rows from the first on, equally long. An empty cell is None."""
        raise NotImplementedError

    def merges(self) -> Sequence[Merge]:
        raise NotImplementedError

    def release(self) -> None:
        """The cells are no longer needed."""

    def is_empty(self) -> bool:
        return all(map(_is_blank, self.cells()))

    def columns(self) -> tuple[list[str], bool]:
        header = self._header()
        return [name for name in header.names if name not in header.unnamed], bool(header.unnamed)

    def batches(self, position: Any) -> Iterator[Batch]:
        rows = self._read()
        self.release()
        for start in range(position or 0, max(1, rows.height), BATCH_ROWS):
            yield Batch(rows.slice(start, BATCH_ROWS), start + BATCH_ROWS)

    def _header(self) -> layout.Header:
        blank = next((index for index, row in enumerate(self.cells()) if not _is_blank(row)), 0)
        above = max(self.reading.header or [blank])
        grid = [list(map(cell_types.text, row)) for row in islice(self.cells(), above + layout.SAMPLE_ROWS)]
        header = layout.find_header(grid, self.merges(), self.reading.header)
        if self.reading.header and 0 < len(grid) < header.end:
            raise WindrowError(layout.no_such_header(f"{self.path} [{self.sheet}]", header.end))
        return header

    def _read(self) -> pl.DataFrame:
        header = self._header()
        header.report(self.reading)
        rows = filled_down(self._used(header.end), self.merges())
        pieces: list[list[pl.Series]] = [[] for _ in header.names]
        numbers: list[int] = []
        size = max(layout.SAMPLE_ROWS, self.reading.footer or 0, _CHUNK_CELLS // max(1, len(pieces)))
        chunk = list(islice(rows, size))
        while chunk:
            following = list(islice(rows, size))
            if len(following) < size:
                # Notes go before types are settled, or they would turn a column of numbers into text.
                chunk, following = chunk + following, []
                tail = chunk[-max(layout.SAMPLE_ROWS, self.reading.footer or 0) :]
                texts = [list(map(cell_types.text, row)) for _, row in tail]
                chunk = chunk[: len(chunk) - layout.count_notes(texts, header, self.reading)]
            numbers += (index + 1 for index, _ in chunk)
            for found, cells in zip(pieces, zip(*(row for _, row in chunk), strict=True), strict=False):
                found.append(cell_types.series(cells))
            chunk = following
        columns = (
            cell_types.joined(found).alias(name) for name, found in zip(header.names, pieces, strict=True)
        )
        kept = (each for each in columns if each.name not in header.unnamed or each.count())
        return pl.DataFrame([*kept, pl.Series(NUMBER, numbers, pl.Int64)])

    def _used(self, first: int) -> Iterator[tuple[int, list[Any]]]:
        for index, row in enumerate(islice(self.cells(), first, None), first):
            if _is_blank(row):
                self.reading.tally(EMPTY_ROWS, 1)
            else:
                yield index, row


class GridSheet(Sheet):
    """A sheet whose cells are at hand. They may be text, numbers, dates or booleans."""

    def __init__(
        self, path: Path, reading: Reading, name: str, grid: Grid[Any], visible: bool = True
    ) -> None:
        super().__init__(path, reading, name, visible)
        self.grid = grid

    def cells(self) -> Iterator[list[Any]]:
        width = max(map(len, self.grid.rows), default=0)
        return (row + [None] * (width - len(row)) for row in self.grid.rows)

    def merges(self) -> Sequence[Merge]:
        return self.grid.merges


def chosen(path: Path, reading: Reading, sheets: Sequence[Sheet]) -> list[Table]:
    """The sheets that the option `sheet` names; by default the first that is visible and has cells."""
    if reading.sheets is None:
        used = (sheet for sheet in sheets if sheet.visible and not sheet.is_empty())
        first = list(islice(used, 1))
        if other := next(used, None):
            reading.warn(
                tr(
                    f'{path.name}: only the sheet "{first[0].sheet}" was read, not "{other.sheet}". '
                    'Name sheets with "sheet"; "*" reads them all.',
                    f"{path.name}：只读取了工作表“{first[0].sheet}”，未读取“{other.sheet}”。"
                    "可用“sheet”指定工作表，“*”表示全部。",
                )
            )
        return [*first]
    named: list[Table] = []
    for wanted in reading.sheets:
        pattern = wanted.strip().casefold()
        found = [each for each in sheets if each.sheet.strip().casefold() == pattern] or [
            each for each in sheets if each.visible and fnmatch.fnmatchcase(each.sheet.casefold(), pattern)
        ]
        if not found:
            missing = tr(f'{path} has no sheet "{wanted}".', f"{path} 中没有工作表“{wanted}”。")
            raise WindrowError(missing + did_you_mean(wanted, [each.sheet for each in sheets]))
        named += found
    return list(dict.fromkeys(named))


def _is_blank(row: list[Any]) -> bool:
    for cell in row:  # noqa: SIM110  A loop is the quickest, and this runs for every row.
        if cell is not None and (type(cell) is not str or cell.strip()):
            return False
    return True

"""Reads xlsx, xls, xlsb and ods. Each column of a sheet gets one type, from all its cells."""

import fnmatch
import io
import threading
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from functools import cached_property, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from windrow.errors import WindrowError, did_you_mean
from windrow.language import tr
from windrow.tables.files import layout, paths
from windrow.tables.files.table import (
    BATCH_ROWS,
    EMPTY_ROWS,
    NUMBER,
    SMALL_WORKBOOK_BYTES,
    Batch,
    Reading,
    Table,
)

_CHUNK_CELLS = 200_000
_KEPT_CELLS = 1_000_000
_Cells = tuple[CalamineSheet, list[layout.Merge]]
_TYPES: dict[type, Any] = {
    str: pl.String,
    float: pl.Float64,
    bool: pl.Boolean,
    date: pl.Date,
    datetime: pl.Datetime("us"),
    time: pl.Time,
    timedelta: pl.Duration("us"),
}


class _Book:
    def __init__(self, data: bytes) -> None:
        # From memory, because calamine trusts a path's extension, and many an .xls is an xlsx.
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        self.sheets = self._book.sheets_metadata
        self._lock = threading.Lock()
        self._kept: dict[str, _Cells] = {}
        self._room = _KEPT_CELLS

    def load(self, name: str) -> _Cells:
        with self._lock:
            if name in self._kept:
                return self._kept[name]
            try:
                cells = self._book.get_sheet_by_name(name, load_merged_cells=True)
                loaded = cells, cells.merged_cell_ranges
            except MergedCellsNotSupported:
                loaded = self._book.get_sheet_by_name(name, load_merged_cells=False), []
            self._room -= loaded[0].height * loaded[0].width
            if self._room >= 0:
                self._kept[name] = loaded
            return loaded


# Checking a flow reads a small workbook just before its run does.
_last_small_book = lru_cache(maxsize=1)(_Book)


def sheets(path: Path, reading: Reading) -> list[Table]:
    """The chosen sheets; by default the first that is visible and has cells."""
    data = path.read_bytes()
    try:
        book = _last_small_book(data) if len(data) <= SMALL_WORKBOOK_BYTES else _Book(data)
    except CalamineError as error:
        raise _damaged(path, error) from error
    listed = [sheet for sheet in book.sheets if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in listed]
    visible = [sheet.name for sheet in listed if sheet.visible == SheetVisibleEnum.Visible]
    if reading.sheets is None:
        tables = (SheetTable(path, reading, book, name) for name in visible)
        used = (table for table in tables if table.cells.start is not None)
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
    chosen: list[str] = []
    for wanted in reading.sheets:
        pattern = wanted.strip().casefold()
        found = [name for name in names if name.strip().casefold() == pattern]
        found = found or [name for name in visible if fnmatch.fnmatchcase(name.casefold(), pattern)]
        if not found:
            missing = tr(f'{path} has no sheet "{wanted}".', f"{path} 中没有工作表“{wanted}”。")
            raise WindrowError(missing + did_you_mean(wanted, names))
        chosen += found
    return [SheetTable(path, reading, book, name) for name in dict.fromkeys(chosen)]


class SheetTable(Table):
    sheet: str

    def __init__(self, path: Path, reading: Reading, book: _Book, sheet: str) -> None:
        super().__init__(path, reading)
        self.book, self.sheet = book, sheet
        self.merges: list[layout.Merge] = []

    @cached_property
    def cells(self) -> CalamineSheet:
        try:
            cells, merged = self.book.load(self.sheet)
        except CalamineError as error:
            raise _damaged(self.path, error) from error
        shift = (cells.start or (0, 0))[1]  # rows come from the first used column on
        self.merges = [
            ((top, left - shift), (bottom, right - shift))
            for (top, left), (bottom, right) in merged
            if shift <= left < shift + cells.width
        ]
        return cells

    def columns(self) -> tuple[list[str], bool]:
        header = self._header()
        return [name for name in header.names if name not in header.unnamed], bool(header.unnamed)

    def batches(self, position: Any) -> Iterator[Batch]:
        rows = self._read()
        del self.cells
        for start in range(position or 0, max(1, rows.height), BATCH_ROWS):
            yield Batch(rows.slice(start, BATCH_ROWS), start + BATCH_ROWS)

    def _rows(self) -> Iterator[list[Any]]:
        if self.cells.start is None:
            return iter(())
        return self.cells.iter_rows(preserve_errors=True, empty_as_none=True)

    def _header(self) -> layout.Header:
        above = max(self.reading.header or [(self.cells.start or (0, 0))[0]])
        grid = [list(map(_text, row)) for row in islice(self._rows(), above + layout.SAMPLE_ROWS)]
        header = layout.find_header(grid, self.merges, self.reading.header)
        if self.reading.header and 0 < len(grid) < header.end:
            raise WindrowError(layout.no_such_header(f"{self.path} [{self.sheet}]", header.end))
        return header

    def _read(self) -> pl.DataFrame:
        header = self._header()
        header.report(self.reading)
        rows = self._data(header.end)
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
                notes = layout.count_notes([list(map(_text, row)) for _, row in tail], header, self.reading)
                chunk = chunk[: len(chunk) - notes]
            numbers += (number for number, _ in chunk)
            for found, cells in zip(pieces, zip(*(row for _, row in chunk), strict=True), strict=False):
                found.append(_series(cells))
            chunk = following
        columns = (_joined(found).alias(name) for name, found in zip(header.names, pieces, strict=True))
        kept = (each for each in columns if each.name not in header.unnamed or each.count())
        return pl.DataFrame([*kept, pl.Series(NUMBER, numbers, pl.Int64)])

    def _data(self, first: int) -> Iterator[tuple[int, list[Any]]]:
        """Rows that are not empty, by their numbers. A cell merged over several rows is in each of them."""
        rows = islice(self._rows(), first, None)
        spans: dict[int, list[tuple[int, int]]] = {}
        for (top, left), (bottom, _) in self.merges:
            if top < bottom:
                spans.setdefault(top, []).append((left, bottom))
        carried: list[tuple[int, int, Any]] = []
        for index, row in enumerate(rows, first):
            if all(map(_is_blank, row)):
                self.reading.tally(EMPTY_ROWS, 1)
                continue
            if carried or index in spans:
                carried = [span for span in carried if span[1] >= index]
                for column, _, value in carried:
                    row[column] = value
                carried += [(column, bottom, row[column]) for column, bottom in spans.get(index, ())]
            yield index + 1, row


def _is_blank(cell: Any) -> bool:
    return cell is None or (type(cell) is str and not cell.strip())


def _text(cell: Any) -> str | None:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e21 else f"{cell:.15g}"
    return None if cell is None else str(cell)


def _series(cells: Sequence[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {date, datetime}:
        cells, kinds = [datetime.combine(c, time()) if type(c) is date else c for c in cells], {datetime}
    if kinds <= {int, float}:
        return pl.Series(cells, dtype=pl.Float64 if kinds else pl.Null, strict=False)
    if len(kinds) == 1 and (dtype := _TYPES.get(kinds.pop())):
        return pl.Series(cells, dtype=dtype)
    return pl.Series(list(map(_text, cells)), dtype=pl.String)


def _joined(pieces: list[pl.Series]) -> pl.Series:
    """One column from its chunks. Cells of different kinds make it text."""
    types = {piece.dtype for piece in pieces} - {pl.Null()}
    if types == {pl.Date(), pl.Datetime("us")}:
        types = {pl.Datetime("us")}
    if len(types) != 1:
        texts = (p if p.dtype == pl.String else pl.Series(map(_text, p), dtype=pl.String) for p in pieces)
        return pl.concat(chain([pl.Series(dtype=pl.String)], texts))
    (dtype,) = types
    column = pl.concat([piece.cast(dtype) for piece in pieces])
    if dtype == pl.Float64 and ((column == column.floor()) & (column.abs() <= 2**53)).all():
        return column.cast(pl.Int64)
    return column


def _damaged(path: Path, error: Exception) -> WindrowError:
    if "Cell limit" in str(error):
        cause = tr(
            "a sheet spans over 100 million cells. In Excel, Ctrl+End finds a stray cell far from the table.",
            "某张工作表的范围超过 1 亿个单元格。可在 Excel 中按 Ctrl+End 找到远离表格的多余单元格。",
        )
        return paths.unreadable(path, cause)
    return paths.unreadable(
        path,
        tr(
            f"the workbook is damaged or has a password ({error}). Save it again from Excel, without one.",
            f"工作簿已损坏或设有密码（{error}）。请在 Excel 中去掉密码后重新保存。",
        ),
    )

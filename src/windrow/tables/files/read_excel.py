"""Reads workbooks: xlsx, xlsb, xls and ods, by what they hold and under any name."""

import io
import threading
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from windrow.errors import WindrowError
from windrow.flow.grid import Merge, check_size, within_columns
from windrow.language import tr
from windrow.tables.files import archives, content, decoding, paths, read_xls, xlsb_parts, xml_workbooks
from windrow.tables.files.cell_types import Amendments
from windrow.tables.files.sheets import Sheet, chosen
from windrow.tables.files.table import SMALL_WORKBOOK_BYTES, Reading, Table
from windrow.tables.files.xlsx_parts import Package

_KEPT_CELLS = 1_000_000


class _Loaded(NamedTuple):
    cells: CalamineSheet
    rows: list[int] | None  # in a sheet that was closed up, where its rows belong
    columns: Sequence[int]  # those that `cells` holds
    amendments: Amendments


class _Book:
    def __init__(self, data: bytes) -> None:
        self._package = None if data.startswith(content.OLE) else _package(data)
        try:
            self._book = _opened(data)
        except CalamineError:
            if not self._package:
                raise
            # calamine refuses zips with slips that Excel forgives, such as two times for one file.
            self._book = _opened(self._package.repacked({}))
        self.sheets = self._book.sheets_metadata
        self._lock = threading.Lock()
        self._kept: dict[str, _Loaded] = {}
        self._room = _KEPT_CELLS

    def load(self, name: str) -> _Loaded:
        with self._lock:
            if name in self._kept:
                return self._kept[name]
            loaded = self._load(name)
            self._room -= loaded.cells.height * loaded.cells.width
            if self._room >= 0:
                self._kept[name] = loaded
            return loaded

    def _load(self, name: str) -> _Loaded:
        book, package, places, amendments = self._book, self._package, None, Amendments()
        if package and name in package.parts:
            amendments = package.amendments(name)
            if places := package.sparse_places(name):
                check_size(len(places[1]), len(places[0]) * len(places[1]))
                book = _opened(package.closed_up(name, *places))
        cells = book.get_sheet_by_name(name, load_merged_cells=True)
        first = (cells.start or (0, 0))[1]  # rows come from the first used column on
        if places:
            return _Loaded(cells, places[0], places[1][first : first + cells.width], amendments)
        return _Loaded(cells, None, range(first, first + cells.width), amendments)


def _package(data: bytes) -> Package:
    package = Package(data)
    return xlsb_parts.BinaryPackage(data) if package.has(xlsb_parts.WORKBOOK) else package


def _opened(data: bytes) -> CalamineWorkbook:
    """From memory, because calamine trusts a path's extension, and many an .xls is an xlsx."""
    return CalamineWorkbook.from_filelike(io.BytesIO(data))


# Checking a flow reads a small workbook just before its run does.
_last_small_book = lru_cache(maxsize=1)(_Book)


def sheets(path: Path, reading: Reading) -> list[Table]:
    return chosen(path, reading, all_sheets(path, reading))


def all_sheets(path: Path, reading: Reading) -> list[Sheet]:
    with _explained(path):
        return _all_sheets(path, reading)


def _all_sheets(path: Path, reading: Reading) -> list[Sheet]:
    kind = content.of(path, reading.encoding)
    if kind == content.FLAT_ODS:
        return xml_workbooks.ods_sheets(path, reading, decoding.xml_blocks(path, reading.encoding))
    if kind == content.SPREADSHEET_ML:
        return xml_workbooks.spreadsheet_ml_sheets(path, reading)
    data = path.read_bytes()
    if is_xls := data.startswith(content.OLE):
        if read_xls.needs_xlrd(data):
            return read_xls.xls_sheets(path, reading, data)
    else:
        package = zipfile.ZipFile(io.BytesIO(data))
        archives.check_size(path, sum(each.file_size for each in package.infolist()))
        if "content.xml" in package.namelist():
            with package.open("content.xml") as file:
                return xml_workbooks.ods_sheets(path, reading, iter(lambda: file.read(1 << 16), b""))
    try:
        book = _last_small_book(data) if len(data) <= SMALL_WORKBOOK_BYTES else _Book(data)
    except CalamineError:
        if is_xls:
            return read_xls.xls_sheets(path, reading, data)
        raise
    return [
        _ExcelSheet(path, reading, book, sheet.name, sheet.visible == SheetVisibleEnum.Visible)
        for sheet in book.sheets
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]


class _ExcelSheet(Sheet):
    def __init__(self, path: Path, reading: Reading, book: _Book, name: str, visible: bool) -> None:
        super().__init__(path, reading, name, visible)
        self.book = book

    @cached_property
    def _loaded(self) -> _Loaded:
        with _explained(self.path):
            return self.book.load(self.sheet)

    def cells(self) -> Iterator[list[Any]]:
        cells, places, columns, amendments = self._loaded
        if cells.start is None:
            return iter(())
        rows: Iterator[list[Any]] = cells.iter_rows(preserve_errors=True, empty_as_none=True)
        rows = _spread(rows, places, len(columns)) if places else rows
        if not self.reading.codes:
            amendments = replace(amendments, formats={})
        return amendments.applied(rows, columns) if amendments.exact or amendments.formats else rows

    def places(self) -> Sequence[int]:
        return self._loaded.columns

    def merges(self) -> Sequence[Merge]:
        return within_columns(self._loaded.cells.merged_cell_ranges, self._loaded.columns)

    def unsaved(self) -> Mapping[int, int]:
        return self._loaded.amendments.unsaved

    def release(self) -> None:
        del self._loaded


def _spread(rows: Iterator[list[Any]], places: list[int], width: int) -> Iterator[list[Any]]:
    blank, done = [None] * width, 0
    for place, row in zip(places, rows, strict=False):
        yield from repeat(blank, place - done)
        yield row
        done = place + 1


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (CalamineError, ValueError, RuntimeError, *archives.DAMAGE) as error:
        raise _damaged(path, error) from error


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

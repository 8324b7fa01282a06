"""Reads xlsx, xls, xlsb and ods."""

import io
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from windrow.errors import WindrowError
from windrow.flow.grid import Merge
from windrow.language import tr
from windrow.tables.files import paths
from windrow.tables.files.sheets import Sheet, chosen
from windrow.tables.files.table import SMALL_WORKBOOK_BYTES, Reading, Table

_KEPT_CELLS = 1_000_000
_Cells = tuple[CalamineSheet, list[Merge]]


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
    listed = [
        _ExcelSheet(path, reading, book, sheet.name, sheet.visible == SheetVisibleEnum.Visible)
        for sheet in book.sheets
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]
    return chosen(path, reading, listed)


class _ExcelSheet(Sheet):
    def __init__(self, path: Path, reading: Reading, book: _Book, name: str, visible: bool) -> None:
        super().__init__(path, reading, name, visible)
        self.book = book

    @cached_property
    def _loaded(self) -> _Cells:
        try:
            return self.book.load(self.sheet)
        except CalamineError as error:
            raise _damaged(self.path, error) from error

    def cells(self) -> Iterator[list[Any]]:
        cells = self._loaded[0]
        return iter(()) if cells.start is None else cells.iter_rows(preserve_errors=True, empty_as_none=True)

    def merges(self) -> Sequence[Merge]:
        cells, merged = self._loaded
        shift = (cells.start or (0, 0))[1]  # rows come from the first used column on
        return [
            ((top, left - shift), (bottom, right - shift))
            for (top, left), (bottom, right) in merged
            if shift <= left < shift + cells.width
        ]

    def release(self) -> None:
        del self._loaded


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

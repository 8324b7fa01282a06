"""Reads an xls with xlrd. That is slow, so it is kept for those that calamine cannot read rightly."""

import io
import re
import struct
from pathlib import Path
from typing import Any

from windrow.flow.grid import Grid
from windrow.tables.files import cell_types
from windrow.tables.files.sheets import GridSheet, Sheet
from windrow.tables.files.table import Reading

# The records FORMAT and DIMENSIONS of [MS-XLS].
_FORMAT = re.compile(rb"\x1e\x04.\x00..(.)\x00([\x00\x01])(?=(.{0,128}))", re.DOTALL)
_DIMENSIONS = re.compile(rb"\x00\x02\x0e\x00(.{12})\x00\x00", re.DOTALL)
# A formula must have some result here, so programs store 0 or "" for every one, and no RECALCID record.
_NO_RESULTS = (bytes(8), b"\x03\0\0\0\0\0\xff\xff")
_FORMULA_WITHOUT_RESULT = re.compile(
    rb"\x06\x00[\x17-\xff]\x00...\x00[\x0f-\xff].(?:\x00{8}|\x03\x00{5}\xff\xff)", re.DOTALL
)
_CALCULATED = b"\xc1\x01\x08\x00\xc1\x01"
_FORMULA, _SHEET = 0x06, 0x85


def needs_xlrd(data: bytes) -> bool:
    """calamine ignores formats of codes and unsaved formulas, and makes room up to a stray cell."""
    if _unsaved(data):
        return True
    for size, wide, text in _FORMAT.findall(data):
        code = text[: size[0] << wide[0]].decode("utf-16-le" if wide[0] else "latin-1", "replace")
        if cell_types.is_code_format(code):
            return True
    ranges = (struct.unpack("<IIHH", each) for each in _DIMENSIONS.findall(data))
    return any(
        rows <= 65_536 and columns <= 256 and cell_types.is_sparse(rows, columns, len(data))
        for _, rows, _, columns in ranges
    )


def _unsaved(data: bytes) -> dict[int, dict[int, int]]:
    """By worksheet and row, the column of a formula, if the workbook's formulas were never worked out."""
    if _CALCULATED in data or not _FORMULA_WITHOUT_RESULT.search(data):
        return {}
    from xlrd.compdoc import CompDoc

    try:
        stream = CompDoc(data, logfile=io.StringIO()).get_named_stream("Workbook") or b""
    except Exception:  # the reader that comes next names the damage
        return {}
    found: dict[int, dict[int, int]] = {}
    starts: dict[int, int] = {}  # the worksheets, by where their records begin
    at = sheet = 0
    while at + 18 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        sheet = starts.get(at, sheet)
        if kind == _SHEET and stream[at + 9] == 0:
            starts[struct.unpack_from("<I", stream, at + 4)[0]] = len(starts)
        elif kind == _FORMULA:
            row, column, _, result = struct.unpack_from("<HHH8s", stream, at + 4)
            if result not in _NO_RESULTS:
                return {}
            found.setdefault(sheet, {})[row] = column
        at += 4 + size
    return found


def xls_sheets(path: Path, reading: Reading, data: bytes) -> list[Sheet]:
    """Raises ValueError if the workbook is damaged."""
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except Exception as error:  # it has no one class for what damage does to it
        raise ValueError(error) from error
    formats = [getattr(book.format_map.get(each.format_key), "format_str", "") for each in book.xf_list]
    codes = {
        style: code
        for style, code in enumerate(formats)
        if reading.codes and cell_types.is_code_format(code or "")
    }

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in codes:
            return cell_types.as_code(cell.value, codes[cell.xf_index])
        if cell.ctype == xlrd.XL_CELL_DATE:
            return cell_types.from_serial(cell.value, bool(book.datemode), "[h" in formats[cell.xf_index])
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value, "#N/A")
        return None if cell.value == "" else cell.value

    unsaved = _unsaved(data)
    return [
        GridSheet(
            path,
            reading,
            sheet.name,
            Grid(
                [list(map(value, row)) for row in sheet.get_rows()],
                [((top, left), (end - 1, right - 1)) for top, end, left, right in sheet.merged_cells],
            ),
            visible=not sheet.visibility,
            unsaved=unsaved.get(sheet.number),
        )
        for sheet in book.sheets()
    ]

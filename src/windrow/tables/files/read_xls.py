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


def needs_xlrd(data: bytes) -> bool:
    """Whether it has formats for codes, which calamine ignores, or a stray cell, which it makes room for."""
    for size, wide, text in _FORMAT.findall(data):
        code = text[: size[0] << wide[0]].decode("utf-16-le" if wide[0] else "latin-1", "replace")
        if cell_types.is_code_format(code):
            return True
    ranges = (struct.unpack("<IIHH", each) for each in _DIMENSIONS.findall(data))
    return any(
        rows <= 65_536 and columns <= 256 and cell_types.is_sparse(rows, columns, len(data))
        for _, rows, _, columns in ranges
    )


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
        )
        for sheet in book.sheets()
    ]

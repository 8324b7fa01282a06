"""What calamine does not tell of an xlsb, whose parts are lists of the binary records of [MS-XLSB]."""

import struct
from collections.abc import Iterator
from functools import cached_property

from windrow.tables.files import cell_types
from windrow.tables.files.cell_types import Amendments
from windrow.tables.files.xlsx_parts import Package

WORKBOOK = "xl/workbook.bin"

_ROW, _BLANK, _TEXT_FORMULA, _NUMBER_FORMULA, _RICH_TEXT = 0, 1, 8, 9, 62
_FORMULAS = range(8, 12)
_CELLS = frozenset([*range(1, 12), _RICH_TEXT])
_SHORT_CELLS = range(12, 19)  # the kinds 1 to 7 again, each in the column after the last cell
_FORMAT, _STYLE, _CELL_STYLES = 44, 47, 617
_RANGE, _SHEET, _CALCULATION = 148, 156, 157


class BinaryPackage(Package):
    relations = "xl/_rels/workbook.bin.rels"

    def _part(self, name: str) -> bytes:
        return self.zip.read(self._names[name]) if name in self._names else b""

    def _sheet_links(self) -> Iterator[tuple[str, str]]:
        for kind, body in _records(self._part(WORKBOOK)):
            if kind == _SHEET:
                link, end = _string(body, 8)
                yield _string(body, end)[0], link

    @cached_property
    def _codes(self) -> dict[int, str]:
        """Formats for codes, by the number of the style that has them."""
        formats: dict[bytes, str] = {}
        styles: list[str] = []
        for kind, body in _records(self._part("xl/styles.bin")):
            if kind == _FORMAT:
                formats[body[:2]] = _string(body, 2)[0]
            elif kind == _CELL_STYLES:
                styles.clear()  # those before it belong to named styles
            elif kind == _STYLE:
                styles.append(formats.get(body[2:4], ""))
        return {style: code for style, code in enumerate(styles) if cell_types.is_code_format(code)}

    @cached_property
    def _is_calculated(self) -> bool:
        """Whether it names the engine that worked its formulas out, and does not ask for that again."""
        settings = (body for kind, body in _records(self._part(WORKBOOK)) if kind == _CALCULATION)
        return any(any(body[:4]) and not _number(body[24:26]) & 1 for body in settings)

    def _sheet(self, sheet: str) -> Iterator[tuple[int, bytes]]:
        """Its records, with every cell in the long form: a column, a style, and the value."""
        column = -1
        for kind, body in _records(self.zip.read(self.parts[sheet])):
            if kind in _SHORT_CELLS:
                column += 1
                yield kind - 11, struct.pack("<I", column) + body
                continue
            column = _number(body[:4]) if kind in _CELLS else -1 if kind == _ROW else column
            yield kind, body

    def _cells(self, sheet: str) -> Iterator[tuple[int, int, int, bytes]]:
        """The row, column, kind and body of each that is not blank."""
        row = 0
        for kind, body in self._sheet(sheet):
            if kind == _ROW:
                row = _number(body[:4])
            elif kind in _CELLS and kind != _BLANK:
                yield row, _number(body[:4]), kind, body

    def amendments(self, sheet: str) -> Amendments:
        found, has_results = Amendments(), self._is_calculated
        for row, column, kind, body in self._cells(sheet) if self._codes or not has_results else ():
            if code := self._codes.get(_number(body[4:7])):
                found.add_format(row, column, code)
            if kind in _FORMULAS and not has_results:
                # A formula must have some result here, so programs store 0 or "" for every one.
                size = {_TEXT_FORMULA: 4, _NUMBER_FORMULA: 8}.get(kind)
                has_results = size is None or any(body[8 : 8 + size])
                found.unsaved[row] = column
        if has_results:
            found.unsaved.clear()
        return found

    def sparse_places(self, sheet: str) -> tuple[list[int], list[int]] | None:
        most = self.zip.getinfo(self.parts[sheet]).file_size // 10
        with self.zip.open(self.parts[sheet]) as file:
            stated = next((body for kind, body in _records(file.read(4096)) if kind == _RANGE), None)
        if stated and not cell_types.is_sparse(_number(stated[4:8]) + 1, _number(stated[12:16]) + 1, most):
            return None
        rows, columns = set[int](), set[int]()
        for row, column, _, _ in self._cells(sheet):
            rows.add(row)
            columns.add(column)
        if rows and cell_types.is_sparse(max(rows) + 1, max(columns) + 1, most):
            return sorted(rows), sorted(columns)
        return None

    def closed_up(self, sheet: str, rows: list[int], columns: list[int]) -> bytes:
        new_rows, new_columns = ({old: at for at, old in enumerate(each)} for each in (rows, columns))
        part = bytearray()
        for kind, body in self._sheet(sheet):
            if kind == _RANGE:
                part += record(kind, struct.pack("<4I", 0, len(rows) - 1, 0, len(columns) - 1))
            elif kind != _ROW and kind not in _CELLS:
                part += record(kind, body)
            elif kind != _BLANK:
                place = (new_rows if kind == _ROW else new_columns).get(_number(body[:4]))
                part += b"" if place is None else record(kind, struct.pack("<I", place) + body[4:])
        return self.repacked({self.parts[sheet]: bytes(part)})


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    """Each one's kind and body."""
    at = 0
    while at + 1 < len(part):
        kind, size = part[at], part[at + 1]
        if (kind | size) < 128:
            at += 2
        else:
            kind, at = _packed_number(part, at)
            size, at = _packed_number(part, at)
        yield kind, part[at : at + size]
        at += size


def _packed_number(part: bytes, at: int) -> tuple[int, int]:
    """Seven bits to a byte, the lowest first. Also returns where it ends."""
    number = 0
    for place, byte in enumerate(part[at : at + 4]):
        number |= (byte & 127) << 7 * place
        if byte < 128:
            return number, at + place + 1
    return number, at + 4


def record(kind: int, body: bytes) -> bytes:
    head = bytearray()
    for number in (kind, len(body)):
        rest = number
        while rest > 127:
            head.append(rest & 127 | 128)
            rest >>= 7
        head.append(rest)
    return bytes(head) + body


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _string(body: bytes, at: int) -> tuple[str, int]:
    """Also returns where it ends."""
    end = at + 4 + 2 * _number(body[at : at + 4])
    return body[at + 4 : end].decode("utf-16-le", "replace"), end

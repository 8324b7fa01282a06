"""A streaming cursor that takes all the whole rows in the connection's buffer at once.

PyMySQL makes a dozen calls for each row, and five for each cell. It still gets what is no plain row:
the end, an error, and a row that the buffer has only a part of. See "Text Resultset Row" in MySQL's manual.
"""

from contextlib import suppress
from typing import Any

from pymysql.cursors import SSCursor

_NULL, _TWO_BYTE_LENGTH, _END = 0xFB, 0xFC, 0xFE
_LONGEST_ROW = 0xFFFF  # so that no cell's length takes more than two bytes


class BulkCursor(SSCursor):
    connection: Any
    _result: Any

    def fetchmany(self, size: int | None = None) -> Any:
        wanted, rows = size or self.arraysize, list[Any]()
        while len(rows) < wanted and self._result.unbuffered_active:
            rows += self._buffered_rows(wanted - len(rows)) or super().fetchmany(1)
        return rows

    def _buffered_rows(self, most: int) -> list[Any]:
        connection, buffer = self.connection, b""
        with suppress(OSError):  # the driver then finds the connection lost
            buffer = connection._rfile.peek()
        cells, taken, length = _split(buffer, most, connection._next_seq_id)
        if not taken:
            return []
        connection._rfile.read(length)
        connection._next_seq_id = (connection._next_seq_id + taken) % 256
        converters, columns = self._result.converters, []
        for place, (encoding, convert) in enumerate(converters):
            values: list[Any] = cells[place :: len(converters)]
            if encoding:
                values = [None if each is None else each.decode(encoding) for each in values]
            if convert:
                values = [None if each is None else convert(each) for each in values]
            columns.append(values)
        return list(zip(*columns, strict=True))


def _split(buffer: bytes, most: int, first_number: int) -> tuple[list[bytes | None], int, int]:
    """The cells of the plain rows at the buffer's start, and how many rows and bytes those are."""
    cells: list[bytes | None] = []
    rows, at, filled = 0, 0, len(buffer)
    while rows < most and at + 4 < filled:
        size = buffer[at] | buffer[at + 1] << 8 | buffer[at + 2] << 16
        end, is_next = at + 4 + size, buffer[at + 3] == (first_number + rows) % 256
        if end > filled or size > _LONGEST_ROW or buffer[at + 4] >= _END or not is_next:
            break
        rows, at = rows + 1, at + 4
        while at < end:
            length, at = buffer[at], at + 1
            if length == _NULL:
                cells.append(None)
                continue
            if length == _TWO_BYTE_LENGTH:
                length, at = buffer[at] | buffer[at + 1] << 8, at + 2
            cells.append(buffer[at : at + length])
            at += length
    return cells, rows, at

"""Results that have a FLOAT column, fetched in MySQL's binary protocol.

As text, which is all that PyMySQL asks for, the server sends only six digits of a FLOAT. See "Binary Protocol
Resultset" in MySQL's manual.
"""

import struct
from collections.abc import Sequence
from itertools import islice
from typing import Any

import polars as pl
from pymysql.connections import MySQLResult
from pymysql.constants import COMMAND, FIELD_TYPE, FLAG

from windrow.tables.databases.database import Row
from windrow.tables.databases.mysql_prepared import ONCE_WITHOUT_CURSOR, close_statement, prepare

_INTEGER_BYTES = {
    FIELD_TYPE.TINY: 1,
    FIELD_TYPE.SHORT: 2,
    FIELD_TYPE.YEAR: 2,
    FIELD_TYPE.INT24: 4,
    FIELD_TYPE.LONG: 4,
    FIELD_TYPE.LONGLONG: 8,
}
_FLOATS = {FIELD_TYPE.FLOAT: "<f", FIELD_TYPE.DOUBLE: "<d"}
_CLOCKS = (FIELD_TYPE.DATE, FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP, FIELD_TYPE.TIME)
_NO_FIXED_SCALE = 31


def is_cut_as_text(field: Any) -> bool:
    return bool(field.type_code == FIELD_TYPE.FLOAT and field.scale >= _NO_FIXED_SCALE)


def float_cursor(connection: Any, sql: str) -> "_Cursor | None":
    """Run a query. None, and it is not run, if it has no FLOAT column or cannot be prepared."""
    statement = prepare(connection, sql)
    if statement is None:
        return None
    if not any(map(is_cut_as_text, statement.columns)):
        close_statement(connection, statement.id)
        return None
    return _Cursor(connection, statement.id)


class _Cursor(MySQLResult):
    fields: list[Any]
    converters: list[tuple[str | None, Any]]

    def __init__(self, connection: Any, statement: bytes) -> None:
        super().__init__(connection)
        self._rows = self._read(connection, statement)
        connection._execute_command(COMMAND.COM_STMT_EXECUTE, statement + ONCE_WITHOUT_CURSOR)
        self.init_unbuffered_query()
        connection._result = self

    def _read(self, connection: Any, statement: bytes) -> Any:
        yield from iter(self._read_rowdata_packet_unbuffered, None)  # type: ignore[attr-defined]
        close_statement(connection, statement)

    def fetchmany(self, size: int | None) -> Sequence[Row]:
        columns = zip(self.fields, zip(*islice(self._rows, size), strict=True), strict=False)
        made = [_shortest(cells) if is_cut_as_text(field) else cells for field, cells in columns]
        return list(zip(*made, strict=True))

    def fetchall(self) -> Sequence[Row]:
        return self.fetchmany(None)

    def _read_row_from_packet(self, packet: Any) -> Row:
        packet.advance(1)
        nulls = int.from_bytes(packet.read((len(self.fields) + 9) // 8), "little") >> 2
        return [
            None if nulls >> at & 1 else _value(packet, field, *self.converters[at])
            for at, field in enumerate(self.fields)
        ]


def _shortest(floats: Sequence[float | None]) -> list[float | None]:
    """The fewest digits that give the same FLOAT: 0.1, not 0.10000000149011612."""
    return pl.Series(floats, dtype=pl.Float32).cast(pl.String).cast(pl.Float64).to_list()


def _value(packet: Any, field: Any, encoding: str | None, convert: Any) -> Any:
    kind = field.type_code
    if size := _INTEGER_BYTES.get(kind):
        return int.from_bytes(packet.read(size), "little", signed=not field.flags & FLAG.UNSIGNED)
    if layout := _FLOATS.get(kind):
        (number,) = struct.unpack(layout, packet.read(struct.calcsize(layout)))
        return number if field.scale >= _NO_FIXED_SCALE else round(number, field.scale)
    data = packet.read_length_coded_string()
    if kind in _CLOCKS:
        return convert(_clock_text(data, kind))
    data = data.decode(encoding) if encoding else data
    return convert(data) if convert else data


def _clock_text(data: bytes, kind: int) -> str:
    """A date or time as the text protocol has it. The server leaves out the zeros at its end."""
    if kind == FIELD_TYPE.TIME:
        negative, days, hour, minute, second, micro = struct.unpack("<BIBBBI", data.ljust(12, b"\0"))
        start = f"{'-' * negative}{days * 24 + hour:02}"
    else:
        year, month, day, hour, minute, second, micro = struct.unpack("<HBBBBBI", data.ljust(11, b"\0"))
        start = f"{year:04}-{month:02}-{day:02}"
        if kind == FIELD_TYPE.DATE:
            return start
        start += f" {hour:02}"
    return f"{start}:{minute:02}:{second:02}" + (f".{micro:06}" if micro else "")

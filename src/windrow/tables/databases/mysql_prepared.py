"""Rows sent to MySQL as the values of a prepared INSERT, so that the server parses no text.

It is as quick as LOAD DATA LOCAL, which MySQL 8 forbids by default and which only warns of a bad value.
PyMySQL has no prepared statements, so the packets are made here: see COM_STMT_EXECUTE in MySQL's manual.
"""

import struct
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any, NamedTuple

import polars as pl
import pymysql
from pymysql.constants import COMMAND, FIELD_TYPE
from pymysql.protocol import FieldDescriptorPacket

from windrow.tables.databases.mysql_rows import insert_values

_MOST_VALUES = 20_000  # in one statement; the protocol allows 65,535
_MOST_ROWS = 4000
_MOST_STATEMENTS = 3  # each takes megabytes on the server
_SHORT_LENGTHS = pl.Series([bytes([size]) for size in range(251)])
ONCE_WITHOUT_CURSOR = struct.pack("<BI", 0, 1)


class Prepared(NamedTuple):
    id: bytes
    columns: list[Any]  # of its result


def prepare(connection: Any, sql: str) -> Prepared | None:
    """None if the server, or a proxy before it, will not prepare the statement."""
    connection._execute_command(COMMAND.COM_STMT_PREPARE, sql)
    try:
        answer = connection._read_packet()
    except pymysql.Error:
        if not connection.open:
            raise
        return None
    id, width, slots = struct.unpack("<4sHH", answer.get_bytes(1, 8))
    # A packet describes each value and each column, and another ends each of these lists.
    for _ in range(slots + bool(slots)):
        connection._read_packet()
    columns = [connection._read_packet(FieldDescriptorPacket) for _ in range(width)]
    if columns:
        connection._read_packet()
    return Prepared(id, columns)


def close_statement(connection: Any, id: bytes) -> None:
    connection._execute_command(COMMAND.COM_STMT_CLOSE, id)


class PreparedInserts:
    def __init__(self, connection: Any, packet_bytes: int) -> None:
        self.connection = connection
        self.packet_bytes = packet_bytes
        self._ids: dict[str, bytes] = {}
        self._unanswered = False

    def insert(self, head: str, rows: pl.DataFrame, utf8_columns: Callable[[], Collection[str]]) -> None:
        """`head` is the statement up to its VALUES. Rows that do not fill a statement go as text.

        Text for `utf8_columns` goes as bytes, which spares the server counting its characters.
        """
        height = min(_MOST_ROWS, _MOST_VALUES // rows.width)
        slots = ",".join([f"({','.join('?' * rows.width)})"] * height)
        id = self._prepare(f"{head} VALUES {slots}") if rows.height >= height else None
        as_bytes = {*rows.select(pl.selectors.binary()).columns, *(utf8_columns() if id else ())}
        kinds = [FIELD_TYPE.BLOB if name in as_bytes else FIELD_TYPE.STRING for name in rows.columns]
        types = struct.pack(f"<{rows.width}H", *kinds) * height
        for piece in rows.iter_slices(height):
            # The server stores one piece while the next is encoded.
            packet = id + ONCE_WITHOUT_CURSOR + _values(piece, types) if id and len(piece) == height else b""
            self._await_answer()
            if 0 < len(packet) < self.packet_bytes - 16:
                self.connection._execute_command(COMMAND.COM_STMT_EXECUTE, packet)
                self._unanswered = True
            else:
                insert_values(self.connection, head, piece, self.packet_bytes)
        self._await_answer()

    def _await_answer(self) -> None:
        if self._unanswered:
            self._unanswered = False
            self.connection._read_packet()

    def _prepare(self, sql: str) -> bytes | None:
        if sql not in self._ids and len(sql.encode()) < self.packet_bytes - 16:
            if len(self._ids) >= _MOST_STATEMENTS:
                close_statement(self.connection, self._ids.pop(next(iter(self._ids))))
            if statement := prepare(self.connection, sql):
                self._ids[sql] = statement.id
        return self._ids.get(sql)


def _values(rows: pl.DataFrame, types: bytes) -> bytes:
    """A bit for each null, the types, and each other value after its length."""
    columns = [each if each.dtype in (pl.String, pl.Binary) else each.cast(pl.String) for each in rows]
    if pl.Binary in rows.dtypes:
        columns = [each.cast(pl.Binary) for each in columns]
    cells = pl.concat(columns, rechunk=True).gather(_by_row(*rows.shape)).cast(pl.Binary)
    nulls = bytearray(-(-len(cells) // 8))
    for at in cells.is_null().arg_true().to_list():
        nulls[at >> 3] |= 1 << (at & 7)
    cells = cells.drop_nulls()
    return b"".join([nulls, b"\1", types, _joined(_lengths(cells.bin.size()) + cells)])


def _joined(values: pl.Series) -> bytes:
    """As `b"".join`, without a Python object for each value."""
    octets = values.cast(pl.List(pl.UInt8)).explode(empty_as_null=False)
    return bytes(octets.implode().cast(pl.Binary).item())


@lru_cache(_MOST_STATEMENTS)
def _by_row(height: int, width: int) -> pl.Series:
    """Where each cell of each row is, once the columns are laid end to end."""
    cell = pl.int_range(height * width, dtype=pl.UInt32, eager=True)
    return cell % width * height + cell // width


def _lengths(sizes: pl.Series) -> pl.Series:
    long = (sizes >= len(_SHORT_LENGTHS)).arg_true()
    lengths = _SHORT_LENGTHS.gather(sizes.clone().scatter(long, 0) if len(long) else sizes)
    if len(long):
        lengths.scatter(long, [b"\xfe" + size.to_bytes(8, "little") for size in sizes.gather(long).to_list()])
    return lengths

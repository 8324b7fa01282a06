"""The two quick ways to send rows to MySQL. Polars writes the text for both."""

import io
from typing import Any

import polars as pl
import pymysql
from pymysql.constants import COMMAND
from pymysql.protocol import OKPacketWrapper

from windrow.language import tr
from windrow.tables.databases.database import Rejected

_FILES_FORBIDDEN = {1148, 3948, 4166}
_PIECE_ROWS = 2000  # the server reads one piece while the next is written


def load_data(connection: Any, table: str, columns: str, rows: pl.DataFrame, packet_bytes: int) -> bool:
    """Send rows as the "file" of a LOAD DATA LOCAL. False if the server forbids that.

    The driver would send whichever file of ours the server asks for, so the exchange is held here.
    """
    connection._execute_command(
        COMMAND.COM_QUERY,
        f"LOAD DATA LOCAL INFILE 'rows' INTO TABLE {table} CHARACTER SET utf8mb4 "
        f"FIELDS TERMINATED BY ',' ENCLOSED BY '\"' ESCAPED BY '' ({columns})",
    )
    try:
        connection._read_packet()
    except pymysql.Error as error:
        if error.args[0] in _FILES_FORBIDDEN:
            return False
        raise
    for piece in rows.iter_slices(_PIECE_ROWS):
        text = io.BytesIO()
        piece.write_csv(text, include_header=False, quote_style="non_numeric", null_value="NULL")
        text.seek(0)
        while packet := text.read(min(packet_bytes // 2, 1 << 18)):
            connection.write_packet(packet)
    connection.write_packet(b"")
    result: Any = OKPacketWrapper(connection._read_packet())
    # LOAD DATA LOCAL only warns of a value that it cut off or a row that it skipped.
    if result.warning_count or result.affected_rows != rows.height:
        raise Rejected(str(connection.show_warnings()[:1]))
    return True


def insert_values(connection: Any, table: str, columns: str, rows: pl.DataFrame, packet_bytes: int) -> None:
    """Send rows in INSERTs that are as long as the server takes."""
    head = f"INSERT INTO {table} ({columns}) VALUES (".encode()
    pieces = list(rows.iter_slices(_PIECE_ROWS))[::-1]
    while pieces:
        piece = pieces.pop()
        statement = head + _value_lists(piece)
        if len(statement) < packet_bytes - 16:
            connection.query(statement)
        elif piece.height > 1:
            pieces += [piece[piece.height // 2 :], piece[: piece.height // 2]]
        else:
            raise Rejected(
                tr(
                    f"the row is larger than the server's max_allowed_packet of {packet_bytes} bytes",
                    f"该行超过了服务器的 max_allowed_packet（{packet_bytes} 字节）",
                )
            )


def _value_lists(rows: pl.DataFrame) -> bytes:
    if quoted_here := pl.Binary in rows.dtypes:
        text, binary = pl.selectors.string(), pl.selectors.binary()
        rows = rows.with_columns(
            text.str.replace_all("'", "''", literal=True).str.replace(r"(?s)^.*$", "'$0'"),
            binary.bin.encode("hex").str.replace(r"^.*$", "x'$0'"),
        )
    written = io.BytesIO()
    # CSV with single quotes is SQL's own way to write values, but for the backslash.
    rows.write_csv(
        written,
        include_header=False,
        quote_char="'",
        quote_style="never" if quoted_here else "non_numeric",
        null_value="NULL",
        line_terminator="),(",
    )
    return written.getvalue()[:-2].replace(b"\\", b"\\\\")

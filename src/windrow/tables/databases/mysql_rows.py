"""Rows sent to MySQL as the text of long INSERTs, which Polars writes."""

import io
from typing import Any

import polars as pl

from windrow.language import tr
from windrow.tables.databases.database import Rejected


def insert_values(connection: Any, head: str, rows: pl.DataFrame, packet_bytes: int) -> None:
    """Send rows in INSERTs that are as long as the server takes. `head` is the part before VALUES."""
    pieces = [rows]
    while pieces:
        piece = pieces.pop()
        statement = f"{head} VALUES (".encode() + _value_lists(piece)
        if len(statement) < packet_bytes - 16:
            connection.query(statement)
        elif piece.height > 1:
            pieces += [piece[piece.height // 2 :], piece[: piece.height // 2]]
        else:
            raise too_large(packet_bytes)


def too_large(packet_bytes: int) -> Rejected:
    return Rejected(
        tr(
            f"the row is too large for the server's max_allowed_packet of {packet_bytes} bytes",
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

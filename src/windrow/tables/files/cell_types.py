"""A sheet's cells as columns, each with the one type that fits all of them."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from itertools import chain
from typing import Any

import polars as pl
from python_calamine import CellError

_TYPES: dict[type, Any] = {
    str: pl.String,
    float: pl.Float64,
    bool: pl.Boolean,
    date: pl.Date,
    datetime: pl.Datetime("us"),
    time: pl.Time,
    timedelta: pl.Duration("us"),
}


def text(cell: Any) -> str | None:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e21 else f"{cell:.15g}"
    return None if cell is None else str(cell)


def series(cells: Sequence[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {date, datetime}:
        cells, kinds = [datetime.combine(c, time()) if type(c) is date else c for c in cells], {datetime}
    if kinds <= {int, float}:
        return pl.Series(cells, dtype=pl.Float64 if kinds else pl.Null, strict=False)
    if len(kinds) == 1 and (dtype := _TYPES.get(kinds.pop())):
        return pl.Series(cells, dtype=dtype)
    return pl.Series(list(map(text, cells)), dtype=pl.String)


def joined(pieces: list[pl.Series]) -> pl.Series:
    """One column from its chunks. Cells of different kinds make it text."""
    types = {piece.dtype for piece in pieces} - {pl.Null()}
    if types == {pl.Date(), pl.Datetime("us")}:
        types = {pl.Datetime("us")}
    if len(types) != 1:
        texts = (p if p.dtype == pl.String else pl.Series(map(text, p), dtype=pl.String) for p in pieces)
        return pl.concat(chain([pl.Series(dtype=pl.String)], texts))
    (dtype,) = types
    column = pl.concat([piece.cast(dtype) for piece in pieces])
    if dtype == pl.Float64 and ((column == column.floor()) & (column.abs() <= 2**53)).all():
        return column.cast(pl.Int64)
    return column

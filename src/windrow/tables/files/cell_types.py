"""A sheet's cells as Excel shows them, and as columns with the one type that fits all of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import chain, takewhile
from operator import eq, ge, gt, le, lt, ne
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


_EXACT = 2**53  # a float holds every whole number up to here
_FORMAT_PARTS = re.compile(
    r""""([^"]*)"|\\(.)|_.|(0|#|General)|([- /()A-CF-GI-LN-RT-XZ\u4e00-\u9fff])|(.)""", re.DOTALL
)
_NO_TEXT = re.compile(
    r"\[(?:\$-[\w,-]+|black|blue|cyan|green|magenta|red|white|yellow|color ?\d+|.色)\]", re.IGNORECASE
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {"<=": le, ">=": ge, "<>": ne, "<": lt, ">": gt, "=": eq}


@dataclass
class Amendments:
    """What a library leaves out of a sheet's cells. Rows and columns count from 0."""

    unsaved: dict[int, int] = field(default_factory=dict)  # by row, a column whose formula has no result
    exact: dict[int, dict[int, int]] = field(default_factory=dict)  # long numbers, by row and column
    formats: dict[tuple[int, str], bytearray] = field(
        default_factory=dict
    )  # the rows of a column that have it

    def add_format(self, row: int, column: int, code: str) -> None:
        rows = self.formats.setdefault((column, code), bytearray())
        if row < 1 << 24:
            rows += bytes(max(0, row + 1 - len(rows)))
            rows[row] = 1

    def applied(self, rows: Iterator[list[Any]], columns: Sequence[int]) -> Iterator[list[Any]]:
        """`rows` are all from the first on, and hold the sheet's `columns`."""
        places = {column: at for at, column in enumerate(columns)}
        formats = [(places[at], code, marks) for (at, code), marks in self.formats.items() if at in places]
        for index, row in enumerate(rows):
            for column, number in self.exact.get(index, {}).items():
                if column in places and type(row[places[column]]) is float:
                    row[places[column]] = number
            for at, code, marks in formats:
                if index < len(marks) and marks[index]:
                    row[at] = as_code(row[at], code)
            yield row


def is_sparse(rows: int, columns: int, cells: int) -> bool:
    """Whether a range is large, and mostly empty if it holds no more than so many cells."""
    return rows * columns > max(1_000_000, 4 * cells)


def column_index(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def column_letters(index: int) -> str:
    return (column_letters(index // 26 - 1) if index > 25 else "") + chr(65 + index % 26)


@lru_cache(maxsize=256)
def _code_parts(section: str) -> list[str | int]:
    """The texts of a format such as 000-0000, and for each digit how often it shows at least: 0 or 1.

    Empty for any other format.
    """
    parts: list[str | int] = []
    for quoted, escaped, digit, plain, other in _FORMAT_PARTS.findall(_NO_TEXT.sub("", section)):
        if other:
            return []
        parts.append(int(digit == "0" or 1 in parts) if digit else quoted + escaped + plain)
    lead = "".join(map(str, takewhile(lambda part: isinstance(part, str), parts)))
    is_led = lead.startswith("0") and (0 in parts or 1 in parts)
    return parts if parts.count(1) > 1 or is_led else []


def _section(code: str, number: float) -> str:
    """The part of a format that shows a number: the first, unless they have conditions such as [<=99999]."""
    for section in code.split(";"):
        found = _CONDITION.search(section)
        if not found or _COMPARISONS[found[1]](number, float(found[2])):
            return _CONDITION.sub("", section)
    return ""


def is_code_format(code: str) -> bool:
    """Whether a number format puts zeros before a whole number."""
    return bool(_code_parts(_CONDITION.sub("", code.split(";")[0])))


def as_code(cell: Any, code: str) -> Any:
    """A whole number as such a format shows it. Any other cell stays as it is."""
    if type(cell) not in (int, float) or cell < 0 or cell % 1:
        return cell
    if not (parts := _code_parts(_section(code, cell) if "[" in code else code.partition(";")[0])):
        return cell
    places = parts.count(0) + parts.count(1)
    digits = (text(cell) or "").zfill(parts.count(1)).rjust(places)
    surplus = len(digits) - places + 1
    rest = iter([digits[:surplus], *digits[surplus:]])
    return "".join(part if isinstance(part, str) else next(rest).strip() for part in parts)


def from_serial(days: float, from_1904: bool, is_span: bool) -> Any:
    """A date, a time or a length of time, from the number that Excel keeps for it."""
    if not 0 <= days < 2_950_000:
        return days
    span = timedelta(milliseconds=round(days * 86_400_000))
    if is_span:
        return span
    # Excel believes in a 29 February 1900.
    moment = (datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if days < 60 else 30)) + span
    return moment.time() if days < 1 else moment.date() if moment.time() == time() else moment


def text(cell: Any) -> str | None:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        if not cell.is_integer() or abs(cell) >= 1e21:
            return f"{cell:.15g}"
        # Past 15 digits, Excel shows zeros where a float has noise.
        return str(int(cell if abs(cell) <= _EXACT else Decimal(f"{cell:.15g}")))
    return None if cell is None else str(cell)


def series(cells: Sequence[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if str in kinds and len(kinds) > 1:  # exports put empty text where a figure is missing
        cells = [None if type(cell) is str and not cell.strip() else cell for cell in cells]
        kinds = set(map(type, cells)) - {type(None)}
    if int in kinds and any(type(cell) is int and abs(cell) > _EXACT for cell in cells):
        kinds = {str, int}
    if kinds == {date, datetime}:
        cells, kinds = [datetime.combine(c, time()) if type(c) is date else c for c in cells], {datetime}
    if kinds <= {int, float}:
        return pl.Series(cells, dtype=pl.Float64 if kinds else pl.Null, strict=False)
    if len(kinds) == 1 and (dtype := _TYPES.get(kinds.pop())):
        return pl.Series(cells, dtype=dtype)
    return pl.Series(list(map(text, cells)), dtype=pl.String)


def joined(pieces: list[pl.Series]) -> pl.Series:
    """One column from its chunks. Cells of different kinds make it text."""
    pieces = list(map(_without_empty_text, pieces))
    types = {piece.dtype for piece in pieces} - {pl.Null()}
    if types == {pl.Date(), pl.Datetime("us")}:
        types = {pl.Datetime("us")}
    if len(types) != 1:
        texts = (p if p.dtype == pl.String else pl.Series(map(text, p), dtype=pl.String) for p in pieces)
        return pl.concat(chain([pl.Series(dtype=pl.String)], texts))
    (dtype,) = types
    column = pl.concat([piece.cast(dtype) for piece in pieces])
    if dtype == pl.Float64 and ((column == column.floor()) & (column.abs() < 1e21)).all():
        # A whole number too long for a float is a card's or an order's, not an amount.
        return (
            column.cast(pl.Int64)
            if (column.abs() <= _EXACT).all()
            else pl.Series(map(text, column), dtype=pl.String)
        )
    return column


def _without_empty_text(piece: pl.Series) -> pl.Series:
    if piece.dtype != pl.String:
        return piece
    if (
        not (piece.head(10).drop_nulls().str.strip_chars() != "").any()
        and not piece.str.contains(r"\S").any()
    ):
        return pl.Series([None] * len(piece))
    return piece.replace("", None) if (piece == "").any() else piece

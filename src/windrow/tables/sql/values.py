"""A translated expression: DuckDB's SQL for it, and the type that MySQL would give it."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum

import polars as pl

from windrow.language import tr
from windrow.tables.frames import JSON
from windrow.tables.sql.errors import SqlError


class Kind(Enum):
    NULL = "null"  # also a column whose type is not known yet: every function takes it
    BOOL = "bool"  # MySQL's 1 and 0, kept as a truth value until it is used as a number
    INT = "int"
    DECIMAL = "decimal"
    DOUBLE = "double"
    TEXT = "text"
    JSON = "json"
    DATE = "date"
    DATETIME = "datetime"
    TIME = "time"


EXACT = (Kind.BOOL, Kind.INT, Kind.DECIMAL)
NUMBERS = (*EXACT, Kind.DOUBLE)
TEXTS = (Kind.TEXT, Kind.JSON)
DATES = (Kind.DATE, Kind.DATETIME)


@dataclass(frozen=True)
class Value:
    sql: str
    kind: Kind
    scale: int | None = None  # decimals shown; None for a double that shows as many as it needs
    held: int = 0  # decimals that a DECIMAL carries; a quotient carries more than it shows
    constant: str | int | Decimal | float | None = None
    collation: str = ""  # "bin" respects case, "binary" trailing spaces too
    columns: tuple[str, ...] = ()  # those it was computed from, for messages
    # An input column that nothing has changed keeps its own type in the result.
    stored: tuple[str, pl.DataType] | None = None
    origin: str | None = None  # and this is its name there

    @property
    def carried(self) -> str:
        """What to select in order to hand the value to an outer query."""
        return self.stored[0] if self.stored else self.sql

    def at(self, sql: str) -> "Value":
        """The same value, read from where `carried` was put."""
        moved = stored(sql, self.stored[1]) if self.stored else replace(self, sql=sql, constant=None)
        return replace(moved, collation=self.collation, columns=self.columns, origin=self.origin)


NULL = Value("NULL", Kind.NULL)


def decimal(sql: str, scale: int, held: int | None = None) -> Value:
    held = scale if held is None else held
    return Value(f"CAST({sql} AS DECIMAL(38, {held}))", Kind.DECIMAL, min(scale, held), held)


def integer(sql: str) -> Value:
    return Value(f"CAST({sql} AS BIGINT)", Kind.INT)


def quote(text: str) -> str:
    quoted = "'" + text.replace("'", "''") + "'"
    return "(" + quoted.replace("\0", "' || chr(0) || '") + ")" if "\0" in text else quoted


def text_literal(text: str) -> Value:
    return Value(quote(text), Kind.TEXT, constant=text)


def number_literal(text: str) -> Value:
    try:
        number = Decimal(text)
    except ArithmeticError:
        raise SqlError(tr(f"{text} is not a number.", f"{text} 不是数字。")) from None
    if "e" in text.lower() or len(text) > 38:
        return Value(f"CAST('{number}' AS DOUBLE)", Kind.DOUBLE, constant=float(number))
    if "." not in text and -(2**63) <= number < 2**63:
        return replace(integer(str(number)), constant=int(number))
    return replace(decimal(f"'{number:f}'", len(text.partition(".")[2])), constant=number)


def stored(sql: str, dtype: pl.DataType) -> Value:
    """A column of a frame, as MySQL would see it."""
    return replace(_read(sql, dtype), stored=(sql, dtype))


def _read(sql: str, dtype: pl.DataType) -> Value:
    if dtype == pl.String:
        return Value(sql, Kind.TEXT)
    if dtype == pl.Null:
        return NULL
    if dtype == pl.Boolean:
        return Value(sql, Kind.BOOL)
    if isinstance(dtype, pl.Decimal) or dtype in (pl.UInt64, pl.Int128):
        return decimal(sql, getattr(dtype, "scale", 0))
    if dtype.is_integer():
        return integer(sql)
    if dtype.is_float():  # MySQL has neither NaN nor infinity
        return Value(f"(CASE WHEN isfinite({sql}) THEN CAST({sql} AS DOUBLE) END)", Kind.DOUBLE)
    if dtype == pl.Date:
        return Value(sql, Kind.DATE)
    if isinstance(dtype, pl.Datetime):
        local = f"timezone({quote(dtype.time_zone)}, {sql})" if dtype.time_zone else sql
        return Value(f"CAST({local} AS TIMESTAMP)", Kind.DATETIME)
    if dtype == pl.Time:
        return Value(f"CAST({sql} AS TIME)", Kind.TIME)
    if dtype == JSON:  # a column of mixed types, too, whose text must read without quotes
        return Value(unquoted(sql), Kind.TEXT)
    if dtype.is_nested():
        return Value(f"CAST(to_json({sql}) AS VARCHAR)", Kind.JSON)
    if isinstance(dtype, pl.Duration):
        return Value(f"CAST(to_microseconds({sql}) AS VARCHAR)", Kind.TEXT)
    return Value(f"lower(hex({sql}))" if dtype == pl.Binary else f"CAST({sql} AS VARCHAR)", Kind.TEXT)


def unquoted(json: str) -> str:
    return fill("CASE WHEN starts_with(#0, '\"') THEN json_extract_string(#0, '$') ELSE #0 END", json)


_SLOT = re.compile(r"#([0-9]+)")
_LITERAL = re.compile(r"'[^']*'|-?[0-9]+")


def fill(template: str, *arguments: str) -> str:
    """Put SQL in place of #0, #1 and so on. Long SQL that is used twice is computed once.

    Otherwise nested calls would grow exponentially.
    """
    uses = _SLOT.findall(template)
    named = {index: sql for index, sql in enumerate(arguments) if not _LITERAL.fullmatch(sql)}
    if sum(len(sql) * (uses.count(str(index)) - 1) for index, sql in named.items()) < 400:
        return "(" + _SLOT.sub(lambda slot: arguments[int(slot[1])], template) + ")"
    body = _SLOT.sub(
        lambda slot: f"v.a{slot[1]}" if int(slot[1]) in named else arguments[int(slot[1])], template
    )
    fields = ", ".join(f"a{index} := {sql}" for index, sql in named.items())
    return f"list_transform([struct_pack({fields})], lambda v: {body})[1]"

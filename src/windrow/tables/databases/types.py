"""Column types, in terms that all databases share."""

import re
from dataclasses import dataclass
from typing import Literal

import polars as pl

from windrow.tables.frames import HIDDEN, JSON

Kind = Literal[
    "text", "integer", "decimal", "float", "boolean", "date", "datetime", "instant", "time", "binary", "json",
    "any",  # SQLite's column without a type
    "other",  # takes text, which the server checks
]  # fmt: skip


@dataclass(frozen=True)
class Type:
    kind: Kind
    size: int | None = None  # characters of text, bits of an integer or a float, digits of a decimal
    scale: int | None = None  # digits after the point, of a decimal or of seconds
    most_bytes: int | None = None
    unsigned: bool = False
    packed: bool = False  # MySQL's BIT, which would take the bytes of a number's text
    parsed: bool = False  # MySQL's own JSON, which keeps most numbers as doubles
    array: bool = False  # PostgreSQL's
    pattern: str | None = None  # the server would change a text that does not match it


@dataclass(frozen=True)
class Column:
    name: str
    type: Type
    declared: str  # the type as the database spells it
    self_filling: bool = False  # it has a default, a counter or a formula
    charset: str | None = None  # if it may lack some of Unicode
    constant_default: bool = False  # what it fills itself with is the same for every row


def is_constant(default: str | None) -> bool:
    """Whether a column's default, as SQL, is a plain value rather than a counter, a clock or a formula."""
    value = r"\w*'(?:[^']|'')*'|\"[^\"]*\"|[-+]?[\d.]+|true|false|null"
    return bool(re.fullmatch(rf"\(?(?:{value})\)?(?:::[\w .\"\[\]]+)?", default or "", re.IGNORECASE))


@dataclass(frozen=True)
class Index:
    name: str
    columns: tuple[str, ...]  # "" stands for an expression
    unique: bool
    definition: str = ""  # what the database needs to create it again


NUMBERS: tuple[Kind, ...] = ("integer", "float", "decimal")
TEXT = Type("text")
INTEGER = Type("integer", 64)
FLOAT = Type("float", 64)
DOCUMENT = Type("json")

# Then a column's name. Rows that have this mark got that column from one of JSON documents, where "12" is
# not 12. Without it, such cells are a mix of numbers and text.
DOCUMENTS_MARK = f"{HIDDEN}documents:"


class Odd(str):
    """What a server holds in a column although its type has no such value: 0000-00-00, 30:00:00, infinity."""


_PLAIN: dict[Kind, pl.DataType] = {
    "text": pl.String(),
    "integer": pl.Int64(),
    "float": pl.Float64(),
    "boolean": pl.Boolean(),
    "date": pl.Date(),
    "datetime": pl.Datetime("us"),
    "time": pl.Time(),
    "binary": pl.Binary(),
    "json": JSON,
}


def type_for(dtype: pl.DataType) -> Type:
    """The type of a new column for these values."""
    if dtype == JSON or dtype.is_nested():
        return DOCUMENT
    if isinstance(dtype, pl.Decimal):
        return Type("decimal", scale=dtype.scale)
    if dtype.is_integer():
        return Type("decimal", scale=0) if dtype in (pl.UInt64, pl.Int128, pl.UInt128) else INTEGER
    if dtype.is_float():
        return FLOAT
    if isinstance(dtype, pl.Datetime):
        return Type("instant" if dtype.time_zone else "datetime", scale=6)
    return next((Type(kind) for kind, plain in _PLAIN.items() if plain == dtype), TEXT)


def dtype_for(type: Type) -> pl.DataType | None:
    """What a column of this type is read as, where the type settles that."""
    if type.kind == "decimal" and type.scale is not None and 0 <= type.scale <= 38:
        return pl.Decimal(38, type.scale)
    return pl.Datetime("us", "UTC") if type.kind == "instant" else _PLAIN.get(type.kind)

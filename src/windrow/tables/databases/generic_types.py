"""Column types by way of SQLAlchemy, and where Oracle and SQL Server need more than its portable ones."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mssql, oracle

from windrow.tables.databases.types import Column, Kind, Type

_KINDS: list[tuple[type, Kind]] = [
    (sa.Boolean, "boolean"),
    (sa.Integer, "integer"),
    (sa.Float, "float"),
    (sa.Numeric, "decimal"),
    (sa.DateTime, "datetime"),
    (sa.Date, "date"),
    (sa.Time, "time"),
    (sa.LargeBinary, "binary"),
    (sa.VARBINARY, "binary"),
    (sa.String, "text"),
    (object, "other"),
]
_PORTABLE: dict[Kind, Any] = {
    "integer": sa.BigInteger(),
    "float": sa.Double(),
    "boolean": sa.Boolean(),
    "date": sa.Date(),
    "datetime": sa.DateTime(),
    "instant": sa.DateTime(timezone=True),
    "time": sa.Time(),
    "binary": sa.LargeBinary(),
}
# The portable date-time is DATE in Oracle and DATETIME in SQL Server, which keep seconds and 300ths of one.
_SPELLINGS: dict[str, dict[Kind, str]] = {
    "oracle": {
        "datetime": "TIMESTAMP(6)",
        "instant": "TIMESTAMP(6) WITH TIME ZONE",
        "time": "VARCHAR2(15)",  # it has no type for a time of day
        "float": "BINARY_DOUBLE",
    },
    "mssql": {"datetime": "DATETIME2(6)", "instant": "DATETIMEOFFSET(6)"},
}
_KEY_CHARACTERS = 440  # SQL Server indexes 900 bytes


def sql_type(type: Type, key_width: int, dialect: sa.Dialect) -> str:
    if spelled := _SPELLINGS.get(dialect.name, {}).get(type.kind):
        return spelled
    if type.kind == "decimal":
        return str(sa.Numeric(38, type.scale or 0).compile(dialect))
    size = _KEY_CHARACTERS // key_width if key_width else type.size
    return str(_PORTABLE.get(type.kind, sa.Unicode(size) if size else sa.UnicodeText()).compile(dialect))


def column_type(type: Any, dialect: sa.Dialect) -> Type:
    """The type of a column that SQLAlchemy has inspected."""
    kind = next(kind for base, kind in _KINDS if isinstance(type, base))
    if kind == "decimal":
        return Type(kind, type.precision, type.scale)
    if isinstance(type, mssql.DATETIMEOFFSET) or (kind == "datetime" and type.timezone):
        return Type("instant", scale=_second_digits(type, dialect))
    if isinstance(type, mssql.SMALLDATETIME):
        return Type(kind, scale=0, pattern=".*:00")
    if kind in ("datetime", "time"):
        return Type(kind, scale=_second_digits(type, dialect))
    return Type(kind, type.length if kind == "text" else None)


def _second_digits(type: Any, dialect: sa.Dialect) -> int | None:
    if isinstance(type, oracle.DATE):
        return 0
    if dialect.name == "mssql" and isinstance(type, sa.DATETIME):
        return 2
    digits = getattr(type, "precision", None)
    return None if digits is None else min(int(digits), 6)


def bound_type(cells: Sequence[Any], dialect: sa.Dialect) -> Any:
    """What the driver must be told of these values. Oracle's would send a date-time as DATE."""
    if dialect.name == "oracle" and any(isinstance(cell, datetime) for cell in cells):
        return oracle.TIMESTAMP()
    return None


def is_lob(column: Column, dialect: sa.Dialect) -> bool:
    return dialect.name == "oracle" and column.declared in ("CLOB", "NCLOB", "BLOB")


def differ(first: str, second: str, column: Column, dialect: sa.Dialect) -> str:
    unequal = f"{first} <> {second}"
    if is_lob(column, dialect):
        unequal = f"DBMS_LOB.COMPARE({first}, {second}) <> 0"
    elif dialect.name == "mssql" and column.type.kind in ("text", "binary"):
        # TEXT, NTEXT and IMAGE have no <>, and that of other text ignores case and spaces at the end.
        whole = "CAST({} AS NVARCHAR(MAX))" if column.type.kind == "text" else "{}"
        unequal = " <> ".join(f"CAST({whole.format(side)} AS VARBINARY(MAX))" for side in (first, second))
    one_null = f"{first} IS NULL AND {second} IS NOT NULL OR {first} IS NOT NULL AND {second} IS NULL"
    return f"({unequal} OR {one_null})"

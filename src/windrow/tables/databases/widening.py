"""Which type a column should change to, so that it takes new values."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from windrow.tables.databases import fitting
from windrow.tables.databases.database import Database
from windrow.tables.databases.types import FLOAT, INTEGER, NUMBERS, TEXT, Column, Type

_FINEST_DECIMAL = 30  # MySQL's limit
_TOO_BIG_FOR_FLOAT = f"NOT BETWEEN -{2**53} AND {2**53}"
_LONGEST_VARCHAR = 512  # MySQL can still index that


@dataclass(frozen=True)
class Widening:
    """What settles how far one column may change."""

    db: Database
    ours: bool  # Windrow defined it
    made_now: bool  # in this run
    is_key: bool
    is_empty: Callable[[], bool]
    has_value: Callable[[str], bool]  # one that meets this SQL test

    def wanted_type(self, column: Column, values: pl.Series, incoming: Type) -> Type | None:
        """A type that holds the column's values and these too, if its own does not.

        `incoming` is the type that a new column would get for them.
        """
        type, ours = column.type, self.ours
        # Where the database has no such type of its own, the column is read back as another.
        if self.db.spell(incoming) == self.db.spell(type):
            incoming = type
        if incoming.kind != type.kind and type.kind != "any":
            undecided = type.kind == "text" or (self.made_now and type.kind == "json")
            if undecided and not self.is_key and self.is_empty():
                return incoming
            if self.made_now and type.kind != "text" and not self._both_hold(column, incoming, values):
                return TEXT
        if type.kind == "text":
            text = fitting.text_of(values)
            long = fitting.too_long(text, type)
            if long is None or not long.any():
                return None
            size = 1 << max(text.drop_nulls().str.len_chars().unique()).bit_length()
            return Type("text", size) if type.size and size <= _LONGEST_VARCHAR and not ours else TEXT
        if type.kind in ("integer", "decimal") and (ours or type.size != 64):
            return self._wider_number(column, values, incoming)
        return None

    def _both_hold(self, column: Column, incoming: Type, values: pl.Series) -> bool:
        """Whether numbers of two kinds can share a column of numbers."""
        if column.type.kind not in NUMBERS or incoming.kind not in NUMBERS:
            return False
        wider = self._wider_number(column, values, incoming) if column.type.kind != "float" else None
        if wider and wider.kind == "decimal" and incoming == FLOAT:
            return False
        return fitting.fit(values, replace(column, type=wider or column.type), self.db, True).faults is None

    def _wider_number(self, column: Column, values: pl.Series, incoming: Type) -> Type | None:
        type = column.type
        if fitting.fit(values, column, self.db, True).faults is None:
            return None
        parts = fitting.digits(fitting.text_of(values).str.strip_chars())
        if type.kind == "integer" and type.size != 64:
            wide = replace(INTEGER, unsigned=type.unsigned)
            whole = parts["plain"].cast(pl.Int128, strict=False)
            helps = fitting.out_of_range(whole, type) & ~fitting.out_of_range(whole, wide)
            return wide if helps.any() else None
        if not self.ours:
            return None
        if type.kind == "integer" and incoming == FLOAT and not self.has_value(_TOO_BIG_FOR_FLOAT):
            return FLOAT
        scales = parts.drop_nulls("plain")["fraction"].str.len_bytes()
        scale = max(scales.filter(scales <= _FINEST_DECIMAL).unique(), default=0)
        if scale > (type.scale or 0) or (type.kind == "integer" and incoming.kind == "decimal"):
            return Type("decimal", scale=scale)
        return None

"""SQLite, through Python's own driver."""

import json
import re
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from windrow.language import tr
from windrow.tables.databases.database import OURS, SLOT, Database
from windrow.tables.databases.names import index_name
from windrow.tables.databases.types import Column, Index, Kind, Type, is_constant
from windrow.tables.frames import JSON

_LOCK_SECONDS = 60
# SQLite converts a value by words in the column's type. The order is that of its own rules.
_KINDS: list[tuple[str, Kind]] = [
    ("INT", "integer"),
    ("JSON", "json"),
    ("CHAR|CLOB|TEXT", "text"),
    ("DECIMAL_BLOB", "decimal"),
    ("BLOB|^$", "any"),
    ("BOOL", "boolean"),
    ("TIMESTAMPTZ", "instant"),
    ("DATETIME|TIMESTAMP", "datetime"),
    ("DATE", "date"),
    ("TIME", "time"),
    ("REAL|FLOA|DOUB|NUM|DEC", "float"),
    ("", "other"),
]
# Where SQLite's own conversion differs from `frames.as_text`. Of a float it would print only 15 digits.
_AS_TEXT: dict[Kind, Callable[[Any], str]] = {
    "boolean": lambda truth: "true" if truth else "false",
    "float": lambda number: _float_text(number),
    "binary": bytes.hex,
}
_NAME = r"""(?:"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]|'[^']*'|[^\s(]+)"""


class SQLite(Database):
    driver_error = sqlite3.Error
    placeholder = "?"
    table_names_ignore_case = True
    longest_name = 1000
    type_names: ClassVar[Mapping[Kind, str]] = {
        "text": "TEXT",
        "integer": "INTEGER",
        # "BLOB" and "TEXT" in these two keep SQLite from rounding long numbers.
        "decimal": "DECIMAL_BLOB(38,{scale})",
        "json": "JSON_TEXT",
        "float": "REAL",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "datetime": "DATETIME",
        "instant": "TIMESTAMPTZ",
        "time": "TIME",
        "binary": "BLOB",
        "any": "",
        "other": "TEXT",
    }

    def open(self) -> sqlite3.Connection:
        path = Path(self.address.database)
        if self.access == "write":
            path.parent.mkdir(parents=True, exist_ok=True)
        elif self.access == "read" and not path.exists():
            raise self.address.error(tr("there is no such file.", "文件不存在。"))
        # No URI, which cannot name a Windows share. Nor read-only: after a crash, even a reader has to
        # roll back the journal.
        file = path if self.access == "write" or path.exists() else ":memory:"
        connection = sqlite3.connect(
            file, timeout=_LOCK_SECONDS, isolation_level=None, check_same_thread=False
        )
        if self.access == "read":
            connection.execute("PRAGMA query_only = ON")
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO create files
        return connection

    def blames_values(self, error: Exception) -> bool:
        return isinstance(error, sqlite3.IntegrityError | sqlite3.DataError)

    def begin(self) -> None:
        self.run("BEGIN IMMEDIATE" if self.access == "write" else "BEGIN")

    def tables(self) -> list[str]:
        return [
            name for (name,) in self.run("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
        ]

    def columns(self, table: str) -> list[Column]:
        found = self.run(f"SELECT name, type, dflt_value, pk, hidden FROM pragma_table_xinfo({SLOT})", table)
        return [
            Column(
                name,
                _type(declared),
                declared,
                default is not None or bool(primary or generated),
                constant_default=is_constant(default),
            )
            for name, declared, default, primary, generated in found
        ]

    def indexes(self, table: str) -> list[Index]:
        indexes = []
        for name, unique, sql in self.run(
            f'SELECT name, "unique", sql FROM pragma_index_list({SLOT}) JOIN sqlite_master USING (name)',
            table,
        ):
            columns = self.run(f"SELECT coalesce(name, '') FROM pragma_index_info({SLOT})", name)
            indexes.append(Index(name, tuple(column for (column,) in columns), bool(unique), sql or ""))
        # An INTEGER PRIMARY KEY is the table's own order, and is listed as no index.
        primary = self.run(f"SELECT name FROM pragma_table_info({SLOT}) WHERE pk ORDER BY pk", table)
        return [*indexes, Index("", tuple(name for (name,) in primary), True)] if primary else indexes

    def is_ours(self, table: str) -> bool:
        return OURS in self._definition(table)

    def referrers(self, table: str) -> list[str]:
        found = self.run(
            "SELECT m.name FROM sqlite_master m, pragma_foreign_key_list(m.name) k "
            f"WHERE m.type = 'table' AND k.\"table\" = {SLOT} COLLATE NOCASE AND m.name <> {SLOT}",
            table,
            table,
        )
        return [name for (name,) in found]

    def create(self, table: str, types: Mapping[str, Type], key: Sequence[str] = ()) -> None:
        with self.transaction():
            self.run(f"CREATE TABLE {self.quote(table)} (/* {OURS} */ {self.definitions(types)})")
            if key:
                self.create_index(table, index_name(table), key, unique=True)

    def create_like(self, table: str, model: str) -> None:
        def moved(sql: str, head: str, new_head: str) -> str:
            return re.sub(head, lambda _: new_head, sql, count=1, flags=re.IGNORECASE)

        name = self.quote(table)
        with self.transaction():
            self.run(moved(self._definition(model), rf"^CREATE TABLE\s*{_NAME}", f"CREATE TABLE {name}"))
            for index in self.indexes(model):
                if index.unique and index.definition:
                    head = f"CREATE UNIQUE INDEX {self.quote(index_name(table))} ON {name}"
                    self.run(moved(index.definition, rf"^CREATE UNIQUE INDEX\s*{_NAME}\s*ON\s*{_NAME}", head))

    def retype(self, table: str, column: Column, type: Type) -> None:
        # SQLite cannot alter a type, so the table is made again. Only columns that Windrow defined get here.
        name, changed = self.quote(table), self.quote(column.name)
        old, new = f"{changed} {column.declared}", f"{changed} {self.spell(type)}"
        converted = changed
        if type.kind == "text" and column.type.kind in _AS_TEXT:
            self.connection.create_function("windrow_text", 1, _AS_TEXT[column.type.kind])
            converted = f"CASE WHEN {changed} IS NOT NULL THEN windrow_text({changed}) END"
        with self.transaction():
            names = [each.name for each in self.columns(table)]
            values = ", ".join(converted if each == column.name else self.quote(each) for each in names)
            definition, attached = self._definition(table), self._attached(table, "index", "trigger")
            self.run(f"CREATE TEMPORARY TABLE _windrow_copy AS SELECT {values} FROM {name} ORDER BY _rowid_")
            self.drop(table)
            self.run(definition.replace(old, new, 1))
            self.run(f"INSERT INTO {name} ({self.listed(names)}) SELECT * FROM _windrow_copy")
            self.drop("_windrow_copy")
            for sql in attached:
                self.run(sql)

    def rename(self, table: str, name: str) -> None:
        # Otherwise a view on the table that was just dropped makes every rename fail.
        self.run("PRAGMA legacy_alter_table = ON")
        super().rename(table, name)

    def swap(self, table: str, staged: str, indexes: Sequence[Index]) -> None:
        with self.transaction():
            triggers = self._attached(table, "trigger")
            self.drop(table)
            self.rename(staged, table)
            for sql in filter(None, [*(index.definition for index in indexes), *triggers]):
                self.run(sql)

    def bindable(self, values: pl.Series, type: Type) -> list[Any]:
        if type.kind == "decimal":
            return [None if text is None else _number(text) for text in values]
        if values.dtype == JSON:
            return [text and self.adapt(_scalar(text)) for text in values.ext.storage()]
        return values.to_list()

    def adapt(self, value: Any) -> Any:
        if isinstance(value, Decimal) or type(value) is int:  # the driver refuses an integer past 64 bits
            return _number(str(value))
        return str(value) if isinstance(value, date | time | timedelta) else value

    def exactly(self, value: str, column: Column) -> str:
        return f"{value} COLLATE BINARY"

    def differ(self, first: str, second: str, column: Column) -> str:
        return f"{first} IS NOT {second}"

    def _definition(self, table: str) -> str:
        return "".join(self._attached(table, "table"))

    def _attached(self, table: str, *types: str) -> list[str]:
        found = self.run(f"SELECT type, sql FROM sqlite_master WHERE tbl_name = {SLOT} COLLATE NOCASE", table)
        return [sql for type, sql in found if sql and type in types]


def _scalar(cell: str) -> Any:
    """A number or text among mixed cells as itself. What is nested stays JSON."""
    value = json.loads(cell)
    return value if isinstance(value, str | int | float) else cell


def _float_text(number: float) -> str:
    text = repr(number)
    return pl.Series([number]).cast(pl.String).item() if "e" in text else text.removesuffix(".0")


def _type(declared: str) -> Type:
    kind = next(kind for words, kind in _KINDS if re.search(words, declared, re.IGNORECASE))
    if kind == "decimal":
        return Type(kind, scale=int(re.findall(r"\d+", "0 " + declared)[-1]))
    return Type(kind, 64 if kind in ("integer", "float") else None)


def _number(text: str) -> int | float | str:
    """A decimal as a number, so that SQL can sort and compare it; as text if that would change it."""
    exact = Decimal(text)
    if exact == exact.to_integral_value() and abs(exact) < 2**63:
        return int(exact)
    return float(text) if Decimal(repr(float(text))) == exact else text

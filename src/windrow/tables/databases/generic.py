"""Any other database that SQLAlchemy has a dialect for. Its columns are never retyped."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import polars as pl
import sqlalchemy as sa

from windrow.tables.databases.database import SLOT, Database, Row
from windrow.tables.databases.names import index_name
from windrow.tables.databases.types import INTEGER, Column, Index, Kind, Type

_FROM_TEXT: dict[Kind, Any] = {
    "decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "instant": datetime.fromisoformat,
    "time": time.fromisoformat,
}
_KINDS: list[tuple[type, Kind]] = [
    (sa.Boolean, "boolean"),
    (sa.Integer, "integer"),
    (sa.Float, "float"),
    (sa.Numeric, "decimal"),
    (sa.DateTime, "datetime"),
    (sa.Date, "date"),
    (sa.Time, "time"),
    (sa.LargeBinary, "binary"),
    (sa.String, "text"),
    (object, "other"),
]
_KEY_CHARACTERS = 440  # SQL Server indexes 900 bytes


class Generic(Database):
    # A missing driver is an ImportError.
    driver_error = (sa.exc.SQLAlchemyError, ImportError)
    table_names_ignore_case = True
    can_retype = False

    def open(self) -> sa.Connection:
        self.in_transaction = False
        engine = sa.create_engine(self.address.url, poolclass=sa.NullPool, hide_parameters=True)
        self.longest_name = min(engine.dialect.max_identifier_length, 128)
        return engine.connect()

    def explain(self, error: Exception) -> str:
        return " ".join(str(getattr(error, "orig", None) or error).split())

    def blames_values(self, error: Exception) -> bool:
        return isinstance(error, sa.exc.DataError | sa.exc.IntegrityError)

    def is_lost(self) -> bool:
        return bool(self.connection.invalidated)

    def execute(self, sql: str, *values: Any) -> tuple[list[Row], int]:
        result = self.stream(sql, values)
        with self.translating():
            rows: list[Row] = list(map(tuple, result)) if result.returns_rows else []
            if not self.in_transaction and self.access != "read":
                self.connection.commit()
            return rows, result.rowcount

    def stream(self, sql: str, values: Row) -> Any:
        numbers = itertools.count()
        text = re.sub(SLOT, lambda _: f":p{next(numbers)} ", sql.replace(":", r"\:"))
        with self.translating():
            return self.connection.execute(sa.text(text), {f"p{n}": value for n, value in enumerate(values)})

    def names_in(self, cursor: Any) -> list[str]:
        return list(cursor.keys()) if cursor.returns_rows else []

    def begin(self) -> None:
        self.in_transaction = True

    def commit(self) -> None:
        self.in_transaction = False
        with self.translating():
            self.connection.commit()

    def rollback(self) -> None:
        self.in_transaction = False
        with self.translating():
            self.connection.rollback()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        with self.translating(), self.connection.begin_nested():
            yield

    def quote(self, name: str) -> str:
        quoted: str = self.connection.dialect.identifier_preparer.quote(name)
        # `text` doubles the percent signs itself, where the driver needs that.
        return quoted if quoted.count("%") == name.count("%") else quoted.replace("%%", "%")

    def _inspect(self, question: str, *about: str) -> Any:
        with self.translating():
            return getattr(sa.inspect(self.connection), question)(*about)

    def tables(self) -> list[str]:
        return [*self._inspect("get_table_names"), *self._inspect("get_view_names")]

    def columns(self, table: str) -> list[Column]:
        return [
            Column(each["name"], _type(each["type"]), str(each["type"]), bool(each.get("default")))
            for each in self._inspect("get_columns", table)
        ]

    def indexes(self, table: str) -> list[Index]:
        found = [
            Index(each["name"], tuple(name or "" for name in each["column_names"]), bool(each["unique"]))
            for each in self._inspect("get_indexes", table)
        ]
        primary = self._inspect("get_pk_constraint", table)["constrained_columns"]
        return [*found, Index("", tuple(primary), True)] if primary else found

    def referrers(self, table: str) -> list[str]:
        return [
            name
            for (_, name), keys in self._inspect("get_multi_foreign_keys").items()
            if name != table and any(key["referred_table"] == table for key in keys)
        ]

    def spell(self, type: Type, key_width: int = 0) -> str:
        types: dict[Kind, Any] = {
            "integer": sa.BigInteger(),
            "float": sa.Double(),
            "decimal": sa.Numeric(38, type.scale or 0),
            "boolean": sa.Boolean(),
            "date": sa.Date(),
            "datetime": sa.DateTime(),
            "instant": sa.DateTime(timezone=True),
            "time": sa.Time(),
            "binary": sa.LargeBinary(),
        }
        size = _KEY_CHARACTERS // key_width if key_width else type.size
        text = sa.Unicode(size) if size else sa.UnicodeText()
        return str(types.get(type.kind, text).compile(self.connection.dialect))

    def create(self, table: str, types: Mapping[str, Type], key: Sequence[str] = ()) -> None:
        with self.transaction():
            self.run(f"CREATE TABLE {self.quote(table)} ({self.definitions(types, key)})")
            if key:
                self.create_index(table, index_name(table), key, unique=True)

    def create_like(self, table: str, model: str) -> None:
        unique = next((index.columns for index in self.indexes(model) if index.unique), ())
        self.create(table, {column.name: column.type for column in self.columns(model)}, unique)

    def create_scratch(self, name: str, model: str, columns: Sequence[str], position: str) -> None:
        types = {column.name: column.type for column in self.columns(model) if column.name in columns}
        self.create(name, {position: INTEGER, **types})

    def rename(self, table: str, name: str) -> None:
        # Databases agree on no way to rename. A kill in between leaves `table` to be copied again.
        self.create_like(name, table)
        self.refill(name, table, [column.name for column in self.columns(table)])
        self.drop(table)

    def drop(self, table: str) -> None:
        if table in self.tables():
            self.run(f"DROP TABLE {self.quote(table)}")

    def insert(self, table: str, rows: pl.DataFrame, types: Mapping[str, Type]) -> None:
        columns = []
        for values in rows:
            read = _FROM_TEXT.get(types[values.name].kind)
            columns.append([read(value) if read and value else value for value in values.to_list()])
        if self.connection.dialect.name == "sqlite":  # its driver takes these only as text
            columns = [values.to_list() for values in rows]
        slots = ", ".join(f":p{n}" for n in range(rows.width))
        head = f"INSERT INTO {self.quote(table)} ({self.listed(rows.columns)})".replace(":", r"\:")
        bound = [{f"p{n}": value for n, value in enumerate(row)} for row in zip(*columns, strict=True)]
        with self.translating():
            self.connection.execute(sa.text(f"{head} VALUES ({slots})"), bound)

    def differ(self, first: str, second: str) -> str:
        one_null = f"{first} IS NULL AND {second} IS NOT NULL OR {first} IS NOT NULL AND {second} IS NULL"
        return f"({first} <> {second} OR {one_null})"

    def update_from(
        self, table: str, scratch: str, columns: Sequence[str], key: Sequence[str], condition: str
    ) -> None:
        # Nor do they agree on updating from a join, so the changed rows make a round trip.
        target = self.quote(table)
        changed = self.run(
            f"SELECT {self.listed([*columns, *key], 's.')} "
            f"FROM {self.quote(scratch)} s JOIN {target} t ON {condition}"
        )
        changes = ", ".join(f"{self.quote(name)} = {SLOT}" for name in columns)
        same = " AND ".join(f"{self.quote(name)} = {SLOT}" for name in key)
        for row in changed:
            self.run(f"UPDATE {target} SET {changes} WHERE {same}", *row)


def _type(type: Any) -> Type:
    kind = next(kind for base, kind in _KINDS if isinstance(type, base))
    if kind == "decimal":
        return Type(kind, type.precision, type.scale)
    if kind == "datetime" and type.timezone:
        return Type("instant")
    return Type(kind, type.length if kind == "text" else None)

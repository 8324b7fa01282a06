"""Any other database that SQLAlchemy has a dialect for. Its columns are never retyped."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

import polars as pl
import sqlalchemy as sa

from windrow.tables.databases.database import SLOT, Database, Denied, Incoming, Row
from windrow.tables.databases.generic_types import bound_type, column_type, differ, is_lob, sql_type
from windrow.tables.databases.names import index_name
from windrow.tables.databases.types import INTEGER, Column, Index, Kind, Type, is_constant


def _in_utc(text: str) -> datetime:
    """The drivers of Oracle and SQL Server send the clock's reading, and leave out its zone."""
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment


_FROM_TEXT: dict[Kind, Any] = {
    "decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "instant": _in_utc,
    "time": time.fromisoformat,
}
# Oracle's codes, SQL Server's, and PostgreSQL's words.
_NO_RIGHT = r"ORA-01031|ORA-01950|\((?:229|262|1088|2760)\)|permission denied|must be owner"


class Generic(Database):
    # A missing driver is an ImportError.
    driver_error = (sa.exc.SQLAlchemyError, ImportError)
    table_names_ignore_case = True
    can_retype = False
    most_bound_values = 2000  # SQL Server takes 2,100

    def open(self) -> sa.Connection:
        self.in_transaction = False
        engine = sa.create_engine(self.address.url, poolclass=sa.NullPool, hide_parameters=True)
        self.longest_name = min(engine.dialect.max_identifier_length, 128)
        self.from_nowhere = " FROM DUAL" if engine.dialect.name == "oracle" else ""
        return engine.connect()

    def use_own_sql(self) -> None:
        if self.connection.dialect.name == "oracle" and self.access != "read":
            self.run("ALTER SESSION SET TIME_ZONE = '+00:00'")

    def explain(self, error: Exception) -> str:
        return " ".join(str(getattr(error, "orig", None) or error).split())

    def blames_values(self, error: Exception) -> bool:
        return isinstance(error, sa.exc.DataError | sa.exc.IntegrityError)

    def blames_rights(self, error: Exception) -> bool:
        return bool(re.search(_NO_RIGHT, self.explain(error)))

    def is_lost(self) -> bool:
        return bool(self.connection.invalidated)

    def execute(self, sql: str, *values: Any) -> tuple[list[Row], int]:
        try:
            result = self.stream(sql, values)
        except Denied:
            if not self.in_transaction:
                self.rollback()
            raise
        with self.translating():
            rows: list[Row] = list(map(tuple, result)) if result.returns_rows else []
            if not self.in_transaction and self.access != "read":
                self.connection.commit()
            return rows, result.rowcount

    def stream(self, sql: str, values: Row) -> Any:
        numbers = itertools.count()
        text = re.sub(SLOT, lambda _: f":p{next(numbers)} ", sql.replace(":", r"\:"))
        return self._bound(text, [values])

    def _bound(self, text: str, rows: Sequence[Row]) -> Any:
        """Run a statement for each row of values, which it names :p0, :p1 and so on."""
        dialect = self.connection.dialect
        types = [bound_type(cells, dialect) for cells in zip(*rows, strict=True)]
        typed = [sa.bindparam(f"p{n}", type_=type) for n, type in enumerate(types) if type is not None]
        named = [{f"p{n}": value for n, value in enumerate(row)} for row in rows]
        with self.translating():
            return self.connection.execute(sa.text(text).bindparams(*typed), named)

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

    def schemas(self) -> list[str] | None:
        return None if self.connection.dialect.name == "sqlite" else list(self._inspect("get_schema_names"))

    def enter(self, schema: str) -> bool:
        return bool(schema == self.connection.dialect.default_schema_name)

    def tables(self) -> list[str]:
        return [*self._inspect("get_table_names"), *self._inspect("get_view_names")]

    def columns(self, table: str) -> list[Column]:
        dialect = self.connection.dialect
        return [
            Column(
                each["name"],
                column_type(each["type"], dialect),
                str(each["type"]),
                bool(each.get("default")),
                constant_default=is_constant(each.get("default")),
            )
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
        return sql_type(type, key_width, self.connection.dialect)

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
        slots = ", ".join(f":p{n}" for n in range(rows.width))
        head = f"INSERT INTO {self.quote(table)} ({self.listed(rows.columns)})".replace(":", r"\:")
        columns = [self.bindable(values, types[values.name]) for values in rows]
        self._bound(f"{head} VALUES ({slots})", list(zip(*columns, strict=True)))

    def bindable(self, values: pl.Series, type: Type) -> list[Any]:
        read = _FROM_TEXT.get(type.kind)
        if not read or self.connection.dialect.name == "sqlite":  # its driver takes these only as text
            return values.to_list()
        return [value and read(value) for value in values.to_list()]

    def inline_slot(self, column: Column) -> str:
        return f"TO_{column.declared}({SLOT})" if is_lob(column, self.connection.dialect) else SLOT

    def differ(self, first: str, second: str, column: Column) -> str:
        return differ(first, second, column, self.connection.dialect)

    def update_from(
        self, table: str, rows: Incoming, columns: Sequence[Column], key: Sequence[str], condition: str
    ) -> None:
        # Nor do they agree on updating from a join, so the changed rows make a round trip.
        target, names = self.quote(table), [each.name for each in columns]
        changed = self.run(
            f"SELECT {self.listed([*names, *key], 's.')} FROM {rows.sql} s JOIN {target} t ON {condition}",
            *rows.values,
        )
        changes = ", ".join(f"{self.quote(name)} = {SLOT}" for name in names)
        same = " AND ".join(f"{self.quote(name)} = {SLOT}" for name in key)
        for row in changed:
            self.run(f"UPDATE {target} SET {changes} WHERE {same}", *row)

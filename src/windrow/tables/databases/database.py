"""One connection to a SQL database. The subclasses hold only what differs between databases."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, ClassVar, Literal, NamedTuple

import polars as pl

from windrow.errors import WindrowError
from windrow.tables.databases.address import Address
from windrow.tables.databases.types import Column, Index, Kind, Type

Access = Literal["read", "plan", "write"]  # "plan" may write to temporary tables only
Row = Sequence[Any]

SLOT = "\0"  # stands in a statement for a bound value; no name or SQL text can hold it
OURS = "Created by Windrow (format 1)"  # the comment on a table whose definition follows the rows

FEW_SESSIONS = range(1, 5)  # an account that is limited to these has none to spare


class Rejected(WindrowError):
    """The database refused a statement because of the values in it."""


class Denied(WindrowError):
    """The account lacks a right, or the server allows no such statement."""


class Incoming(NamedTuple):
    """Rows for a statement to join: a scratch table's name, or a subquery and the values bound in it."""

    sql: str
    values: Row = ()


class Database:
    driver_error: ClassVar[type[Exception] | tuple[type[Exception], ...]]
    type_names: ClassVar[Mapping[Kind, str]]
    placeholder: ClassVar[str] = "%s"
    table_names_ignore_case = False
    longest_name = 63  # in bytes
    holds_nan = False
    can_retype = True
    most_bound_values = 20_000  # in one statement
    most_bound_bytes = 4 << 20
    from_nowhere = ""  # ends a SELECT that reads no table

    def __init__(self, address: Address, access: Access) -> None:
        self.address = address
        self.access = access
        try:
            self.connection = self.open()
        except self.driver_error as error:
            raise address.unreachable(self.explain(error)) from None

    def open(self) -> Any:
        raise NotImplementedError

    def use_own_sql(self) -> None:
        """No user's SQL will run here, so the server's settings for its dialect need not stand."""

    def close(self) -> None:
        with suppress(WindrowError), self.translating():
            self.connection.close()

    # Locks by name, which end with the session

    def can_lock(self) -> bool:
        """Whether a session may be kept for them, and leave the account enough others."""
        return False

    def try_lock(self, number: int) -> bool:
        raise NotImplementedError

    def unlock(self, number: int) -> None:
        raise NotImplementedError

    # Statements

    def explain(self, error: Exception) -> str:
        return str(error)

    def blames_values(self, error: Exception) -> bool:
        raise NotImplementedError

    def blames_rights(self, error: Exception) -> bool:
        return False

    def is_lost(self) -> bool:
        return False

    @contextmanager
    def translating(self) -> Iterator[None]:
        """Turn the driver's errors into ones that are meant for the user."""
        try:
            yield
        except self.driver_error as error:
            if self.is_lost():
                raise self.address.lost(self.explain(error)) from None
            if self.blames_values(error):
                raise Rejected(self.explain(error)) from None
            if self.blames_rights(error):
                raise Denied(str(self.address.error(self.explain(error)))) from None
            raise self.address.error(self.explain(error)) from None

    def cursor(self, sql: str, values: Row = (), cursor: Any = None) -> Any:
        """Run a statement in which `SLOT` stands for each value."""
        with self.translating():
            cursor = cursor or self.connection.cursor()
            cursor.execute(*((self.with_placeholders(sql), values) if values else (sql,)))
            return cursor

    def with_placeholders(self, sql: str) -> str:
        return (sql.replace("%", "%%") if self.placeholder == "%s" else sql).replace(SLOT, self.placeholder)

    def execute(self, sql: str, *values: Any) -> tuple[list[Row], int]:
        """The rows that a statement returns, and how many it affected."""
        cursor = self.cursor(sql, values)
        with self.translating():
            return (list(cursor.fetchall()), 0) if cursor.description else ([], cursor.rowcount)

    def execute_alone(self, sql: str, *values: Any) -> int:
        """Run a statement that allows no transaction around it. Returns how many rows it affected."""
        return self.execute(sql, *values)[1]

    def run(self, sql: str, *values: Any) -> list[Row]:
        return self.execute(sql, *values)[0]

    def names_in(self, cursor: Any) -> list[str]:
        return [column[0] for column in cursor.description or ()]

    def ask(self, sql: str, values: Row) -> Any:
        """A cursor for a user's query, all of whose rows will be fetched at once."""
        return self.cursor(sql, values)

    def stream(self, sql: str, values: Row) -> Any:
        """A cursor that fetches rows as they are asked for."""
        return self.cursor(sql, values)

    def begin(self) -> None:
        self.run("BEGIN")

    def commit(self) -> None:
        self.run("COMMIT")

    def rollback(self) -> None:
        self.run("ROLLBACK")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.begin()
        try:
            yield
            self.commit()
        except BaseException:
            with suppress(WindrowError):
                self.rollback()
            raise

    def transaction_id(self) -> str | None:
        """A name for the open transaction, if the server can later say what became of it."""
        return None

    def was_committed(self, transaction: str) -> bool | None:
        """None if the server cannot say."""
        return None

    def shares_sessions(self) -> bool:
        """Whether a pooler may give the server's session to another client between transactions."""
        return False

    @contextmanager
    def private_session(self) -> Iterator[None]:
        """A stretch of transactions whose settings, locks and temporary tables reach no other client."""
        yield

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Within a transaction, a stretch that is undone if the database rejects it."""
        self.run("SAVEPOINT attempt")
        try:
            yield
        except Rejected as rejected:
            try:
                self.run("ROLLBACK TO SAVEPOINT attempt")
            except WindrowError:  # the rejection took the whole transaction with it
                raise self.address.error(rejected) from None
            self.run("RELEASE SAVEPOINT attempt")
            raise
        self.run("RELEASE SAVEPOINT attempt")

    def quote(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def listed(self, names: Sequence[str], prefix: str = "") -> str:
        return ", ".join(prefix + self.quote(name) for name in names)

    # What is there

    def schemas(self) -> list[str] | None:
        """None if the database has no such thing, so that a dot is always part of a table's name."""
        return None

    def enter(self, schema: str) -> bool:
        """Work in one of the `schemas` from now on. False if this connection cannot."""
        return False

    def later_schema_with(self, table: str) -> str | None:
        """The schema in which the server would find this bare name, if that is not the default one."""
        return None

    def anchored(self, table: str) -> str:
        """A table's quoted name, in a form that outlasts a user's change of schema."""
        return self.quote(table)

    def tables(self) -> list[str]:
        raise NotImplementedError

    def columns(self, table: str) -> list[Column]:
        raise NotImplementedError

    def indexes(self, table: str) -> list[Index]:
        raise NotImplementedError

    def is_ours(self, table: str) -> bool:
        return False

    def may_alter(self, table: str) -> bool:
        """False if it is known beforehand that the account may not change the table's definition."""
        return True

    def referrers(self, table: str) -> list[str]:
        """The other tables that have a foreign key to this one."""
        raise NotImplementedError

    def with_rule(self, table: str, cause: str) -> str:
        """The cause of a rejection, with the rule that was broken if it gives only the rule's name."""
        return cause

    def can_drop(self, table: str) -> bool:
        """Whether what hangs on a table survives `swap`."""
        return True

    def require_transactions(self, table: str) -> None:
        pass

    def has_row(self, table: str, condition: str) -> bool:
        return bool(self.run(f"SELECT 1 FROM {self.quote(table)} WHERE {condition} LIMIT 1"))

    # Definitions

    def spell(self, type: Type, key_width: int = 0) -> str:
        """A type in this database's words. `key_width` is how many columns the key has, if this is one."""
        if type.kind == "text" and type.size:
            return f"VARCHAR({type.size})"
        return self.type_names[type.kind].format(scale=type.scale or 0)

    def definitions(self, types: Mapping[str, Type], key: Sequence[str] = ()) -> str:
        spelled = {name: self.spell(type, len(key) if name in key else 0) for name, type in types.items()}
        return ", ".join(f"{self.quote(name)} {type}" for name, type in spelled.items())

    def create(self, table: str, types: Mapping[str, Type], key: Sequence[str] = ()) -> None:
        """Create a table that `is_ours`, with a unique index on the key: all of it or nothing."""
        raise NotImplementedError

    def create_like(self, table: str, model: str) -> None:
        """Create an empty table that rejects what the model would."""
        raise NotImplementedError

    def create_index(self, table: str, name: str, columns: Sequence[str], unique: bool = False) -> None:
        what = "UNIQUE INDEX" if unique else "INDEX"
        self.run(f"CREATE {what} {self.quote(name)} ON {self.quote(table)} ({self.listed(columns)})")

    def drop_index(self, table: str, name: str) -> None:
        self.run(f"DROP INDEX {self.quote(name)}")

    def add_column(self, table: str, name: str, type: Type) -> None:
        self.run(f"ALTER TABLE {self.quote(table)} ADD {self.definitions({name: type})}")

    def retype(self, table: str, column: Column, type: Type) -> None:
        """Change a column's type, keeping its values and the rest of its definition."""
        raise NotImplementedError

    def rename(self, table: str, name: str) -> None:
        self.run(f"ALTER TABLE {self.quote(table)} RENAME TO {self.quote(name)}")

    def drop(self, table: str) -> None:
        self.run(f"DROP TABLE IF EXISTS {self.quote(table)}")

    def swap(self, table: str, staged: str, indexes: Sequence[Index]) -> None:
        """At one stroke, put `staged` in the place of `table`, with these of its indexes and its grants."""
        raise NotImplementedError

    # Rows

    def insert(self, table: str, rows: pl.DataFrame, types: Mapping[str, Type]) -> None:
        """Insert rows as `fitting.fit` leaves them, or raise `Rejected`."""
        slots = ", ".join(SLOT * rows.width)
        sql = f"INSERT INTO {self.quote(table)} ({self.listed(rows.columns)}) VALUES ({slots})"
        values = [self.bindable(column, types[column.name]) for column in rows]
        with self.translating():
            self.connection.cursor().executemany(self.with_placeholders(sql), zip(*values, strict=True))

    def bindable(self, values: pl.Series, type: Type) -> list[Any]:
        return values.to_list()

    def in_own_words(self, values: pl.Series, column: Column) -> pl.Series:
        """Values for a column of the kind "other", where their usual text is not what the server takes."""
        return values

    def lacks_characters(self, text: pl.Series, charset: str) -> pl.Series:
        """Which texts have a character that a column's `charset` does not."""
        raise NotImplementedError

    def inexact_numbers(self, numbers: Sequence[str]) -> list[str]:
        """Those of these JSON numbers that a column whose type is `parsed` would change."""
        return []

    def adapt(self, value: Any) -> Any:
        """A cell as the driver takes it."""
        return value

    def create_scratch(self, name: str, model: str, columns: Sequence[str], position: str) -> None:
        """Define a table for this connection alone, with a position and the model's types for `columns`.

        Raises Denied if there can be none. Rows go in only after `clear_scratch`, in the same transaction.
        """
        self.run(f"CREATE TEMPORARY TABLE {self.quote(name)} AS {self.no_rows(model, columns, position)}")

    def no_rows(self, model: str, columns: Sequence[str], position: str) -> str:
        chosen = f"{2**40} AS {self.quote(position)}, {self.listed(columns, 't.')}"
        # The outer join lets every column be null.
        return f"SELECT {chosen} FROM (SELECT 1 AS n) s LEFT JOIN {self.quote(model)} t ON 1 = 0 WHERE 1 = 0"

    def clear_scratch(self, name: str) -> None:
        self.run(f"DELETE FROM {self.quote(name)}")

    def drop_scratch(self, name: str) -> None:
        self.drop(name)

    def inline(self, rows: pl.DataFrame, model: str, columns: Sequence[Column]) -> Incoming:
        """Rows as a subquery, which needs no right. They have a position, and then the model's `columns`."""
        # The first part has no rows. It gives the others the types and collations of the table.
        typed = ", ".join(f"{self.inline_type(each)} AS {self.quote(each.name)}" for each in columns)
        head = f"SELECT 0 AS {self.quote(rows.columns[0])}, {typed} FROM {self.quote(model)} WHERE 1 = 0"
        row = f" UNION ALL SELECT {SLOT}, {', '.join(map(self.inline_slot, columns))}{self.from_nowhere}"
        cells = [rows.to_series(), *(self.bindable(rows[each.name], each.type) for each in columns)]
        values = [cell for each in zip(*cells, strict=True) for cell in each]
        return Incoming(f"({head}{row * rows.height})", values)

    def inline_type(self, column: Column) -> str:
        return self.quote(column.name)

    def inline_slot(self, column: Column) -> str:
        return SLOT

    def exactly(self, value: str, column: Column) -> str:
        """An expression for a value that equals another only if it is the very same."""
        return value

    def differ(self, first: str, second: str, column: Column) -> str:
        return f"{first} IS DISTINCT FROM {second}"

    def update_from(
        self, table: str, rows: Incoming, columns: Sequence[Column], key: Sequence[str], condition: str
    ) -> None:
        """Copy columns to the rows `t` of a table from the rows `s` that meet the condition."""
        changes = ", ".join(f"{name} = s.{name}" for name in (self.quote(each.name) for each in columns))
        sql = f"UPDATE {self.quote(table)} AS t SET {changes} FROM {rows.sql} s WHERE {condition}"
        self.run(sql, *rows.values)

    def delete_from(self, table: str, rows: Incoming, key: Sequence[Column], condition: str) -> None:
        """Delete the rows `t` of a table that meet the condition, which is to have the key of a row `s`."""
        names = [self.quote(each.name) for each in key]
        exact = [self.exactly(name, each) for name, each in zip(names, key, strict=True)]
        tests = (f"({each}) IN (SELECT {each} FROM {rows.sql} s)" for each in map(", ".join, (names, exact)))
        self.run(f"DELETE FROM {self.quote(table)} WHERE {' AND '.join(tests)}", *rows.values, *rows.values)

    def empty(self, table: str) -> None:
        self.run(f"DELETE FROM {self.quote(table)}")

    def refill(self, table: str, staged: str, columns: Sequence[str]) -> None:
        """At one stroke, put the rows of `staged` in the place of a table's own."""
        with self.transaction():
            self.refill_within(table, staged, columns)

    def refill_within(self, table: str, staged: str, columns: Sequence[str]) -> None:
        """`refill`, as part of the open transaction."""
        names = self.listed(columns)
        self.empty(table)
        if columns:
            self.run(f"INSERT INTO {self.quote(table)} ({names}) SELECT {names} FROM {self.quote(staged)}")

"""What the names in a query stand for."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sqlglot import exp

from windrow.errors import did_you_mean
from windrow.language import tr
from windrow.tables.frames import Schema, visible
from windrow.tables.sql.errors import SqlError, punctuation_advice
from windrow.tables.sql.values import NULL, Value, stored


@dataclass
class Relation:
    """Rows in DuckDB: a SELECT or a table's name. Besides its fields it has `o`, to sort the rows by."""

    sql: str
    columns: list[tuple[str, Value]]
    fields: list[str]  # where each column is found
    # Set if there may be more columns than are known. It collects the unknown names that were used.
    assumed: set[str] | None = None

    @classmethod
    def of(cls, name: str, schema: Schema, open: bool) -> "Relation":
        names = visible(schema)
        fields = [f"{name}_{index}_" for index in range(len(names))]
        columns = [
            (column, replace(stored(place, schema[column]), columns=(column,), origin=column))
            for column, place in zip(names, fields, strict=True)
        ]
        return cls(name, columns, fields, set() if open else None)

    def used_in(self, sql: str) -> dict[str, str]:
        """The columns that must be handed to DuckDB, by field."""
        return {
            place: name for (name, _), place in zip(self.columns, self.fields, strict=True) if place in sql
        }

    def read_as(self, alias: str) -> list[tuple[str, Value]]:
        places = zip(self.columns, self.fields, strict=True)
        return [(name, value.at(f"{alias}.{place}")) for (name, value), place in places]


@dataclass
class Table:
    name: str
    columns: list[tuple[str, Value]]
    assumed: set[str] | None = None


def lookup(columns: list[tuple[str, Value]], name: str) -> Value | None:
    """Case counts only where it tells two columns apart."""
    found = [value for known, value in columns if known == name] or [
        value for known, value in columns if known.lower() == name.lower()
    ]
    if len(found) > 1:
        raise SqlError(
            tr(
                f'There is more than one column "{name}". Write it as table.{name}.',
                f"有不止一列叫“{name}”，请写成 表名.{name}。",
            )
        )
    return found[0] if found else None


@dataclass
class Scope:
    tables: list[Table] = field(default_factory=list)
    columns: list[tuple[str, Value]] = field(default_factory=list)  # what * and bare names see
    outer: "Scope | None" = None
    order: str = "0"  # sorts the rows before any grouping
    grouped: bool = False  # whether an expression stands for a group of rows
    windows: dict[str, exp.Window] | None = None  # None where window functions may not stand
    subquery: Callable[[exp.Expr, "Scope"], Relation] | None = None

    @property
    def result_order(self) -> str:
        return f"min({self.order})" if self.grouped else self.order

    def seen(self, value: Value) -> Value:
        """Outside an aggregate, a column of a group is that of its first row."""
        return value.at(f"arg_min_null({value.carried}, {self.order})") if self.grouped else value

    def table(self, name: str) -> Table | None:
        return next((table for table in self.tables if table.name.lower() == name.lower()), None)

    def find(self, node: exp.Column) -> Value | None:
        table = self.table(node.table)
        if node.table and not table:
            return self.outer.find(node) if self.outer else None
        if value := lookup(table.columns if table else self.columns, node.name):
            return self.seen(value)
        return self.outer.find(node) if self.outer and not table else None

    def resolve(self, node: exp.Column) -> Value:
        if value := self.find(node):
            return value
        tables = [table for table in self._all_tables() if node.table.lower() in ("", table.name.lower())]
        if node.table and not tables:
            raise no_table(node.table, [table.name for table in self._all_tables()])
        for table in tables:
            if table.assumed is not None and not punctuation_advice(node.name[:1]):
                table.assumed.add(node.name)
                return NULL
        raise no_column(node.name, [name for table in tables for name, _ in table.columns])

    def _all_tables(self) -> list[Table]:
        return self.tables + (self.outer._all_tables() if self.outer else [])


def no_column(name: str, known: list[str]) -> SqlError:
    advice = punctuation_advice(name) + did_you_mean(name, known)
    return SqlError(tr(f'There is no column "{name}".', f"没有名为“{name}”的列。") + advice)


def no_table(name: str, known: list[str]) -> SqlError:
    return SqlError(tr(f'There is no table "{name}".', f"没有名为“{name}”的表。") + did_you_mean(name, known))

"""Expressions over single rows, in which a value that will not convert fails its row."""

from datetime import datetime
from functools import cached_property

import duckdb
import polars as pl
from sqlglot import exp

from windrow.language import tr
from windrow.tables.frames import CAUSE, HIDDEN, ROW, Schema
from windrow.tables.keys import text_of
from windrow.tables.sql.casts import Casts
from windrow.tables.sql.database import failure, restored, row_by_row, untyped_nulls
from windrow.tables.sql.expressions import Translator
from windrow.tables.sql.parsing import too_deep
from windrow.tables.sql.scopes import Relation, Scope, Table
from windrow.tables.sql.values import Kind, Value, quote
from windrow.tables.values.numbers import to_digits
from windrow.tables.values.work import Work


class Formulas:
    """Named expressions, each of which sees the columns and the expressions before it."""

    def __init__(self, schema: Schema, open: bool, now: datetime, seed: int) -> None:
        self.input = Relation.of("input", schema, open)
        self.columns = dict(self.input.columns)
        self.to = Casts(now, seed, strict=True)
        self.to.row = "o"
        self.results: dict[str, tuple[str, Value]] = {}
        self.stages: list[tuple[str, list[str], str]] = []  # value, faults, and the cause if DuckDB gives up

    def add(self, name: str, tree: exp.Expr, condition: bool = False) -> None:
        columns = list(self.columns.items())
        translator = Translator(self.to, Scope([Table("input", columns, self.input.assumed)], columns))
        self.to.faults = []
        try:
            value = translator.value(tree)
        except RecursionError as error:
            raise too_deep() from error
        overflow = self._overflow(translator, tree)
        value = Value(f"({self.to.truth(value)} IS TRUE)", Kind.BOOL) if condition else self.to.output(value)
        place = f"r{len(self.stages)}"
        self.stages.append((value.carried, list(dict.fromkeys(self.to.faults)), overflow))
        self.results[name] = place, value
        self.columns[name] = value.at(place)

    def _overflow(self, translator: Translator, tree: exp.Expr) -> str:
        parts = []
        for name in dict.fromkeys(column.name for column in tree.find_all(exp.Column, bfs=False)):
            if value := translator.scope.find(exp.column(name)):
                start = quote(tr(f'column "{name}": "', f"列“{name}”：“"))
                parts += [start, f"left({self.to.text(value)}, 200)", quote(tr('", ', "”，"))]
        return f"concat({', '.join([*parts, quote(tr('the result is out of range', '结果超出范围'))])})"

    @cached_property
    def used(self) -> dict[str, str]:
        """The input columns that the expressions read, by field."""
        return self.input.used_in(self._sql(careful=True))

    def run(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The results, `CAUSE` and `ROW`."""
        numerals = {field: HIDDEN + field for field in self.to.numerals.values()}
        given = ("input", self._with_numerals(rows), self.used | numerals, rows[ROW])
        try:
            try:
                found = row_by_row(self._sql(careful=False), *given)
            except (duckdb.DataError, duckdb.InvalidInputException):
                found = row_by_row(self._sql(careful=True), *given)
        except duckdb.Error as error:
            raise failure(error) from error
        made = [restored(found[place], value).alias(name) for name, (place, value) in self.results.items()]
        return pl.DataFrame([*untyped_nulls(made, rows), found["cause"].alias(CAUSE), rows[ROW]])

    def _with_numerals(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Text that is used as a number is read as `convert` reads it: 1,200, 1.2万, ¥30."""
        work = Work(rows.lazy())
        digits = [
            to_digits(text_of(name, rows.schema), work).alias(HIDDEN + field)
            for name, field in self.to.numerals.items()
        ]
        return rows.with_columns(work.rows.select(digits).collect().get_columns()) if digits else rows

    def _sql(self, careful: bool) -> str:
        """If `careful`, an overflow fails only its own row. That takes twice the time."""
        stages, causes = ["s0 AS (FROM input)"], []
        for index, (value, faults, overflow) in enumerate(self.stages):
            if careful:
                faults = [f"try({fault})" for fault in faults]
                faults.append(f"CASE WHEN try({value} IS NULL) IS NULL THEN {overflow} END")
                value = f"try({value})"
            cause = f"coalesce({', '.join([*faults, 'CAST(NULL AS VARCHAR)'])})"
            stages.append(
                f"s{index + 1} AS (SELECT *, {value} AS r{index}, {cause} AS f{index} FROM s{index})"
            )
            causes.append(f"f{index}")
        places = ", ".join(place for place, _ in self.results.values())
        results = f"o, {places}, coalesce({', '.join(causes)}) AS cause"
        return f"WITH {', '.join(stages)} SELECT {results} FROM s{len(causes)}"

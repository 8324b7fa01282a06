from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.code._expressions import SqlStep, SqlText, blaming, known_schema
from windrow.steps.options import Columns, option
from windrow.steps.powers import Powers
from windrow.steps.runtime import Context, Operator, Outcome, Site
from windrow.steps.whole_table import TableStep
from windrow.tables.frames import Schema, conform
from windrow.tables.operators.spool import Spool

if TYPE_CHECKING:
    from windrow.tables.sql.running import Plan, Query


class Sql(SqlStep, TableStep):
    about = About(
        label=Text("SQL query", "SQL 查询"),
        help=Text(
            "Runs a MySQL query on the rows, with MySQL's answers and no server.",
            "对数据行执行 MySQL 查询，结果与 MySQL 一致，无需数据库服务器。",
        ),
        main="query",
        example=Example(
            "sql: select city, count(*) as firms from input group by city order by firms desc",
            before=[{"city": "宁波"}, {"city": "聊城"}, {"city": "聊城"}],
            after=[{"city": "聊城", "firms": 2}, {"city": "宁波", "firms": 1}],
        ),
    )

    query: SqlText = option(
        'The query. The first input is the table "input"; every input also goes by its step\'s id.',
        "查询语句",
        "查询语句。第一个输入的表名是“input”；每个输入也可以用其步骤 id 作为表名。",
    )

    @cached_property
    def _parsed(self) -> "Query":
        from windrow.tables.sql.running import Query

        with blaming("query"):
            return Query(self.query)

    def _streams(self, inputs: list[Columns]) -> bool:
        return self._parsed.streams and len(inputs) == 1

    def arity(self) -> tuple[int, int | None]:
        return 1, None

    def needs_end(self) -> bool:
        return not self._parsed.streams

    def concludes_from(self, input: int) -> bool:
        return self._parsed.concludes

    def makes_rows_anew(self) -> bool:
        return self.needs_end()

    def stops_early(self) -> bool:
        return self._parsed.limits is not None

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        plan = self.plan(inputs, [{} for _ in inputs], None)
        pages: frozenset[str] = frozenset()
        if self._streams(inputs):
            pages = inputs[0].pages
            self.expect(plan.inputs[0].assumed)
        return Columns(tuple(plan.names), plan.result.assumed is not None, pages)

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        return iter(())  # its query sees only the rows

    def remembers_across(self, column: str) -> bool:
        return self.stops_early()

    def plan(self, inputs: list[Columns], found: Sequence[Schema], context: Context | None) -> "Plan":
        from windrow.tables.sql.running import Input

        tables = [
            Input(
                tuple(filter(None, ["input" * (index == 0), columns.source])),
                known_schema(columns, schema),
                columns.open and (self._streams(inputs) or not schema),
            )
            for index, (columns, schema) in enumerate(zip(inputs, found, strict=True))
        ]
        now, seed = (context.started, context.seed) if context else (datetime.now(), 0)
        with blaming("query"):
            return self._parsed.plan(tables, now, seed, self._streams(inputs))

    def start(self, context: Context) -> Operator:
        return (
            _Stream(self, self._parsed.limits, context)
            if self._streams(context.inputs)
            else super().start(context)
        )

    def compute(self, tables: list[Spool], context: Context) -> Iterator[pl.DataFrame]:
        found = [table.schema if table.size else {} for table in tables]
        return self.plan(context.inputs, found, context).run_whole(tables, context.scratch / "spill")


class _Stream(Operator):
    def __init__(self, step: Sql, limits: tuple[int, int] | None, context: Context) -> None:
        self.step, self.context = step, context
        self.first = limits[0] if limits else 0
        self.stop = limits[0] + limits[1] if limits else None
        self.seen: int = context.saved or 0

    def wants(self, ended: list[bool]) -> int | None:
        return None if self.stop is not None and self.seen >= self.stop else super().wants(ended)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        from windrow.tables.sql.mixed import by_cell_type

        result = by_cell_type(rows, self._plan(rows).used, lambda some: self._plan(some).run(some))
        # A column that is empty in this batch has lost its type on the way.
        given, empty = rows.schema, [name for name, dtype in result.schema.items() if dtype == pl.Null]
        result = conform(result, dict(result.schema) | {name: given[name] for name in empty if name in given})
        passed = result[max(0, self.first - self.seen) : None if self.stop is None else self.stop - self.seen]
        self.seen += result.height
        return Outcome(passed, filtered=rows.height - passed.height)

    def _plan(self, rows: pl.DataFrame) -> "Plan":
        step, context = self.step, self.context
        return step.translated(
            "query", rows, context, lambda: step.plan(context.inputs, [rows.schema], context)
        )

    def save(self) -> Any:
        return self.seen

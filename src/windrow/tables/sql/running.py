"""Runs a query: batch by batch if it maps rows one to one, else over whole tables."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import duckdb
import polars as pl
from sqlglot import exp

from windrow.language import tr
from windrow.tables.frames import HIDDEN, ROW, Schema, hidden
from windrow.tables.operators.spool import Spool
from windrow.tables.progress import pulsing
from windrow.tables.sql.casts import Casts
from windrow.tables.sql.database import (
    Database,
    connect,
    failure,
    fetch,
    offer,
    restored,
    row_by_row,
    untyped_nulls,
)
from windrow.tables.sql.errors import SqlError
from windrow.tables.sql.parsing import parse_query, too_deep
from windrow.tables.sql.queries import Queries, aggregates_rows
from windrow.tables.sql.scopes import Relation

_BATCH_ROWS = 50_000
_BATCH_BYTES = 32 << 20


@dataclass(frozen=True)
class Input:
    names: tuple[str, ...]  # what the query may call it
    schema: Schema
    open: bool = False  # whether it may have other columns


@dataclass(frozen=True)
class Plan:
    result: Relation
    inputs: list[Relation]
    serial: bool

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.result.columns]

    @property
    def used(self) -> list[str]:
        """The columns of the first input that the query reads."""
        return list(self.inputs[0].used_in(self.result.sql).values())

    def run(self, rows: pl.DataFrame) -> pl.DataFrame:
        """For a query that streams. Columns that it leaves unchanged never pass through DuckDB."""
        columns = list(zip(self.result.columns, self.result.fields, strict=True))
        computed = "".join(f", {place}" for (_, value), place in columns if value.origin is None)
        sql = f"SELECT o{computed} FROM {self.result.sql}"
        order = rows.get_column(ROW, default=pl.int_range(rows.height, eager=True))
        try:
            found = row_by_row(sql, self.inputs[0].sql, rows, self.inputs[0].used_in(sql), order)
        except duckdb.Error as error:
            raise failure(error) from error
        kept = rows if found.height == rows.height else rows[order.search_sorted(found["o"])]
        made = [
            (restored(found[place], value) if value.origin is None else kept[value.origin]).alias(name)
            for (name, value), place in columns
        ]
        return pl.DataFrame([*untyped_nulls(made, rows), *(kept[name] for name in hidden(rows.columns))])

    def run_whole(self, tables: Sequence[Spool], spill: Path) -> Iterator[pl.DataFrame]:
        shutil.rmtree(spill, ignore_errors=True)  # what a killed run left
        spill.parent.mkdir(parents=True, exist_ok=True)
        try:
            # Doubles added up by several threads would differ from run to run in their last digits.
            with connect(spill, self.serial) as database:
                for relation, table in zip(self.inputs, tables, strict=True):
                    self._load(database, relation, table)
                ordered = f"SELECT * REPLACE (0 AS o) FROM {self.result.sql} AS r ORDER BY r.o"
                create = f"CREATE TABLE result AS {ordered}"
                try:
                    pulsing(lambda: database.execute(create), database.interrupt)
                except duckdb.OutOfMemoryException:  # text held for each group cannot go to disk
                    pulsing(lambda: database.execute(f"RESET memory_limit; {create}"), database.interrupt)
                yield from self._batches(database)
        except duckdb.Error as error:
            raise failure(error) from error

    def _load(self, database: Database, relation: Relation, table: Spool) -> None:
        fields = relation.used_in(self.result.sql)
        offer(database, "batch", pl.DataFrame(schema=dict(table.schema)), fields, pl.Series(dtype=pl.Int64))
        database.execute(f"CREATE TABLE {relation.sql} AS FROM batch")
        first = 0
        for rows in table:
            offer(database, "batch", rows, fields, pl.int_range(first, first + rows.height, eager=True))
            database.execute(f"INSERT INTO {relation.sql} FROM batch")
            first += rows.height
        database.unregister("batch")

    def _batches(self, database: Database) -> Iterator[pl.DataFrame]:
        start, size = 0, 1000
        while (
            found := fetch(database, f"FROM result WHERE rowid >= {start} AND rowid < {start + size}")
        ).height:
            columns = zip(self.result.columns, self.result.fields, strict=True)
            yield pl.DataFrame(
                [restored(found[place], value).alias(name) for (name, value), place in columns]
            )
            start += size
            size = max(1, min(_BATCH_ROWS, int(size * _BATCH_BYTES / max(1, found.estimated_size()))))


class Query:
    def __init__(self, text: str) -> None:
        self.tree = parse_query(text)
        self.streams = _streams(self.tree)
        self.concludes = not self.streams and _concludes(self.tree)
        # Whoever feeds a query that streams applies its LIMIT: the rows to skip, and those to take.
        self.limits = Queries(Casts(datetime.min, 0), {}).limits(self.tree) if self.streams else None

    def plan(self, inputs: Sequence[Input], now: datetime, seed: int, streaming: bool) -> Plan:
        tree = self.tree
        if streaming and self.limits:
            tree = tree.copy()
            tree.set("limit", None)
            tree.set("offset", None)
        relations = [
            Relation.of(f"input{index}", each.schema, each.open) for index, each in enumerate(inputs)
        ]
        tables = {
            name: relation
            for each, relation in reversed([*zip(inputs, relations, strict=True)])
            for name in each.names
        }
        to = Casts(now, seed)
        try:
            plan = Plan(Queries(to, tables).relation(tree), relations, to.sums_doubles)
        except RecursionError as error:
            raise too_deep() from error
        seen = set()
        for name in plan.names:
            if name in seen or name.startswith(HIDDEN):
                raise SqlError(
                    tr(
                        f'The result would have two columns called "{name}". Rename one with AS.',
                        f"结果中会有两列都叫“{name}”。请用 AS 给其中一列改名。",
                    )
                )
            seen.add(name)
        return plan


def _streams(tree: exp.Expr) -> bool:
    """Whether each result row comes from one input row, in order, perhaps by way of nested selects."""
    if not isinstance(tree, exp.Select) or tree.find(exp.Window, exp.SetOperation, exp.Join):
        return False
    for select in tree.find_all(exp.Select):
        holder = select.parent.parent if isinstance(select.parent, exp.Subquery) else select.parent
        source = select.args.get("from_")
        if (
            not (select is tree or isinstance(holder, exp.From | exp.CTE))
            or not source
            or source.this.name.lower() == "dual"
            or aggregates_rows(select)
            or any(select.args.get(clause) for clause in ("group", "order", "distinct"))
            or (select is not tree and select.args.get("limit"))
        ):
            return False
    return not any(each.args.get("order") or each.args.get("limit") for each in tree.find_all(exp.Subquery))


def _concludes(tree: exp.Expr) -> bool:
    """Whether one input row fewer may alter or add result rows, and not just take some away."""
    whole = exp.AggFunc, exp.Anonymous, exp.Group, exp.Window, exp.Except, exp.Limit
    nested = (
        each for each in tree.find_all(exp.Select) if each.find_ancestor(exp.Condition, exp.Alias, exp.Where)
    )
    return bool(tree.find(*whole) or any(nested) or any(join.side for join in tree.find_all(exp.Join)))

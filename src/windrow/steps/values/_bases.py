"""What the text and value steps share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated

import polars as pl
from pydantic import BeforeValidator

from windrow.errors import OptionError
from windrow.language import tr
from windrow.steps.base import CellStep, ColumnStep, Step, cell_cause
from windrow.steps.options import Column, Columns, option
from windrow.steps.runtime import Context, Outcome, Site
from windrow.tables.frames import CAUSE, ROW, Schema, as_text, col, hidden
from windrow.tables.values.work import Work


@contextmanager
def blame(name: str) -> Iterator[None]:
    """Report a ValueError as a mistake in this option."""
    try:
        yield
    except ValueError as error:
        raise OptionError(name, str(error)) from None


def _causes(work: Work, name: str, schema: Schema) -> list[pl.Expr]:
    faults, work.faults = work.faults, []
    return [cell_cause(name, schema, pl.coalesce(faults))] if faults else []


def _finish(work: Work, results: Mapping[str, pl.Expr], causes: list[pl.Expr]) -> pl.LazyFrame:
    named = {**results, CAUSE: pl.coalesce(causes)} if causes else results
    rows = work.rows.with_columns(result.alias(name) for name, result in named.items())
    return rows.drop(work.held) if work.held else rows


class ValueStep(CellStep):
    """A `CellStep` that needs a `Work`, or the column's type."""

    def compute(self, value: pl.Expr, dtype: pl.DataType, work: Work, context: Context) -> pl.Expr:
        raise NotImplementedError

    def plan(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema, work = rows.collect_schema(), Work(rows)
        results, causes = {}, []
        for name, into in zip(self.column, self.into or self.column, strict=True):
            results[into] = self.compute(col(name), schema[name], work, context)
            causes += _causes(work, name, schema)
        return _finish(work, results, causes)


class PartsStep(ColumnStep):
    """Makes several columns out of one."""

    column: Column = option("The column to read.", "列", "要读取的列。")

    def names(self) -> list[str]:
        raise NotImplementedError

    def parts(self, text: pl.Expr, work: Work) -> list[pl.Expr]:
        """One expression for each of `names`."""
        raise NotImplementedError

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if len(set(self.names())) < len(self.names()):
            raise OptionError("into", tr("A name is given twice.", "列名有重复。"))
        return inputs[0].plus(*self.names())

    def plan(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema, work = rows.collect_schema(), Work(rows)
        parts = self.parts(as_text(col(self.column), schema[self.column]), work)
        return _finish(work, dict(zip(self.names(), parts, strict=True)), _causes(work, self.column, schema))


def _one_or_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


class Multiplying(Step):
    """Can turn one row into many."""

    keep: Annotated[list[Column], BeforeValidator(_one_or_list)] | None = option(
        "When making rows: the columns to carry over into them. By default, all.",
        "保留的列",
        "拆成多行时，带入新行的原有列。默认全部保留。",
        default=None,
    )
    keep_empty: bool = option(
        "When making rows: keep a row that yields none, with null. By default it counts as filtered.",
        "保留没有结果的行",
        "拆成多行时，没有任何结果的行也保留，值为空。默认计为已过滤。",
        default=False,
    )

    def carried(self, columns: Columns) -> Columns:
        return columns if self.keep is None else columns.only(*self.keep)

    def multiply(self, before: pl.DataFrame, listed: pl.DataFrame, names: list[str]) -> Outcome:
        """A row per item of the list columns `names`. A null list stays one row."""
        checked = Outcome.checked(before, listed)
        assert checked.rows is not None
        rows = checked.rows
        if self.keep is not None:
            rows = rows.select(map(col, dict.fromkeys([*self.keep, *names, *hidden(rows.columns), ROW])))
        rows = rows.explode(pl.selectors.by_name(names), empty_as_null=self.keep_empty, keep_nulls=True)
        return Outcome.kept(before, rows, checked.failed)

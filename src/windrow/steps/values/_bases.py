"""What the text and value steps share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, Self

import polars as pl
from pydantic import BeforeValidator

from windrow.errors import OptionError
from windrow.language import tr
from windrow.steps.base import CellStep, ColumnStep, Predictable, Step, cell_cause
from windrow.steps.options import Column, Columns, option
from windrow.steps.runtime import Context, Site
from windrow.tables.frames import CAUSE, Schema, as_text, col, hidden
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


class ValueStep(CellStep, Predictable):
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


class PartsStep(ColumnStep, Predictable):
    """Makes several columns out of one."""

    column: Column = option("The column to read.", "列", "要读取的列。")

    def names(self) -> list[str]:
        raise NotImplementedError

    def parts(self, text: pl.Expr, work: Work) -> list[pl.Expr]:
        """One expression for each of `names`."""
        raise NotImplementedError

    def by_column(self) -> dict[str, Self]:
        """Each column that is read, with the step as it applies to that one."""
        return {self.column: self}

    def finished(self, part: pl.Expr, text: pl.Expr) -> pl.Expr:
        return part

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if len(set(self.names())) < len(self.names()):
            raise OptionError("into", tr("A name is given twice.", "列名有重复。"))
        return inputs[0].plus(*self.names())

    def plan(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema, work = rows.collect_schema(), Work(rows)
        results: dict[str, pl.Expr] = {}
        causes = []
        for name, step in self.by_column().items():
            text = as_text(col(name), schema[name])
            parts = [self.finished(part, text) for part in step.parts(text, work)]
            results |= zip(step.names(), parts, strict=True)
            causes += _causes(work, name, schema)
        return _finish(work, results, causes)


def _one_or_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


Spellings = Annotated[list[str], BeforeValidator(_one_or_list)]


def nulls_option() -> Any:
    return option(
        "Spellings that stand for no value, such as 面议 or N/A. Blank text always does.",
        "视为空值",
        "表示没有值的写法，如“面议”“N/A”。空白总是视为空值。",
        default=[],
    )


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

    def narrowed(self, rows: pl.DataFrame, *made: str) -> pl.DataFrame:
        if self.keep is None:
            return rows
        return rows.select(map(col, dict.fromkeys([*self.keep, *made, *hidden(rows.columns)])))

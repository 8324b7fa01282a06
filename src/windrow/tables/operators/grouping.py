"""Totals per group in bounded memory: each batch is reduced, and the partial results are then merged."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

import polars as pl

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.tables import numbers
from windrow.tables.frames import CAUSE, HIDDEN, JSON, as_json, col, conform
from windrow.tables.keys import key_of, text_of
from windrow.tables.operators.spill import KEY, PLACE, Workbench, placed, rereadable
from windrow.tables.operators.spool import Spool

Function = Literal["count", "count_distinct", "sum", "mean", "min", "max", "first", "last", "list", "join"]
Total = tuple[Function | Literal["only"], str | None]  # "only": the group's one value; None counts rows
Fold = Literal["sum", "min", "max", "first", "last", "join"]


@dataclass
class _Plan:
    """Partial values, each with a fold that gives the same answer on rows and on its own results."""

    table: Spool
    batches: Iterable[pl.DataFrame]
    separator: str
    values: list[pl.Expr] = field(default_factory=list)
    folds: list[pl.Expr] = field(default_factory=list)
    causes: list[pl.Expr] = field(default_factory=list)
    distinct: dict[str, str] = field(default_factory=dict)  # partial's name, and the column it counts
    surveys: dict[str, numbers.Digits] = field(default_factory=dict)

    def fold(self, how: Fold, value: pl.Expr, separator: str = ",") -> pl.Expr:
        partial = pl.col(name := f"{HIDDEN}{len(self.values)}")
        self.values.append(value.alias(name))
        if how == "join":
            self.folds.append(pl.when(partial.count() > 0).then(partial.str.join(separator)).alias(name))
        elif how in ("first", "last"):
            self.folds.append(getattr(partial, how)(ignore_nulls=True))
        else:
            self.folds.append(getattr(partial, how)())
        return partial

    def count(self, counted: pl.Expr) -> pl.Expr:
        return self.fold("sum", counted.cast(pl.Int64))

    def total(self, function: Function | Literal["only"], name: str | None) -> pl.Expr:
        if name is None:
            return self.count(col(PLACE).is_not_null())
        schema = self.table.schema
        value, text = col(name), text_of(name, schema)
        match function:
            case "count":
                return self.count(numbers.is_filled(text))
            case "count_distinct":
                partial = self.count(col(PLACE).is_null())
                self.distinct[partial.meta.output_name()] = name
                return partial
            case "first" | "last":
                return self.fold(function, value)
            case "join":
                return self.fold("join", pl.when(numbers.is_filled(text)).then(text), self.separator)
            case "list":
                items = self.fold("join", as_json(value, schema[name]).ext.storage())
                return pl.concat_str(pl.lit("["), items.fill_null(""), pl.lit("]")).ext.to(JSON)
            case "min" | "max":
                return self._extreme(function, name)
            case "only":
                return self._only(name)
        return self._sum(name, mean=function == "mean")

    def _digits(self, name: str) -> numbers.Digits:
        if name not in self.surveys:
            self.surveys[name] = numbers.survey(self.batches, name, self.table.schema, past_others=True)
        return self.surveys[name]

    def _only(self, name: str) -> pl.Expr:
        key = key_of(name, self.table.schema)
        least, most = self.fold("min", key), self.fold("max", key)
        message = tr(
            'one cell would hold both "{}" and "{}". Set "total" to combine them',
            "同一个单元格既有“{}”又有“{}”。请用“total”指定如何汇总",
        )
        self.causes.append(pl.when(least != most).then(pl.format(message, least, most)))
        return self.fold("first", col(name))

    def _extreme(self, function: Literal["min", "max"], name: str) -> pl.Expr:
        schema = self.table.schema
        if schema[name].is_numeric() or schema[name].is_temporal():
            return self.fold(function, col(name))
        text, digits = text_of(name, schema), self._digits(name)
        if not digits.numbers:
            return self.fold(function, pl.when(numbers.is_filled(text)).then(text))
        if digits.others:  # compared as text, "面议" would win, and "9" would beat "10"
            self._refuse_others(name)
        return self.fold(function, digits.exact(text, self._exact_type(name, digits, 0)))

    def _sum(self, name: str, mean: bool) -> pl.Expr:
        schema = self.table.schema
        digits = self._digits(name)
        if digits.others:
            self._refuse_others(name)
        dtype = self._exact_type(name, digits, len(str(self.table.height)))
        number = digits.exact(text_of(name, schema), dtype)
        count = self.count(number.is_not_null())
        total: pl.Expr = pl.when(count > 0).then(self.fold("sum", number))
        if mean or schema[name].is_float():
            total = total.cast(pl.String).cast(pl.Float64)
        return total / count if mean else total

    def _exact_type(self, name: str, digits: numbers.Digits, carried: int) -> pl.DataType:
        """Floats too are added as decimals, so that the order of adding cannot matter."""
        room = numbers.PRECISION - digits.whole - carried
        if room < (0 if self.table.schema[name].is_float() else digits.places):
            raise WindrowError(
                tr(
                    f'The numbers in column "{name}" need over {numbers.PRECISION} digits to stay exact.',
                    f"列“{name}”中的数字需要超过 {numbers.PRECISION} 位才能保持精确。",
                )
            )
        if not digits.places and digits.whole + carried <= 18:
            return pl.Int64()
        return pl.Decimal(numbers.PRECISION, min(digits.places, room))

    def _refuse_others(self, name: str) -> None:
        text = text_of(name, self.table.schema)
        message = tr(
            'column "{}": "{}" in input row {} is not a number', "列“{}”：“{}”（输入的第 {} 行）不是数字"
        )
        cause = pl.format(message, pl.lit(name), text.str.slice(0, 200), col(PLACE) + 1)
        other = numbers.is_filled(text) & numbers.numeral(text).is_null()
        self.causes.append(self.fold("first", pl.when(other).then(cause)))


def grouped(
    table: Spool, by: Sequence[str], totals: Mapping[str, Total], bench: Workbench, separator: str = ","
) -> Iterator[pl.DataFrame]:
    """A row per group, in no order: `by`, the totals, `CAUSE`, and the `PLACE` of its first row."""
    needed = dict.fromkeys([*by, *(name for _, name in totals.values() if name)])
    if table.height and 0 < len(needed) <= len(table.schema) // 2:  # it may be read many times
        table = bench.spool(rows.select(map(col, needed)) for rows in table)
    batches = rereadable(table)
    plan = _Plan(table, batches, separator)
    results = [plan.fold("first", col(name)).alias(name) for name in by]
    results += [plan.total(*total).alias(name) for name, total in totals.items()]
    results.append(plan.fold("min", col(PLACE)).alias(PLACE))
    results.append(pl.coalesce(*plan.causes, pl.lit(None, pl.String)).alias(CAUSE))
    values = [key_of(name, table.schema) for name in by] or [pl.repeat(0, pl.len())]
    key = {f"{KEY}{index}": value for index, value in enumerate(values)}

    def folded(rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.select(*plan.values, **key).group_by(*key).agg(plan.folds)

    def widened(partial: pl.DataFrame) -> pl.DataFrame:
        return conform(partial, layout)

    layout = folded(pl.LazyFrame(schema={**table.schema, PLACE: pl.Int64})).collect_schema()
    partials = (folded(rows.lazy()).collect() for rows in placed(batches))
    counts = (
        _distinct_counts(batches, key, key_of(name, table.schema), into, bench)
        for into, name in plan.distinct.items()
    )
    for part in bench.by_key(map(widened, chain(partials, *counts)), list(key)):
        yield part.lazy().group_by(*key).agg(plan.folds).select(results).collect()
    if not table.height and not by:  # the count of no rows is still an answer
        nothing = table.collect().with_columns(pl.lit(None, pl.Int64).alias(PLACE)).clear()
        yield nothing.select(plan.values).select(plan.folds).select(results)


def _distinct_counts(
    batches: Iterable[pl.DataFrame], key: dict[str, pl.Expr], value: pl.Expr, into: str, bench: Workbench
) -> Iterator[pl.DataFrame]:
    """Partitioned by group and value together, as one group alone may have more values than fit."""
    pairs = (
        rows.select(value.alias(KEY), **key).unique().filter(numbers.is_filled(col(KEY))) for rows in batches
    )
    for part in bench.by_key(pairs, [*key, KEY]):
        yield part.unique().group_by(*key).agg(pl.len().cast(pl.Int64).alias(into))

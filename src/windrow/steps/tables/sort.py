from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import BeforeValidator

from windrow.language import Text
from windrow.steps.base import About, Example, Predictable
from windrow.steps.options import Column, OneOrMore, Options, option
from windrow.steps.runtime import Context
from windrow.steps.whole_table import TableStep
from windrow.tables import numbers
from windrow.tables.frames import HIDDEN, Schema, col
from windrow.tables.keys import text_of
from windrow.tables.operators.spill import PLACE, placed, rereadable, workbench
from windrow.tables.operators.spool import Spool


class SortKey(Options):
    column: Column = option("The column.", "列", "排序依据的列。")
    descending: bool = option("Largest first.", "降序", "从大到小排列。", default=False)
    compare: Literal["natural", "exact", "caseless"] = option(
        "exact and caseless compare text letter by letter, even if it is digits, and take empty as least.",
        "比较方式",
        "exact（区分大小写）和 caseless（不区分）逐字比较文本，即使全是数字；空值算作最小。",
        default="natural",
        for_imports=True,
    )


def _spelt_out(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    name, _, direction = value.rpartition(" ")
    if name and direction.lower() in ("asc", "desc"):
        return {"column": name.rstrip(), "descending": direction.lower() == "desc"}
    return {"column": value}


class Sort(TableStep, Predictable):
    about = About(
        label=Text("Sort", "排序"),
        help=Text(
            "Sorts the rows. Numbers in text go by value, empty cells go last, and ties keep their order.",
            "对行排序。全是数字的文本按数值排，空值排在最后，相同的行保持原有顺序。",
        ),
        main="by",
        example=Example(
            "sort: price desc",
            before=[{"price": "9"}, {"price": None}, {"price": "10"}],
            after=[{"price": "10"}, {"price": "9"}, {"price": None}],
        ),
    )

    by: OneOrMore[Annotated[SortKey, BeforeValidator(_spelt_out, json_schema_input_type=SortKey | str)]] = (
        option(
            'The columns, most important first. Add " desc" to a name for largest first.',
            "排序依据",
            "排序依据的列，靠前的优先。在列名后加“ desc”表示从大到小。",
        )
    )

    def concludes_from(self, input: int) -> bool:
        return False

    def compute(self, tables: list[Spool], context: Context) -> Iterator[pl.DataFrame]:
        (table,) = tables
        batches = rereadable(table)
        keys = [(value, key.descending) for key in self.by for value in _ranks(batches, table.schema, key)]
        values = {f"{HIDDEN}sort{index}": value for index, (value, _) in enumerate(keys)}
        by, descending = [*values, PLACE], [*(descending for _, descending in keys), False]
        with workbench(context.scratch) as bench:
            for rows in bench.ordered(
                (rows.with_columns(**values) for rows in placed(batches)), by, descending
            ):
                yield rows.drop(by)


def _ranks(batches: Iterable[pl.DataFrame], schema: Schema, key: SortKey) -> list[pl.Expr]:
    """What to compare in place of a column."""
    name, compare = key.column, key.compare
    dtype = schema.get(name, pl.Null())
    if dtype.is_numeric() or dtype.is_temporal():
        return [col(name)] if compare == "natural" else [col(name).is_not_null(), col(name)]
    if compare != "natural":
        letters = text_of(name, schema).fill_null("")
        return [letters.str.to_lowercase() if compare == "caseless" else letters]
    text, digits = text_of(name, schema), numbers.survey(batches, name, schema)
    number, words = digits.numeral(text), pl.when(numbers.is_filled(text)).then(text)
    if digits.others:
        return [words]
    if digits.fit:
        short = digits.whole <= 18 and not digits.places  # sorts twice as fast
        return [digits.exact(text, pl.Int64() if short else pl.Decimal(numbers.PRECISION, digits.places))]
    return [number.cast(pl.Float64), words]

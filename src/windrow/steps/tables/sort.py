from collections.abc import Collection, Iterable, Iterator
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import BeforeValidator, PrivateAttr

from windrow.errors import OptionError, missing_column
from windrow.language import Text
from windrow.steps.base import About, Example, Predictable
from windrow.steps.options import Column, Columns, OneOrMore, Options, option
from windrow.steps.runtime import Context, Site
from windrow.steps.whole_table import TableStep
from windrow.tables import numbers
from windrow.tables.frames import HIDDEN, Schema, col
from windrow.tables.keys import text_of
from windrow.tables.operators.spill import PLACE, placed, rereadable, workbench
from windrow.tables.operators.spool import Spool
from windrow.tables.values import pinyin


class SortKey(Options):
    column: Column = option("The column.", "列", "排序依据的列。")
    descending: bool = option("Largest first.", "降序", "从大到小排列。", default=False)
    compare: Literal["natural", "code_point", "exact", "caseless"] = option(
        "natural puts Chinese in pinyin order, and code_point in that of Unicode. exact and caseless do the "
        "latter even if the text is digits, and take empty as least.",
        "比较方式",
        "natural 中文按拼音排，code_point 按 Unicode 编码排。exact（区分大小写）和 caseless（不区分）"
        "即使全是数字也按编码逐字比较，且空值算作最小。",
        default="natural",
        for_imports=True,
    )
    # "Item Desc" may be a column's whole name, which only the input can tell.
    _whole_name: str | None = PrivateAttr(None)

    def among(self, names: Collection[str]) -> "SortKey":
        if self._whole_name is not None and self._whole_name in names:
            return SortKey(column=Column(self._whole_name))
        if self.column not in names and self._whole_name:
            raise OptionError("by", missing_column(self.column, names))
        return self


def _spelt_out(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    name, _, direction = value.rpartition(" ")
    if not name.strip() or direction.lower() not in ("asc", "desc"):
        return {"column": value}
    key = SortKey(column=Column(name.rstrip()), descending=direction.lower() == "desc")
    key._whole_name = value
    return key


class Sort(TableStep, Predictable):
    about = About(
        label=Text("Sort", "排序"),
        help=Text(
            "Sorts the rows. Numbers in text go by value, Chinese by pinyin and empty cells last. Ties keep "
            "their order.",
            "对行排序。全是数字的文本按数值排，中文按拼音排，空值排在最后，相同的行保持原有顺序。",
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

    _settled: list[SortKey] | None = PrivateAttr(None)

    def reads(self, input: int) -> list[str]:
        keys = self._settled or [key for key in self.by if not key._whole_name]
        return list(dict.fromkeys(str(key.column) for key in keys))

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        self._settled = None if inputs[0].open else [key.among(inputs[0].names) for key in self.by]
        return inputs[0]

    def concludes_from(self, input: int) -> bool:
        return False

    def compute(self, tables: list[Spool], context: Context) -> Iterator[pl.DataFrame]:
        (table,) = tables
        batches = rereadable(table)
        if not table.height:
            return
        meant = [key.among(table.schema) for key in self.by]
        keys = [(value, key.descending) for key in meant for value in _ranks(batches, table.schema, key)]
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
    by_value = compare in ("natural", "code_point")
    if dtype.is_numeric() or dtype.is_temporal():
        return [col(name)] if by_value else [col(name).is_not_null(), col(name)]
    if not by_value:
        letters = text_of(name, schema).fill_null("")
        return [letters.str.to_lowercase() if compare == "caseless" else letters]
    text, digits = text_of(name, schema), numbers.survey(batches, name, schema)
    number, words = digits.numeral(text), pl.when(numbers.is_filled(text)).then(text)
    if digits.others:
        return [pinyin.sort_key(words, batches) if compare == "natural" else words]
    if digits.fit:
        short = digits.whole <= 18 and not digits.places  # sorts twice as fast
        return [digits.exact(text, pl.Int64() if short else pl.Decimal(numbers.PRECISION, digits.places))]
    return [number.cast(pl.Float64), words]

from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example, Predictable
from windrow.steps.columns._choice import chosen, exact
from windrow.steps.options import Column, Columns, Name, OneOrMore, option
from windrow.steps.runtime import Context, Site
from windrow.steps.whole_table import TableStep
from windrow.tables import frames
from windrow.tables.keys import text_of
from windrow.tables.numbers import is_filled
from windrow.tables.operators.spill import KEY, PLACE, placed, workbench
from windrow.tables.operators.spool import Spool

_FACTS = (
    "column",
    "rows",
    "filled",
    "fill_rate",
    "distinct",
    "top",
    "longest",
    "separator",
    "most_separators",
)


class Profile(TableStep, Predictable):
    about = About(
        label=Text("Profile columns", "列概况"),
        help=Text(
            "A row per column: fill rate, distinct and top values, and the most separators in a value.",
            "每列输出一行：填充率、不同值个数、最常见的值，以及单个值中分隔符的最多个数。",
        ),
        main="columns",
        example=Example(
            "profile: industry",
            before=[{"industry": "制造-食品-乳品"}, {"industry": None}],
            after=[
                dict(zip(_FACTS, ("industry", 2, 1, 0.5, 1, {"制造-食品-乳品": 1}, 8, "-", 2), strict=True))
            ],
        ),
    )

    columns: OneOrMore[Column] = option(
        "The columns to describe; * stands for any text.", "列", "要统计的列，* 代表任意文字。", default=["*"]
    )
    top: int = option(
        "How many of the commonest values to list.", "常见值个数", "列出多少个最常见的值。", default=5, ge=0
    )
    separators: OneOrMore[Name] = option(
        "The separators to count. The one that occurs most within a value is reported.",
        "分隔符",
        "要统计的分隔符。报告在单个值中出现最多的那一个。",
        default=["-", ",", "，", "、", ";", "；", "/", "|", ">"],
    )

    def reads(self, input: int) -> list[str]:
        return exact(self.columns)

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return Columns(_FACTS)

    def compute(self, tables: list[Spool], context: Context) -> Iterator[pl.DataFrame]:
        (table,) = tables
        names = chosen(self.columns, frames.visible(table.schema))
        tallies = [_Tally(dict.fromkeys(self.separators, 0)) for _ in names]
        with workbench(context.scratch) as bench:
            counts = (_value_counts(rows, names) for rows in placed(table) if names)
            for part in bench.by_key(counts):
                for (index,), values in part.partition_by("index", as_dict=True).items():
                    tallies[index].add(values, self.top)
        facts = [tally.facts(name, table.height) for name, tally in zip(names, tallies, strict=True)]
        yield frames.from_dicts([dict(zip(_FACTS, row, strict=True)) for row in facts])


def _value_counts(rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    schema = rows.schema
    return pl.concat(
        rows.lazy()
        .select(text_of(name, schema).alias(KEY), PLACE)
        .filter(is_filled(pl.col(KEY)))
        .group_by(KEY)
        .agg(pl.col(PLACE).min(), count=pl.len().cast(pl.Int64))
        .with_columns(index=index)
        for index, name in enumerate(names)
    ).collect()


@dataclass
class _Tally:
    separators: dict[str, int]
    filled: int = 0
    distinct: int = 0
    longest: int = 0
    top: list[tuple[int, int, str]] = field(default_factory=list)  # minus the count, first place, value

    def add(self, counts: pl.DataFrame, top: int) -> None:
        """`counts` holds everything about its values, which come in no other part."""
        values = counts.group_by(KEY).agg(pl.col("count").sum(), pl.col(PLACE).min())
        text = pl.col(KEY).str
        self.filled += int(values["count"].sum())
        self.distinct += values.height
        self.longest = max(self.longest, values.select(text.len_chars().max()).item())
        separated = values.filter(text.contains_any(list(self.separators)))
        most = [
            separated.select(text.count_matches(each, literal=True).max()).item() or 0
            for each in self.separators
        ]
        self.separators = {
            each: max(old, new) for (each, old), new in zip(self.separators.items(), most, strict=True)
        }
        commonest = values.select(-pl.col("count"), PLACE, KEY).bottom_k(top, by=["count", PLACE]).rows()
        self.top = sorted([*self.top, *commonest])[:top]

    def facts(self, name: str, rows: int) -> tuple[object, ...]:
        separator, most = max(self.separators.items(), key=lambda item: item[1])
        top = {value: -count for count, _, value in self.top}
        rate = self.filled / rows if rows else None
        return (
            name,
            rows,
            self.filled,
            rate,
            self.distinct,
            top,
            self.longest,
            separator if most else None,
            most,
        )

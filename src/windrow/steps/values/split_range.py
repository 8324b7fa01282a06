import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.options import Name, option
from windrow.steps.values._bases import PartsStep, Spellings, nulls_option
from windrow.tables.values import ranges
from windrow.tables.values.text import present
from windrow.tables.values.work import Work


class SplitRange(PartsStep):
    about = About(
        label=Text("Split range", "拆分区间"),
        help=Text(
            "Reads 8-12K, 1.5-2万/月 or 1万以上 as a low and a high end, in plain digits. "
            "An open end is null.",
            "把 8-12K、1.5-2万/月、1万以上 等拆成下限和上限，写成纯数字文本。没有界限的一端为空。",
        ),
        example=Example(
            "split_range: {column: pay, into: [low, high, per]}",
            before=[{"pay": "1.5-2万/月"}, {"pay": "8K以上"}],
            after=[
                {"pay": "1.5-2万/月", "low": "15000", "high": "20000", "per": "/月"},
                {"pay": "8K以上", "low": "8000", "high": None, "per": None},
            ],
        ),
    )

    into: list[Name] = option(
        "The columns for the low end, the high end and, if wanted, the text that follows.",
        "输出列",
        "依次为下限、上限，以及（可选）区间后面的文字。",
        min_length=2,
        max_length=3,
    )
    nulls: Spellings = nulls_option()

    def names(self) -> list[str]:
        return self.into

    def parts(self, text: pl.Expr, work: Work) -> list[pl.Expr]:
        ends = work.hold(ranges.to_range(present(text, pl.String(), self.nulls), work))
        return [ends.list.get(i) for i in range(len(self.into))]

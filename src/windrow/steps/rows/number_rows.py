from typing import Any

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example, Stateful
from windrow.steps.options import Column, Columns, Name, option
from windrow.steps.rows._per import Tally, per_option
from windrow.steps.runtime import Context, Operator, Outcome, Site


class NumberRows(Stateful):
    about = About(
        label=Text("Number the rows", "添加序号"),
        help=Text("Adds a column that counts the rows.", "增加一列，依次给各行编号。"),
        main="into",
        example=Example(
            "number_rows: n",
            before=[{"city": "苏州"}, {"city": "北京"}],
            after=[{"city": "苏州", "n": 1}, {"city": "北京", "n": 2}],
        ),
    )

    into: Name = option("The column to make.", "输出列", "存放序号的列。")
    first: int = option(
        "The first number.", "起始值", "第一个序号。", default=1, alias="start", gt=-(10**18), lt=10**18
    )
    per: Column | None = per_option()

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return inputs[0].plus(self.into)

    def start(self, context: Context) -> Operator:
        if self.per:
            return _GroupCounter(self, Tally(self.per, context.saved))
        return _Counter(self.into, self.first if context.saved is None else context.saved)


class _Counter(Operator):
    def __init__(self, into: str, first: int) -> None:
        self.into, self.next = into, first

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        self.next += rows.height
        return Outcome(rows.with_columns(pl.int_range(self.next - rows.height, self.next).alias(self.into)))

    def save(self) -> Any:
        return self.next


class _GroupCounter(Operator):
    def __init__(self, step: NumberRows, tally: Tally) -> None:
        self.step, self.tally = step, tally

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        return Outcome(
            rows.with_columns((self.tally.count(rows) + (self.step.first - 1)).alias(self.step.into))
        )

    def save(self) -> Any:
        return self.tally.save()

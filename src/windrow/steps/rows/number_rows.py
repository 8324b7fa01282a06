from collections.abc import Collection
from typing import Any

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example, Predictable, Stateful
from windrow.steps.options import Column, Columns, Name, OneOrMore, option
from windrow.steps.runtime import Context, Operator, Outcome, Site
from windrow.tables.frames import visible
from windrow.tables.keys import joint_key


class NumberRows(Stateful, Predictable):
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
    per: OneOrMore[Column] | None = option(
        "Start again whenever one of these columns differs from the row above.",
        "分组列",
        "每当这些列的值与上一行不同，就重新开始。",
        default=None,
    )
    per_whole_row: bool = option(
        "Start again whenever any column differs from the row above.",
        "按整行分组",
        "每当任何一列的值与上一行不同，就重新开始。",
        default=False,
        for_imports=True,
    )
    group_into: Name | None = option(
        "A column that counts how often the numbering has started.",
        "组号列",
        "存放组号的列：每重新开始一次，组号加一。",
        default=None,
        for_imports=True,
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return inputs[0].plus(*filter(None, (self.into, self.group_into)))

    def rising_columns(self) -> Collection[str]:
        starts_again = self.per or self.per_whole_row
        return list(filter(None, (None if starts_again else self.into, self.group_into)))

    def may_change_column(self, name: str) -> bool:
        return name in (self.into, self.group_into)

    def remembers_across(self, column: str) -> bool:
        return bool(self.group_into) or column not in (self.per or ())

    def start(self, context: Context) -> Operator:
        if self.per or self.per_whole_row or self.group_into:
            return _GroupCounter(self, context.saved or [None, 0, 0])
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
    def __init__(self, step: NumberRows, last: list[Any]) -> None:
        self.step, self.last = step, last  # the last row's key, its group, and its place in that from 1

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        step, (key, group, place) = self.step, self.last
        by = visible(rows.columns) if step.per_whole_row else step.per or []
        keys = rows.select(joint_key(by, rows.schema)).to_series()
        starts = keys.ne_missing(keys.shift(1, fill_value=key))
        index = pl.int_range(rows.height, eager=True)
        first = pl.select(pl.when(starts).then(index).forward_fill().fill_null(-place)).to_series()
        groups, places = starts.cast(pl.Int64).cum_sum() + group, index - first + 1
        if rows.height:
            self.last = [keys[-1], groups[-1], places[-1]]
        named = ((step.into, places + (step.first - 1)), (step.group_into, groups))
        return Outcome(rows.with_columns(values.alias(name) for name, values in named if name))

    def save(self) -> Any:
        return self.last

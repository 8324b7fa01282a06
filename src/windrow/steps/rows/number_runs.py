from typing import Any

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example, Stateful
from windrow.steps.options import Column, Columns, Name, option
from windrow.steps.runtime import Context, Operator, Outcome, Site
from windrow.tables.frames import visible
from windrow.tables.keys import joint_key


class NumberRuns(Stateful):
    about = About(
        label=Text("Number runs of equal rows", "给连续相同的行编号"),
        help=Text(
            "Numbers each run of neighbouring rows that agree in some columns, and the rows within it.",
            "某些列取值相同的相邻行算作一段，给各段以及段内的各行编号。",
        ),
        example=Example(
            "number_runs: {by: [city], into: run, position: n}",
            before=[{"city": "苏州"}, {"city": "苏州"}, {"city": "北京"}],
            after=[
                {"city": "苏州", "run": 1, "n": 1},
                {"city": "苏州", "run": 1, "n": 2},
                {"city": "北京", "run": 2, "n": 1},
            ],
        ),
    )

    by: list[Column] | None = option(
        "The columns to compare. By default, the whole row.",
        "比较的列",
        "要比较的列。默认比较整行。",
        default=None,
    )
    into: Name | None = option("The column for the run's number.", "段号列", "存放段号的列。", default=None)
    position: Name | None = option(
        "The column for the row's number within its run.", "段内序号列", "存放段内序号的列。", default=None
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return inputs[0].plus(*filter(None, (self.into, self.position)))

    def start(self, context: Context) -> Operator:
        return _Counter(self, context.saved or [None, 0, 0])


class _Counter(Operator):
    def __init__(self, step: NumberRuns, last: list[Any]) -> None:
        self.step, self.last = step, last  # the last row's key, run and position

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        key, run, position = self.last
        by = visible(rows.columns) if self.step.by is None else self.step.by
        keys = rows.select(joint_key(by, rows.schema)).to_series()
        starts = keys.ne_missing(keys.shift(1, fill_value=key))
        index = pl.int_range(rows.height, eager=True)
        first = pl.select(pl.when(starts).then(index).forward_fill().fill_null(-position)).to_series()
        runs, positions = starts.cast(pl.Int64).cum_sum() + run, index - first + 1
        self.last = [keys[-1], runs[-1], positions[-1]]
        named = ((self.step.into, runs), (self.step.position, positions))
        return Outcome(rows.with_columns(values.alias(name) for name, values in named if name))

    def save(self) -> Any:
        return self.last

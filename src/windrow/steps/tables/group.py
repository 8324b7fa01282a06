from collections.abc import Iterator
from typing import Any, Literal, get_args

import polars as pl
from pydantic import field_validator

from windrow.errors import OptionError
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable
from windrow.steps.options import Column, Columns, Name, OneOrMore, option
from windrow.steps.runtime import Context, Site
from windrow.steps.tables._names import expect
from windrow.steps.whole_table import TableStep
from windrow.tables.frames import visible
from windrow.tables.operators.grouping import Function, Total, grouped
from windrow.tables.operators.spill import PLACE, workbench
from windrow.tables.operators.spool import Spool

_FUNCTIONS = get_args(Function)


class Group(TableStep, Predictable):
    about = About(
        label=Text("Group and total", "分组汇总"),
        help=Text(
            "Yields one row per group, in order of first appearance. Sums are exact.",
            "每组输出一行，按首次出现的顺序排列。求和是精确的。",
        ),
        main="by",
        example=Example(
            "group: {by: city, totals: {firms: count, staff: {sum: staff}}}",
            before=[
                {"city": "苏州", "staff": "12"},
                {"city": "北京", "staff": "5"},
                {"city": "苏州", "staff": "8"},
            ],
            after=[{"city": "苏州", "firms": 2, "staff": 20}, {"city": "北京", "firms": 1, "staff": 5}],
        ),
    )

    by: OneOrMore[Column] | None = option(
        "The columns that make a group. By default the whole table is one.",
        "分组依据",
        "用来分组的列。默认整张表为一组。",
        default=None,
    )
    totals: dict[Name, Literal["count"] | dict[Function, Column]] = option(
        "New columns: each is count, or {function: column} with count, count_distinct, sum, mean, "
        "min, max, first, last, list or join.",
        "汇总列",
        "新列：每列为 count（行数），或 {函数: 列}，函数有 count、count_distinct、sum、mean、"
        "min、max、first、last、list、join。",
        default={"count": "count"},
    )
    others: Literal["drop", "first", "last"] = option(
        "The remaining columns: drop them, or keep the first or last value that is not null.",
        "其余的列",
        "其余的列：删除（drop），或保留第一个（first）、最后一个（last）非空值。",
        default="drop",
    )
    separator: str = option(
        "What join puts between values.", "连接符", "join 放在各值之间的文字。", default=","
    )

    @field_validator("totals", mode="before")
    @classmethod
    def _known_functions(cls, totals: Any) -> Any:
        for name, total in totals.items() if isinstance(totals, dict) else ():
            if total != "count" and not (
                isinstance(total, dict) and len(total) == 1 and set(total) <= set(_FUNCTIONS)
            ):
                listed = ", ".join(_FUNCTIONS)
                raise ValueError(
                    tr(
                        f'"{name}" must be count, or like {{sum: price}} with one of: {listed}.',
                        f"“{name}”须为 count，或一个函数及其列，如 {{sum: price}}。函数有：{listed}。",
                    )
                )
        return totals

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        for name in self.by or ():
            if name in self.totals:
                raise OptionError(
                    "totals",
                    tr(
                        f'"{name}" is in "by". Give the total another name.',
                        f"“{name}”已在“by”中。请给汇总列换个名字。",
                    ),
                )
        before = Columns() if self.others == "drop" else inputs[0]
        return Columns(open=before.open).plus(*(self.by or ()), *before.names, *self.totals)

    def compute(self, tables: list[Spool], context: Context) -> Iterator[pl.DataFrame]:
        (table,), by = tables, list(dict.fromkeys(self.by or ()))
        expect(table, self.reads(0))
        totals: dict[str, Total] = {}
        if self.others != "drop":
            totals = {name: (self.others, name) for name in visible(table.schema) if name not in by}
        for name, total in self.totals.items():
            totals[name] = ("count", None) if total == "count" else next(iter(total.items()))
        with workbench(context.scratch) as bench:
            for rows in bench.ordered(grouped(table, by, totals, bench, self.separator), [PLACE]):
                yield rows.drop(PLACE)

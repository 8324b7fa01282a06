from collections.abc import Iterable
from functools import reduce
from typing import Self

import polars as pl
from pydantic import model_validator

from windrow.errors import OptionError
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Transform
from windrow.steps.columns._choice import chosen, exact
from windrow.steps.options import Column, Columns, Name, OneOrMore, option
from windrow.steps.runtime import Context, Outcome, Site
from windrow.tables import frames


class Unpivot(Transform, Predictable):
    about = About(
        label=Text("Unpivot", "宽表转长表"),
        help=Text("Turns columns into rows of a name and a value.", "把多列变成“名称、取值”两列的多行。"),
        main="columns",
        example=Example(
            "unpivot: {keep: city, names: year, values: gdp}",
            before=[{"city": "苏州", "2022": 23, "2023": 24}],
            after=[{"city": "苏州", "year": "2022", "gdp": 23}, {"city": "苏州", "year": "2023", "gdp": 24}],
        ),
    )

    columns: OneOrMore[Column] | None = option(
        "The columns to turn into rows; * stands for any text. By default, all that are not kept.",
        "列",
        "要变成行的列，* 代表任意文字。默认为“keep”以外的所有列。",
        default=None,
    )
    keep: OneOrMore[Column] | None = option(
        "The columns to repeat on each row. By default, all the others.",
        "保留的列",
        "在每一行中重复的列。默认为其余所有列。",
        default=None,
    )
    names: Name = option("The column for the names.", "名称列", "存放原列名的列。", default="name")
    values: Name = option("The column for the values.", "取值列", "存放取值的列。", default="value")
    nulls: bool = option(
        "Yield rows for null cells too.", "保留空值", "空单元格也各输出一行。", default=False
    )

    @model_validator(mode="after")
    def _some_columns(self) -> Self:
        if not (self.columns or self.keep):
            raise ValueError(tr('Give "columns" or "keep".', "请填写“columns”或“keep”。"))
        return self

    def reads(self, input: int) -> list[str]:
        return exact([*(self.columns or ()), *(self.keep or ())])

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        kept, _ = self._split(inputs[0].names)
        closed = self.keep is not None and exact(self.keep) == self.keep
        return inputs[0].only(*kept, self.names, self.values).plus(open=inputs[0].open and not closed)

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        kept, turned = self._split(frames.visible(rows.columns))
        if not turned:
            return Outcome(filtered=rows.height)
        schema = rows.schema
        dtype = reduce(frames.common_type, (schema[name] for name in turned))
        values = pl.concat(frames.conform(rows, dict.fromkeys(turned, dtype)).get_columns())
        cells = pl.int_range(len(values), eager=True)
        row, column = cells // len(turned), cells % len(turned)
        long = rows.select(map(frames.col, [*kept, *frames.hidden(schema)]))[row].with_columns(
            pl.Series(self.names, turned)[column], values[column * rows.height + row].alias(self.values)
        )
        return Outcome.kept(rows, long if self.nulls else long.filter(long[self.values].is_not_null()))

    def _split(self, names: Iterable[str]) -> tuple[list[str], list[str]]:
        present = list(names)
        kept = chosen(self.keep or (), present)
        turned = [name for name in chosen(self.columns or ["*"], present) if name not in kept]
        kept = kept if self.keep else [name for name in present if name not in turned]
        for key, name in (("names", self.names), ("values", self.values)):
            if name in kept or self.names == self.values:
                raise OptionError(
                    key,
                    tr(
                        f'Two columns would be called "{name}". Set "{key}".',
                        f"会有两列都叫“{name}”。请设置“{key}”。",
                    ),
                )
        return kept, turned

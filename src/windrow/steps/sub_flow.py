"""A step that stands for the steps of another flow."""

from typing import Literal, Self

import polars as pl

from windrow.errors import OptionError, WindrowError, did_you_mean
from windrow.language import tr
from windrow.steps.base import ColumnStep, Predictable
from windrow.steps.options import Columns, Name, option
from windrow.steps.runtime import Context, Site
from windrow.tables.frames import col


class SubFlow(ColumnStep, Predictable):
    """The graph inlines the called steps. What runs under this step's id maps the columns back."""

    flow_option = "flow"
    acts = True

    flow: str = option("The flow's file.", "流程", "子流程的文件。")
    role: Literal["transform", "source", "sink"] = option(
        "transform: its rows go on. source: it is given no rows. sink: the rows from above go on unchanged.",
        "用途",
        "transform：使用它输出的行。source：不给它输入。sink：上方的行原样继续传递。",
        default="transform",
        alias="as",
    )
    first: str | None = option(
        "The id of the first step to run.", "起始步骤", "从哪个步骤开始。", default=None
    )
    last: str | None = option("The id of the last step to run.", "结束步骤", "到哪个步骤为止。", default=None)
    columns: dict[Name, Name] = option(
        "Each column's name here, with its name in the sub-flow. It applies on the way in and out.",
        "列映射",
        "本流程中的列名及其在子流程中的列名，进出时都会换名。",
        default={},
    )
    params: dict[str, str] = option("Values for its parameters.", "参数", "子流程参数的值。", default={})

    def span(self, ids: list[str]) -> slice:
        for id in (id for id in (self.first, self.last) if id and id not in ids):
            raise WindrowError(
                tr(f'{self.flow} has no step "{id}".', f"{self.flow} 中没有步骤“{id}”。")
                + did_you_mean(id, ids)
            )
        span = slice(ids.index(self.first or ids[0]), ids.index(self.last or ids[-1]) + 1)
        if not ids[span]:
            raise WindrowError(tr('"first" comes after "last".', "“first”位于“last”之后。"))
        return span

    def entrance(self) -> Self:
        """The step that maps columns on the way in."""
        return self.model_copy(update={"columns": {inner: outer for outer, inner in self.columns.items()}})

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return inputs[0].only(*self._mapped(list(inputs[0].names))).plus(open=inputs[0].open)

    def plan(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        names = rows.collect_schema().names()
        return rows.select(col(old).alias(new) for old, new in zip(names, self._mapped(names), strict=True))

    def _mapped(self, names: list[str]) -> list[str]:
        outer = {inner: outer for outer, inner in self.columns.items()}
        mapped = [outer.get(name, name) for name in names]
        for name in (name for name in outer.values() if mapped.count(name) > 1):
            raise OptionError(
                "columns",
                tr(
                    f'Two columns would be called "{name}". Map the other too.',
                    f"会有两列都叫“{name}”，请把另一列也映射。",
                ),
            )
        return mapped

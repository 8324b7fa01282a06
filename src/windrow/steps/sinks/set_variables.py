from typing import Any

import polars as pl

from windrow.errors import Refusal
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Sink
from windrow.steps.options import Name, option
from windrow.steps.runtime import Context, Delivery, Outcome, Writer


class SetVariables(Sink, Predictable):
    about = About(
        label=Text("Set the job's variables", "设置作业变量"),
        help=Text(
            "Sets variables for the entries of the job that follow, from one row. A second row is an error.",
            "用一行的值，为作业中后面的作业项设置变量。多于一行则报错。",
        ),
        example=Example(
            "set_variables: {variables: {since: '{day}'}}",
            before=[{"day": "03-05"}],
            after=[{"day": "03-05"}],
        ),
        for_imports=True,
    )

    variables: dict[Name, Template] = option(
        "Each variable with its text, in which {column} reads the row.",
        "变量",
        "各变量及其内容，可用 {列名} 引用列。",
    )
    defaults: dict[Name, str] = option(
        "What to set if no row comes.", "默认值", "没有任何行时设置的值。", default={}
    )

    def waits_for_verdict(self) -> bool:
        return False  # it has no target to harm

    def start(self, context: Context) -> Writer:
        return _Setter(self, context)


class _Setter(Writer):
    def __init__(self, step: SetVariables, context: Context) -> None:
        self.step, self.context, self.values = step, context, context.saved

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        if self.values is not None or rows.height > 1:
            raise Refusal(tr("It takes one row, and got more.", "此步骤只接受一行，实际收到了多行。"))
        self.values = {
            name: text.render(rows.row(0, named=True)) for name, text in self.step.variables.items()
        }
        return Outcome(rows)

    def save(self) -> Any:
        return self.values

    def publish(self, complete: bool) -> list[Delivery]:
        self.context.handover.set_variables(self.values or self.step.defaults)
        return []

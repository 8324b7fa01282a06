import copy
import sys
from typing import Any

import polars as pl

from windrow.flow.template import Template
from windrow.flow.values import Substituted
from windrow.language import Text
from windrow.steps.base import About, Example, Predictable, Stateful
from windrow.steps.options import option
from windrow.steps.runtime import Context, Operator, Outcome
from windrow.tables import frames


class Log(Stateful, Predictable):
    acts = True
    about = About(
        label=Text("Log rows", "输出日志"),
        help=Text(
            "Prints a line for each row on standard error, and passes the row on.",
            "每行向标准错误输出一行日志，行本身原样传递。",
        ),
        main="message",
        example=Example("log: 'Read {name}'", before=[{"name": "青禾农业"}], after=[{"name": "青禾农业"}]),
    )

    message: Template | None = option(
        "The text, with {column} for a column. By default, the whole row.",
        "内容",
        "日志内容，可用 {列名} 引用列。默认输出整行。",
        default=None,
    )
    rows: int | None = option("Log only so many rows.", "行数", "只记录开头的这么多行。", default=None, ge=0)
    summary: bool = option(
        "Put the lines in the run's summary, where its history keeps them, instead.",
        "写入运行摘要",
        "改为写入运行摘要，随运行历史保留。",
        default=False,
    )

    def remembers_across(self, column: str) -> bool:
        return False

    def start(self, context: Context) -> Operator:
        return _Printer(self, context)


class _Printer(Operator):
    def __init__(self, step: Log, context: Context) -> None:
        self.step, self.context, self.seen = step, context, context.saved or 0
        self.message = copy.copy(step.message)
        if self.message:  # a secret is shown by its name
            self.message.parts = [
                (part.reference or part.text) if isinstance(part, Substituted) else part
                for part in self.message.parts
            ]

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        shown = rows if self.step.rows is None else rows.head(max(0, self.step.rows - self.seen))
        self.seen += rows.height
        for row in frames.to_dicts(self.context.hide(shown)) or [{}] * shown.height:
            line = self.message.render(row) if self.message else frames.dump_json(row)
            if self.step.summary:
                self.context.warn(line)
            else:  # a cell's control characters must not reach the terminal
                printable = "".join(each if each.isprintable() else " " for each in line)
                print(f"{self.context.step_id}: {printable}", file=sys.stderr)
        return Outcome(rows)

    def save(self) -> Any:
        return self.seen

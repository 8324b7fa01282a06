from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import polars as pl

from windrow.errors import WindrowError
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Stateful
from windrow.steps.options import Column, Columns, Name, option
from windrow.steps.runtime import Context, Operator, Outcome, Site
from windrow.tables import frames
from windrow.tables.operators.spool import Spool


class RunFlow(Stateful):
    acts = True
    about = About(
        label=Text("Run a flow for rows", "逐行运行流程"),
        help=Text(
            "Runs another flow or a job for each row or group of rows, which it reads with handed_rows. "
            'Yields a row per run: status and problems. Rows handed back leave by "id.rows".',
            "对每行或每组行运行另一个流程或作业，后者可用 handed_rows 读取这些行。"
            "每次运行输出一行：status 和 problems。它传递回来的行从“id.rows”输出。",
        ),
        main="flow",
        example=Example(
            "run_flow: {flow: check.yaml, params: {n: '{n}'}}",
            before=[{"n": 3}],
            after=[{"status": "complete", "problems": ""}],
            files={"check.yaml": "windrow: 1\nparams: {n: 1}\nsteps:\n  - range: ${n}\n"},
        ),
        for_imports=True,
    )

    flow_option = "flow"

    flow: Template = option("The flow's or job's file.", "流程", "流程或作业的文件。")
    params: dict[Name, Template] = option(
        "Its parameters; {column} reads the group's first row. It gets the job's variables too.",
        "参数",
        "传给它的参数，{列名} 取每组的第一行。它也会得到作业的变量。",
        default={},
    )
    rows: int = option(
        "The rows in a group; 0 is all.", "每组行数", "每组的行数，0 表示全部。", default=1, ge=0
    )
    by: Column | None = option(
        "With rows: 0, start a new group where this column changes.",
        "分组列",
        "配合 rows: 0：该列的值变化时开始新的一组。",
        default=None,
    )
    keep: list[Column] | None = option(
        "The columns to hand over. By default, all.", "传递的列", "要传递的列。默认全部传递。", default=None
    )
    timed: bool = option('Add the column "seconds".', "计时", "增加 seconds 列。", default=False)
    on_failure: Literal["stop", "report"] = option(
        "A run that is not complete stops this one, or only says so in its row.",
        "失败时",
        "某次运行未完成时：终止本次运行（stop），或只在输出的行中注明（report）。",
        default="stop",
    )

    def named_outputs(self) -> list[str]:
        return ["rows"]

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return Columns(open=True)  # its two outputs differ

    def needs_end(self) -> bool:
        return True

    def repeatable(self) -> bool:
        return False

    def start(self, context: Context) -> Operator:
        return _Runner(self, context)


class _Runner(Operator):
    def __init__(self, step: RunFlow, context: Context) -> None:
        size, ended, done = context.saved or [0, False, 0]
        self.ended, self.done = bool(ended), int(done)
        self.step, self.context, self.spool = step, context, Spool(context.scratch / "input.spool", size)
        self.groups = (group for number, group in enumerate(self._groups()) if number >= self.done)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        self.spool.append(rows.drop(frames.hidden(rows.columns)))
        return Outcome(absorbed=rows.height)

    def end(self, input: int) -> None:
        self.ended = True

    def save(self) -> Any:
        return [self.spool.save(), self.ended, self.done]

    def pull(self) -> Outcome | None:
        step, context = self.step, self.context
        if not self.ended or (group := next(self.groups, None)) is None:
            return None
        if context.preview or context.dry:
            context.warn(
                tr(
                    "The other flow was not run, since it may write.",
                    "未运行另一个流程，因为它可能写入数据。",
                )
            )
            self.groups.close()
            return None
        assert context.run_file
        handover, first = (
            replace(context.handover, rows_file=context.scratch / "group.spool"),
            group.row(0, named=True),
        )
        handover.put_rows([group if step.keep is None else group.select(map(frames.col, step.keep))])
        params = {name: text.render(first) for name, text in step.params.items()}
        path = context.path(step.flow.render(first))
        status, seconds, problems = context.run_file(path, params, context.workspace, handover)
        if status != "complete" and step.on_failure == "stop":
            raise WindrowError(problems)
        self.done += 1
        outcome = pl.DataFrame({"status": [status], "seconds": [seconds], "problems": [problems]})
        return Outcome(
            outcome if step.timed else outcome.drop("seconds"), outputs={"rows": handover.rows().collect()}
        )

    def _groups(self) -> Iterator[pl.DataFrame]:
        if not (rows := self.spool.collect()).height:
            return
        if self.step.by and not self.step.rows:
            sizes = rows[self.step.by].rle().struct.field("len")
            yield from map(rows.slice, sizes.cum_sum() - sizes, sizes)
        else:
            yield from rows.iter_slices(self.step.rows or rows.height)

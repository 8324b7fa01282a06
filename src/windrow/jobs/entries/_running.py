"""What the entries that run something share."""

from collections.abc import Mapping
from typing import Any, Literal

from windrow.engine.history.result import Result
from windrow.engine.history.summary import read_summary
from windrow.errors import WindrowError, did_you_mean
from windrow.jobs.context import JobContext
from windrow.jobs.entry import Entry, EntryOutcome
from windrow.jobs.variables import ROW_NUMBER, as_variable
from windrow.language import tr
from windrow.steps.options import OneOrMore, Written, option
from windrow.steps.powers import Powers, powers_of


def outcome_of(result: Result, sets: list[str] | None = None) -> EntryOutcome:
    """A run as an entry's outcome, with the columns `sets` of its first row as variables."""
    done = EntryOutcome(result.status, " ".join(result.problems), result=result)
    if result.status not in ("complete", "incomplete"):
        return done
    done.rows = result.iter_dicts
    if sets:
        nothing: dict[str, Any] = dict.fromkeys(sets)
        first = next(result.iter_dicts(), nothing)
        for name in (name for name in sets if name not in first):
            message = tr(f'The result has no column "{name}".', f"结果中没有列“{name}”。")
            raise WindrowError(message + did_you_mean(name, first))
        done.variables = {name: as_variable(first[name]) for name in sets}
    return done


class RunsFile(Entry):
    flow_option = "file"

    file: str = option("The file, relative to this job.", "文件", "文件路径，相对于本作业。")
    params: dict[str, Written] = option(
        "Its parameters. Any others that it declares get the job's variables of the same names.",
        "参数",
        "传给它的参数。它声明的其他参数取作业中同名变量的值。",
        default={},
    )
    sets: OneOrMore[str] | None = option(
        "Variables to take over: a flow's first row's columns, or a job's variables.",
        "设置变量",
        "要取回的变量：流程第一行的列，或子作业的变量。",
        default=None,
    )
    allow_incomplete: bool = option(
        "Count it a success even if some rows failed.",
        "允许不完整",
        "即使有些行失败也算作成功。",
        default=False,
    )
    rows: Literal["all", "none", "each"] = option(
        "Which of the rows that were handed over it gets. each is the one that for_each is at.",
        "传入的行",
        "把传递来的哪些行交给它。each 表示 for_each 当前的那一行。",
        default="all",
        for_imports=True,
    )

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        return powers_of("path", options.get("file"))

    def run(self, job: JobContext) -> EntryOutcome:
        if self.rows != "all":
            number = int(job.variables.get(ROW_NUMBER, 0))
            job.handover.put_rows(
                [job.loop_rows.rows().collect().slice(number, 1)] if self.rows == "each" else []
            )
        result = job.run_file(self.file, self.params, keep_rows=bool(self.sets))
        done, info = outcome_of(result, self.sets), read_summary(result.folder)
        if done.status == "incomplete" and (self.allow_incomplete or (info and info.accepted)):
            done.status = "complete"
        return done

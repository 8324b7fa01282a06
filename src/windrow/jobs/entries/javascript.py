from collections.abc import Mapping
from typing import Any

from windrow.errors import WindrowError
from windrow.jobs.context import JobContext
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text, tr
from windrow.steps.base import About
from windrow.steps.code.javascript import require_engine
from windrow.steps.options import option
from windrow.tables import frames

_TIMEOUT = 60


class JavaScript(Entry):
    about = About(
        label=Text("JavaScript condition", "JavaScript 条件"),
        help=Text(
            "Succeeds if a script ends in true. It has Kettle's functions, parent_job and the handed rows.",
            "脚本的结果为 true 则成功。可使用 Kettle 的函数、parent_job 和传递来的行。",
        ),
        main="script",
        example=JobExample(
            "- javascript: parent_job.setVariable('n', 6 * 7); true\n- log: ${n}", messages=["42"]
        ),
        for_imports=True,
    )
    is_condition = True

    script: str = option("The code.", "脚本", "代码。")
    after: list[str] = option(
        'The entries of which the one that ran last decides "errors": 1 if it failed, else 0.',
        "前一个作业项",
        "这些作业项中最后运行的一个若失败，脚本中的 errors 为 1，否则为 0。",
        default=[],
    )

    def problems(self) -> list[str]:
        try:
            require_engine()
        except WindrowError as error:
            return [str(error)]
        return []

    @classmethod
    def variables_set(cls, options: Mapping[str, Any]) -> list[str] | None:
        return None

    def run(self, job: JobContext) -> EntryOutcome:
        from windrow.steps.code._javascript import Engine

        failed = any(job.variables.get(f"{id}.status", "complete") != "complete" for id in self.after)
        rows = frames.to_dicts(job.handover.rows().collect()) if "ows" in self.script else []
        engine = Engine("kettle", _TIMEOUT)
        try:
            engine.call("know", job.variables)
            answer = engine.call(
                "evaluate", self.script, {"rows": rows, "errors": int(failed), "exit_status": int(failed)}
            )
        finally:
            engine.close()
        done = EntryOutcome.success_if(
            answer["result"], tr("The script did not give true.", "脚本的结果不是 true。")
        )
        done.variables = answer["shared"]
        return done

from collections.abc import Mapping
from typing import Any

from windrow.jobs.context import JobContext
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text, tr
from windrow.steps.base import About
from windrow.steps.options import option
from windrow.steps.powers import Powers


class Unsupported(Entry):
    about = About(
        label=Text("Not translated", "未能转换"),
        help=Text(
            "Stands for an entry that an import could not translate. "
            "The job does not run until it is replaced.",
            "代表导入时未能转换的作业项。替换它之后，作业才能运行。",
        ),
        example=JobExample(
            "- unsupported: {type: FTP, reason: Remote., enabled: false}\n- log: It is left out.",
            messages=["It is left out."],
        ),
        for_imports=True,
    )

    type: str = option("The kind of entry that it was.", "原类型", "原作业项的类型。")
    reason: str = option("Why it was not translated.", "原因", "未能转换的原因。")

    def problems(self) -> list[str]:
        return [tr(f"{self.type} was not translated. {self.reason}", f"{self.type} 未能转换。{self.reason}")]

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        return iter(())

    def run(self, job: JobContext) -> EntryOutcome:
        return EntryOutcome("failed", " ".join(self.problems()))

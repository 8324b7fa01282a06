from collections.abc import Mapping
from typing import Any

from windrow.jobs.context import JobContext
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text
from windrow.steps.base import About
from windrow.steps.options import option
from windrow.steps.powers import Powers


class Log(Entry):
    about = About(
        label=Text("Write to the log", "写日志"),
        help=Text("Writes a line to the job's log.", "在作业日志中写一行。"),
        main="text",
        example=JobExample("- log: The crawl begins.", messages=["The crawl begins."]),
    )

    text: str = option("The line.", "内容", "要写入的内容。", default="")

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        return iter(())

    def run(self, job: JobContext) -> EntryOutcome:
        return EntryOutcome(message=self.text)

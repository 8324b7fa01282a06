from collections.abc import Mapping
from typing import Any

from windrow.jobs.context import JobContext
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text, tr
from windrow.steps.base import About
from windrow.steps.options import option
from windrow.steps.powers import Powers


class Fail(Entry):
    about = About(
        label=Text("Fail the job", "使作业失败"),
        help=Text("Ends the job as failed.", "以失败结束作业。"),
        main="message",
        example=JobExample(
            "- fail: No prices today.\n- log: Never reached.", status="failed", messages=["No prices today."]
        ),
    )
    failure_ends_job = True

    message: str = option("Why.", "原因", "失败的原因。", default="")

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        return iter(())

    def run(self, job: JobContext) -> EntryOutcome:
        return EntryOutcome("failed", self.message or tr("The job gave up here.", "作业在此中止。"))

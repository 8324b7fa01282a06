from collections.abc import Mapping
from typing import Any

from windrow.jobs.context import JobContext
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text
from windrow.steps.base import About
from windrow.steps.powers import Powers


class Succeed(Entry):
    about = About(
        label=Text("Clear failures", "清除失败"),
        help=Text("The failures so far no longer count against the job.", "此前的失败不再算作作业失败。"),
        example=JobExample(
            "- command: {script: exit 1, on_failure: succeed}\n- succeed", messages=["Exit status 1."]
        ),
    )
    clears_failures = True

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        return iter(())

    def run(self, job: JobContext) -> EntryOutcome:
        return EntryOutcome()

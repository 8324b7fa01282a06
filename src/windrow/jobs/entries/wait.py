from collections.abc import Mapping
from typing import Any

from windrow.jobs.context import JobContext
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text
from windrow.scheduling.durations import Seconds
from windrow.steps.base import About
from windrow.steps.options import option
from windrow.steps.powers import Powers


class Wait(Entry):
    about = About(
        label=Text("Wait", "等待"),
        help=Text("Lets some time pass before the next entry.", "等待一段时间，再运行下一项。"),
        main="time",
        example=JobExample("- wait: 0.5s\n- log: Half a second later.", messages=["Half a second later."]),
    )

    time: Seconds = option("Seconds, or a time such as 5m or 2h.", "时长", "秒数，或 5m、2h 这样的时长。")

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        return iter(())

    def run(self, job: JobContext) -> EntryOutcome:
        job.sleep(self.time)
        return EntryOutcome()

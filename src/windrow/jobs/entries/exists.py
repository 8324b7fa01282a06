import time
from collections.abc import Mapping
from typing import Any

from windrow.jobs.context import JobContext
from windrow.jobs.entries._files import OnFiles
from windrow.jobs.entry import EntryOutcome, JobExample
from windrow.language import Text
from windrow.steps.base import About
from windrow.steps.options import option
from windrow.steps.powers import Powers, powers_of

_POLL_SECONDS = 0.5


class Exists(OnFiles):
    about = About(
        label=Text("File exists", "文件是否存在"),
        help=Text(
            'Succeeds if a file or folder exists; with "matches", if the folder has such a file.',
            "文件或文件夹存在则成功；设置“matches”时，须文件夹中有这样的文件。",
        ),
        main="path",
        example=JobExample(
            "- exists: {path: prices.csv, on_failure: end}\n- log: It has come.",
            files={"prices.csv": "1"},
            messages=["It has come."],
        ),
    )
    is_condition = True

    wait: float = option(
        "Seconds to wait for it; -1 is for ever.", "等待", "最多等待的秒数，-1 表示一直等。", default=0
    )

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        return powers_of("path", options.get("path"))

    def run(self, job: JobContext) -> EntryOutcome:
        end = time.monotonic() + self.wait
        while not (self.files(job) if self.matches else job.path(self.path).exists()):
            if self.wait >= 0 and time.monotonic() >= end:
                return EntryOutcome("failed", self.missing_message(job))
            job.sleep(_POLL_SECONDS, self.path)
        return EntryOutcome()

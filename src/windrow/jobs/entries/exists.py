import time

from windrow.jobs.context import Surroundings
from windrow.jobs.entries._files import OnFiles
from windrow.jobs.entry import Done
from windrow.language import Text
from windrow.steps.options import option

_POLL_SECONDS = 0.5


class Exists(OnFiles):
    help = Text(
        'Succeeds if a file or folder exists; with "matches", if the folder has such a file.',
        "文件或文件夹存在则成功；设置“matches”时，须文件夹中有这样的文件。",
    )
    is_condition = True

    wait: float = option(
        "Seconds to wait for it; -1 is for ever.", "等待", "最多等待的秒数，-1 表示一直等。", default=0
    )

    def run(self, job: Surroundings) -> Done:
        end = time.monotonic() + self.wait
        while not (self.files(job) if self.matches else job.path(self.path).exists()):
            if self.wait >= 0 and time.monotonic() >= end:
                return Done("failed", self.missing(job))
            job.sleep(_POLL_SECONDS, self.path)
        return Done()

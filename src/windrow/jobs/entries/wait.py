from windrow.jobs.context import Surroundings
from windrow.jobs.entry import Done, Entry
from windrow.language import Text
from windrow.scheduling.durations import Seconds
from windrow.steps.options import option


class Wait(Entry):
    help = Text("Waits.", "等待一段时间。")
    main = "time"

    time: Seconds = option("Seconds, or a time such as 5m or 2h.", "时长", "秒数，或 5m、2h 这样的时长。")

    def run(self, job: Surroundings) -> Done:
        job.sleep(self.time)
        return Done()

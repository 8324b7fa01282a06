from windrow.jobs.context import Surroundings
from windrow.jobs.entry import Done, Entry
from windrow.language import Text, tr
from windrow.steps.options import option


class Fail(Entry):
    help = Text("Ends the job as failed.", "以失败结束作业。")
    main = "message"
    effect = "end"

    message: str = option("Why.", "原因", "失败的原因。", default="")

    def run(self, job: Surroundings) -> Done:
        return Done("failed", self.message or tr("The job gave up here.", "作业在此中止。"))

from windrow.jobs.context import Surroundings
from windrow.jobs.entry import Done, Entry
from windrow.language import Text
from windrow.steps.options import option


class Log(Entry):
    help = Text("Writes a line to the job's log.", "在作业日志中写一行。")
    main = "text"

    text: str = option("The line.", "内容", "要写入的内容。", default="")

    def run(self, job: Surroundings) -> Done:
        return Done(message=self.text)

from windrow.errors import Problem
from windrow.jobs.context import Surroundings
from windrow.jobs.entry import Done, Entry
from windrow.language import Text, tr
from windrow.steps.options import option


class Unsupported(Entry):
    help = Text(
        "Stands for an entry that an import could not translate. The job does not run until it is replaced.",
        "代表导入时未能转换的作业项。替换它之后，作业才能运行。",
    )

    type: str = option("The kind of entry that it was.", "原类型", "原作业项的类型。")
    reason: str = option("Why it was not translated.", "原因", "未能转换的原因。")

    def problems(self, job: Surroundings) -> list[Problem]:
        return [Problem(self.run(job).message)]

    def run(self, job: Surroundings) -> Done:
        return Done(
            "failed",
            tr(f"{self.type} was not translated. {self.reason}", f"{self.type} 未能转换。{self.reason}"),
        )

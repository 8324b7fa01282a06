from windrow.jobs.context import Surroundings
from windrow.jobs.entry import Done, Entry, Kept
from windrow.language import Text
from windrow.steps.options import option


class Set(Entry):
    help = Text("Sets variables.", "设置变量。")
    main = "variables"

    variables: dict[str, Kept] = option("Names and values.", "变量", "变量的名称和值。", min_length=1)
    share: bool = option(
        "Set them for the jobs that run this one too.",
        "向上传递",
        "同时为调用本作业的各作业设置。",
        default=False,
    )

    def run(self, job: Surroundings) -> Done:
        job.handover.set_variables(self.variables if self.share else {})
        return Done(variables=self.variables)

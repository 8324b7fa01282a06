from windrow.jobs.entries._running import RunsFile
from windrow.language import Text


class RunFlow(RunsFile):
    help = Text("Runs a flow.", "运行一个流程。")

from windrow.jobs.entries._running import RunsFile
from windrow.language import Text


class RunJob(RunsFile):
    help = Text("Runs another job.", "运行另一个作业。")

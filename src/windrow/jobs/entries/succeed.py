from windrow.jobs.context import Surroundings
from windrow.jobs.entry import Done, Entry
from windrow.language import Text


class Succeed(Entry):
    help = Text("The failures so far no longer count against the job.", "此前的失败不再算作作业失败。")
    effect = "forgive"

    def run(self, job: Surroundings) -> Done:
        return Done()

from windrow.jobs.entry import Done, Entry, Kept
from windrow.jobs.surroundings import Surroundings
from windrow.language import Text
from windrow.steps.options import option


class Set(Entry):
    help = Text("Sets variables.", "设置变量。")
    main = "variables"

    variables: dict[str, Kept] = option("Names and values.", "变量", "变量的名称和值。", min_length=1)

    def run(self, job: Surroundings) -> Done:
        return Done(variables=self.variables)

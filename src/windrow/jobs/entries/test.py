from windrow.errors import WindrowError
from windrow.jobs.context import Surroundings
from windrow.jobs.entry import Done, Entry
from windrow.language import Text, tr
from windrow.steps.options import option


class Test(Entry):
    help = Text("Succeeds if a condition holds.", "条件成立则成功。")
    main = "condition"
    is_condition = True

    condition: str = option(
        "A condition in SQL, as for the step filter: ${crawl.rows} > 100.",
        "条件",
        "SQL 条件，写法同 filter 步骤：${crawl.rows} > 100。",
    )

    def run(self, job: Surroundings) -> Done:
        result = job.run_steps({"rows": [{"row": "1"}]}, {"filter": job.written["condition"]})
        if result.status != "complete":
            raise WindrowError(" ".join([each.cause for each in result.failures()] or result.problems))
        return Done.check(result.rows > 0, tr(f"Not so: {self.condition}", f"条件不成立：{self.condition}"))

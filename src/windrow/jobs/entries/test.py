from collections.abc import Mapping
from typing import Any

from windrow.errors import WindrowError
from windrow.jobs.context import JobContext
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text, tr
from windrow.steps.base import About
from windrow.steps.options import option
from windrow.steps.powers import Powers


class Test(Entry):
    about = About(
        label=Text("Test a condition", "判断条件"),
        help=Text("Succeeds if a condition holds.", "条件成立则成功。"),
        main="condition",
        example=JobExample(
            "- set: {found: 120}\n"
            "- test: {condition: '${found} > 100', on_failure: end}\n"
            "- log: There are enough.",
            messages=["There are enough."],
        ),
    )
    is_condition = True

    condition: str = option(
        "A condition in SQL, as for the step filter: ${crawl.rows} > 100.",
        "条件",
        "SQL 条件，写法同 filter 步骤：${crawl.rows} > 100。",
    )

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        return iter(())

    def run(self, job: JobContext) -> EntryOutcome:
        result = job.run_steps({"rows": [{"row": "1"}]}, {"filter": job.written["condition"]})
        if result.status != "complete":
            raise WindrowError(" ".join([each.cause for each in result.failures()] or result.problems))
        return EntryOutcome.success_if(
            result.rows > 0, tr(f"Not so: {self.condition}", f"条件不成立：{self.condition}")
        )

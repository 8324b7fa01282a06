from collections.abc import Mapping
from typing import Any

from windrow.jobs.context import JobContext
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text
from windrow.steps.base import About
from windrow.steps.options import Written, option


class Set(Entry):
    about = About(
        label=Text("Set variables", "设置变量"),
        help=Text(
            "Sets variables, which later entries read as ${name}.", "设置变量，后面的作业项用 ${名称} 读取。"
        ),
        main="variables",
        example=JobExample("- set: {city: Jinan}\n- log: Shops in ${city}", messages=["Shops in Jinan"]),
    )

    variables: dict[str, Written] = option("Names and values.", "变量", "变量的名称和值。", min_length=1)
    share: bool = option(
        "Set them for the jobs that run this one too.",
        "向上传递",
        "同时为调用本作业的各作业设置。",
        default=False,
        for_imports=True,
    )

    @classmethod
    def variables_set(cls, options: Mapping[str, Any]) -> list[str] | None:
        return list(options.get("variables") or ())

    def run(self, job: JobContext) -> EntryOutcome:
        job.handover.set_variables(self.variables if self.share else {})
        return EntryOutcome(variables=self.variables)

from collections.abc import Iterator, Mapping
from typing import Any

from windrow.jobs.context import JobContext
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.jobs.variables import ROW_NUMBER, as_variable
from windrow.language import Text
from windrow.steps.base import About
from windrow.steps.options import option
from windrow.tables import frames


class HandedRows(Entry):
    about = About(
        label=Text("Rows handed over", "传递来的行"),
        help=Text(
            "Takes the rows that flows handed over, for for_each. Their columns are ${row.name}, or ${row.1} "
            "by position; outside for_each, those of the first row.",
            "取得流程传递来的行，供 for_each 使用。各列写作 ${row.列名}，"
            "或按位置写作 ${row.1}；在 for_each 之外取第一行。",
        ),
        example=JobExample(
            "- flow: cities.yaml\n- handed_rows\n- log: {text: '${row.city}', for_each: handed_rows}",
            files={
                "cities.yaml": "windrow: 1\nsteps:\n  - rows: [{city: Jinan}, {city: Zibo}]\n  - hand_over\n"
            },
            messages=["Jinan", "Zibo"],
        ),
        for_imports=True,
    )

    columns: list[str] = option(
        "Columns that are empty if no row has them.", "列", "这些列若不存在则取空文字。", default=[]
    )

    @classmethod
    def variables_set(cls, options: Mapping[str, Any]) -> list[str] | None:
        return None

    def run(self, job: JobContext) -> EntryOutcome:
        job.loop_rows.put_rows(job.handover.rows())

        def rows() -> Iterator[dict[str, Any]]:
            listed = (row for batch in job.loop_rows.rows() for row in frames.to_dicts(batch))
            for number, row in enumerate(listed):
                folded = {name.lower(): value for name, value in row.items()}
                named = row | {str(at): value for at, value in enumerate(row.values(), 1)}
                named = {name: folded.get(name.lower()) for name in self.columns} | named
                yield {f"row.{name}": as_variable(value) for name, value in named.items()} | {
                    ROW_NUMBER: number
                }

        first = next(rows(), {f"row.{name}": "" for name in self.columns})
        return EntryOutcome(variables={name: str(value) for name, value in first.items()}, rows=rows)

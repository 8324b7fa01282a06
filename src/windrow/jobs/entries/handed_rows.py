from collections.abc import Iterator
from typing import Any

from windrow.jobs.context import Surroundings
from windrow.jobs.entries._running import ROW_NUMBER, as_variable
from windrow.jobs.entry import Done, Entry
from windrow.language import Text
from windrow.steps.options import option
from windrow.tables import frames


class HandedRows(Entry):
    help = Text(
        "Takes the rows that flows handed over, for for_each. Their columns are ${row.name}, or ${row.1} "
        "by position; outside for_each, those of the first row.",
        "取得流程传递来的行，供 for_each 使用。各列写作 ${row.列名}，"
        "或按位置写作 ${row.1}；在 for_each 之外取第一行。",
    )

    columns: list[str] = option(
        "Columns that are empty if no row has them.", "列", "这些列若不存在则取空文字。", default=[]
    )

    def run(self, job: Surroundings) -> Done:
        job.taken.put_rows(job.handover.rows())

        def rows() -> Iterator[dict[str, Any]]:
            listed = (row for batch in job.taken.rows() for row in frames.to_dicts(batch))
            for number, row in enumerate(listed):
                folded = {name.lower(): value for name, value in row.items()}
                named = row | {str(at): value for at, value in enumerate(row.values(), 1)}
                named = {name: folded.get(name.lower()) for name in self.columns} | named
                yield {f"row.{name}": as_variable(value) for name, value in named.items()} | {
                    ROW_NUMBER: number
                }

        first = next(rows(), {f"row.{name}": "" for name in self.columns})
        return Done(variables={name: str(value) for name, value in first.items()}, rows=rows)

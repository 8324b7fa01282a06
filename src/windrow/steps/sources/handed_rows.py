from collections.abc import Iterator
from itertools import islice
from typing import Any

from windrow.language import Text
from windrow.steps.base import About, Example, Predictable, Source
from windrow.steps.options import Columns
from windrow.steps.runtime import Chunk, Context, Site


class HandedRows(Source, Predictable):
    about = About(
        label=Text("Rows handed over", "传递来的行"),
        help=Text(
            "Yields the rows that the job's last hand_over kept, or that run_flow gave. On its own, none.",
            "输出作业中上一个 hand_over 保留的行，或 run_flow 传入的行。单独运行时没有行。",
        ),
        example=Example("handed_rows: {}", before=None, after=[]),
        for_imports=True,
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return Columns(open=True)

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        for number, rows in islice(enumerate(context.handover.rows(), 1), cursor or 0, None):
            yield Chunk(rows, number)

from typing import Any

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example, Predictable, Sink
from windrow.steps.runtime import Context, Delivery, Outcome, Writer
from windrow.tables import frames
from windrow.tables.operators.spool import Spool


class HandOver(Sink, Predictable):
    about = About(
        label=Text("Hand rows over", "传递行"),
        help=Text(
            "Keeps the rows for the next flows of the job, which read them with handed_rows.",
            "保留这些行，供作业中后面的流程用 handed_rows 读取。",
        ),
        example=Example("hand_over: {}", before=[{"city": "苏州"}], after=[{"city": "苏州"}]),
        for_imports=True,
    )

    stays_in_job = True

    def waits_for_verdict(self) -> bool:
        return False  # it has no target to harm

    def start(self, context: Context) -> Writer:
        return _Keeper(context)


class _Keeper(Writer):
    def __init__(self, context: Context) -> None:
        self.context, self.spool = context, Spool(context.scratch / "rows.spool", context.saved or 0)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        self.spool.append(rows.drop(frames.hidden(rows.columns)))
        return Outcome(rows)

    def save(self) -> Any:
        return self.spool.save()

    def publish(self, complete: bool) -> list[Delivery]:
        # The rows of all such steps in a flow go together.
        self.spool.save()
        self.context.scratch.mkdir(parents=True, exist_ok=True)
        (self.context.scratch / "handed").write_text(str(self.spool.size), encoding="utf-8")
        marks = sorted(self.context.scratch.parent.glob("*/handed"), key=lambda mark: int(mark.parent.name))
        spools = (
            Spool(mark.with_name("rows.spool"), int(mark.read_text(encoding="utf-8"))) for mark in marks
        )
        self.context.handover.put_rows(rows for spool in spools for rows in spool)
        return []

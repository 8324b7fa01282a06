"""The engine's own last step, which leaves a flow's rows with its run."""

from typing import Any

import polars as pl

from windrow.engine.graph.sites import mask_urls
from windrow.engine.history.result import ROWS_FILE
from windrow.steps.base import Stateful
from windrow.steps.runtime import Context, Operator, Outcome
from windrow.tables.frames import PAGE, hidden
from windrow.tables.operators.spool import Spool

KEEPER = "/rows"  # no step of a flow can have this id


class Keep(Stateful):
    most_bytes: float
    secrets: dict[str, str]

    def start(self, context: Context) -> Operator:
        return _Keeper(self, context)


class _Keeper(Operator):
    def __init__(self, step: Keep, context: Context) -> None:
        self.step = step
        self.kept: bool
        self.kept, size = context.saved or (True, 0)
        self.spool = Spool(context.pages.parent / ROWS_FILE, size)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        self.kept = self.kept and self.spool.size + rows.estimated_size() <= self.step.most_bytes
        if self.kept:
            kept = rows.drop(name for name in hidden(rows.columns) if name != PAGE)
            self.spool.append(mask_urls(kept, self.step.secrets))
        return Outcome(absorbed=rows.height)

    def save(self) -> Any:
        return self.kept, self.spool.save()

"""The engine's own last step, which leaves a flow's rows with its run."""

import polars as pl

from windrow.engine.history.stored_run import ROWS_FILE
from windrow.engine.requests.hiding import StandsForOutput
from windrow.engine.runtime.checkpoint import ResultRowsState
from windrow.steps.runtime import Context, Operator, Outcome
from windrow.tables.frames import PAGE, hidden
from windrow.tables.operators.spool import Spool


class KeepResultRows(StandsForOutput):
    most_bytes: float  # beyond which the run keeps no rows

    def start(self, context: Context) -> Operator:
        return _ResultSpooler(self, context)


class _ResultSpooler(Operator):
    def __init__(self, step: KeepResultRows, context: Context) -> None:
        self.step, self.hide = step, context.hide
        self.whole, size = ResultRowsState(*context.saved or ())
        self.spool = Spool(context.pages.parent / ROWS_FILE, size)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        self.whole = self.whole and self.spool.size + rows.estimated_size() <= self.step.most_bytes
        if self.whole:
            shown = rows.drop(name for name in hidden(rows.columns) if name != PAGE)
            self.spool.append(self.hide(shown))
        return Outcome(absorbed=rows.height)

    def save(self) -> ResultRowsState:
        return ResultRowsState(self.whole, self.spool.save())

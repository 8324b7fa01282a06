"""The engine's own last step, which leaves a flow's rows with its run."""

from collections.abc import Callable

import polars as pl

from windrow.engine.history.stored_run import ROWS_FILE
from windrow.engine.requests.hiding import StandsForOutput
from windrow.engine.runtime.checkpoint import ResultRowsState
from windrow.engine.runtime.plan import Plan
from windrow.engine.runtime.stages.held import HeldStage
from windrow.engine.runtime.stages.operators import OperatorStage
from windrow.steps.runtime import Context, Operator, Outcome
from windrow.tables.frames import hidden, page_columns
from windrow.tables.operators.spool import Spool

_CELL_BYTES = 16  # what a text takes in the file, beyond its estimated size


class KeepResultRows(StandsForOutput):
    most_bytes: float  # beyond which the run keeps no rows

    def start(self, context: Context) -> Operator:
        return _ResultSpooler(self, context)


class _ResultSpooler(Operator):
    def __init__(self, step: KeepResultRows, context: Context) -> None:
        self.step, self.hide = step, context.hide
        self.whole, size = ResultRowsState(*context.saved or ())
        self.spool = Spool(context.pages.parent / ROWS_FILE, size)
        self._last: pl.DataFrame | None = None

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        room = self.step.most_bytes - self.spool.size - rows.estimated_size()
        fits = self.whole and room >= 0
        self.whole = fits and room >= _CELL_BYTES * rows.height * rows.dtypes.count(pl.String())
        # Rows that fill the file are worth writing only if no others follow.
        self._last = rows if fits and not self.whole else None
        if self.whole:
            self._keep(rows)
        return Outcome(absorbed=rows.height)

    def end(self, input: int) -> None:
        if self._last is not None:
            self._keep(self._last)
            self._last, self.whole = None, True

    def _keep(self, rows: pl.DataFrame) -> None:
        pages = page_columns(rows.columns)
        self.spool.append(self.hide(rows.drop(name for name in hidden(rows.columns) if name not in pages)))

    def save(self) -> ResultRowsState:
        return ResultRowsState(self.whole, self.spool.save())


def drop_refused_rows(plan: Plan, commit: Callable[[], None]) -> None:
    """If the last step is a sink that refused rows after it had let them go on, keep the others anew."""
    keeper = plan.stages[-1]
    assert isinstance(keeper, OperatorStage)
    (link,), counts = keeper.account.node.inputs, keeper.account.counts
    last = next((each for each in plan.writers() if each.account.node.id == link.node), None)
    if isinstance(last, HeldStage) and not link.output and counts.rows_in > last.account.counts.emitted:
        keeper.restart()
        commit()  # before the file is written over
        for rows in last.stored_rows():
            keeper.operator.push(rows, 0)
        keeper.operator.end(0)
        counts.rows_in = counts.passed = last.account.counts.emitted
        commit()

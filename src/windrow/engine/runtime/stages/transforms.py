"""Steps without state, run in the coordinator: Polars spreads their work over the cores."""

import time
from functools import cached_property

import polars as pl

from windrow.engine.runtime.accounts import Account
from windrow.engine.runtime.stages.base import Stage, Stopwatch
from windrow.steps.base import ColumnStep, Step, Transform
from windrow.steps.runtime import Context, Outcome
from windrow.tables.frames import CAUSE


def fusable(step: Step) -> bool:
    """Whether a step can share one Polars query with its neighbours."""
    return isinstance(step, ColumnStep) and step.one_to_one() and not step.in_worker


class TransformStage(Stage):
    """One Transform, or a stretch of ColumnSteps that becomes as few queries as their failures allow."""

    @cached_property
    def _contexts(self) -> list[Context]:
        return [self.run.context(account) for account in self.accounts]

    @cached_property
    def _run_unfused(self) -> set[Account]:
        """Steps that can fail rows, and so need their input as it was."""
        return {account for account in self.accounts if not fusable(account.node.step)}

    def advance(self) -> bool:
        (queue,) = self.inputs
        if queue.drained:
            self.complete()
        elif len(queue):
            rows = queue.peek(queue.head, queue.head + self.run.settings.batch_rows)
            queue.release(queue.head + rows.height)
            self._transform(rows)
        else:
            return False
        return True

    def _transform(self, rows: pl.DataFrame) -> None:
        planned, fused = rows.lazy(), list[Account]()
        for account, context in zip(self.accounts, self._contexts, strict=True):
            self.account, step = account, account.node.step
            assert isinstance(step, Transform)
            if account not in self._run_unfused and isinstance(step, ColumnStep):
                if fused:
                    given = planned.with_columns(account.late_columns(planned.collect_schema().names()))
                else:
                    given = account.admit(rows, account.counts.rows_in).lazy()
                longer = step.plan(given, context)
                if CAUSE not in longer.collect_schema():
                    planned = longer
                    fused.append(account)
                    continue
                self._run_unfused.add(account)
            rows, fused = self._collect(planned, fused, rows), []
            with Stopwatch(account):
                outcome = step.apply(account.admit(rows, account.counts.rows_in), context)
            account.settle(rows.height, outcome)
            if outcome.rows is None or not outcome.rows.height:
                return
            rows = outcome.rows
        self._collect(planned, fused, rows)

    def _collect(self, planned: pl.LazyFrame, fused: list[Account], rows: pl.DataFrame) -> pl.DataFrame:
        if not fused:
            return rows
        start = time.perf_counter()
        result = planned.collect()
        for account in fused:
            account.counts.seconds += (time.perf_counter() - start) / len(fused)
        for account in fused[:-1]:
            account.tally(rows.height)
            account.counts.emitted += rows.height
        fused[-1].settle(rows.height, Outcome(result))
        return result

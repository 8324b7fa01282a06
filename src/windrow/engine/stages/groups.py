"""A step that ends each group of rows early, and spares the requests for the rest of that group."""

from collections.abc import Callable

import polars as pl

from windrow.engine.stages.operators import OperatorStage
from windrow.steps.runtime import Outcome
from windrow.tables.frames import ROW


class GroupStage(OperatorStage):
    """Its `feeders` come after the step that numbers the groups, so a group that has ended never returns."""

    abandons: tuple[Callable[[str, int], None], ...] = ()  # `abandon` of each fetch among them

    @property
    def _column(self) -> str:
        return self.account.node.step.closes_groups() or ""

    def _process(self, rows: pl.DataFrame, index: int) -> Outcome:
        outcome = super()._process(rows, index)
        if not self.feeders:
            return outcome
        # For each group that has ended: its number, and the row of each feeder at which it did.
        closed = self.state.setdefault("closed", [])
        for row in rows.filter(pl.col(ROW).is_in(list(outcome.closed))).iter_rows(named=True):
            closed.append(
                [row[self._column], {each.node.id: row.get(each.stamp or "") for each in self.feeders}]
            )
        current = rows[self._column][-1]
        self._forgive(but=current)
        for abandon in self.abandons if closed else ():
            abandon(self._column, current)
        return outcome

    def _stop(self) -> None:
        self._forgive(but=None)
        super()._stop()

    def _forgive(self, but: int | None) -> None:
        """Once a later group has come, the feeders are done with the earlier ones."""
        closed = self.state.get("closed", [])
        for group, stops in (each for each in closed if each[0] != but):
            for feeder in self.feeders:
                if first_unwanted := stops[feeder.node.id]:
                    feeder.forgive(first_unwanted, (self._column, group))
        closed[:] = [each for each in closed if each[0] == but]

"""A step that ends each group of rows early, and spares the requests for the rest of that group."""

from collections.abc import Iterator, Sequence

import polars as pl

from windrow.engine.graph.build import Graph, Node
from windrow.engine.runtime.stages.base import Stage
from windrow.engine.runtime.stages.operators import OperatorStage
from windrow.steps.runtime import Outcome
from windrow.tables.frames import ROW


class GroupStage(OperatorStage):
    """Runs a step that `closes_groups`.

    Its `feeders` come after the step that numbers the groups, so a group that has ended never returns.
    """

    cut_short: Sequence[Stage] = ()  # the stages among them that may skip the rest of an ended group

    @property
    def _column(self) -> str:
        return self.account.node.step.closes_groups() or ""

    def _process(self, rows: pl.DataFrame, index: int) -> Outcome:
        outcome = super()._process(rows, index)
        if not self.feeders:
            return outcome
        # For each group that has ended: its number, and the row of each feeder at which it did.
        closed = self.state.closed_groups
        for row in rows.filter(pl.col(ROW).is_in(list(outcome.closed))).iter_rows(named=True):
            closed.append(
                (row[self._column], {each.node.id: row.get(each.stamp or "") for each in self.feeders})
            )
        current = rows[self._column][-1]
        self._discount_failures(open_group=current)
        for stage in self.cut_short if closed else ():
            stage.skip_group(self._column, current)
        return outcome

    def _stop(self) -> None:
        self._discount_failures(open_group=None)
        super()._stop()

    def _discount_failures(self, open_group: int | None) -> None:
        """Rows past the end of their group do not count as failed. `open_group` may yet get more of them."""
        closed = self.state.closed_groups
        for group, stops in (each for each in closed if each[0] != open_group):
            for feeder in self.feeders:
                if first_unwanted := stops[feeder.node.id]:
                    feeder.discount_failures(first_unwanted, (self._column, group))
        closed[:] = [each for each in closed if each[0] == open_group]


def feeders_within_groups(graph: Graph, node: Node, feeders: list[Node]) -> list[Node]:
    """Those of a node's feeders that follow the step that numbers its groups.

    None if there is no such step, or if one in between may change the numbers or their order.
    """
    column = node.step.closes_groups() or ""
    between, above = [], graph.nodes[node.inputs[0].node]
    while column not in above.step.rising_columns():
        in_order = len(above.inputs) == 1 or above.step.follows_first_input()
        if above.step.needs_end() or not in_order or above.step.may_change_column(column):
            return []
        between.append(above.id)
        above = graph.nodes[above.inputs[0].node]
    return [each for each in feeders if each.id in between]


def safe_to_cut_short(node: Node, feeders: list[Node]) -> Iterator[Node]:
    """The feeders, nearest first, that may skip the rest of a group with no effect on later groups.

    Which rows are skipped depends on timing, so no step after such a feeder may remember them.
    """
    for feeder in feeders:
        yield feeder
        if feeder.step.remembers_across(node.step.closes_groups() or ""):
            return

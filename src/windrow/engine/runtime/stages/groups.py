"""A step that ends each group of rows early, and spares the requests for the rest of that group."""

import re
from collections.abc import Callable, Iterator

import polars as pl

from windrow.engine.graph.build import Graph, Node
from windrow.engine.runtime.accounts import Account
from windrow.engine.runtime.stages.operators import OperatorStage
from windrow.steps.base import Stateful, Transform
from windrow.steps.per_row import PerRow
from windrow.steps.runtime import Outcome
from windrow.tables.frames import ROW

# Options that name a column without changing it.
_READING = ("keep", "per", "url", "where", "text", "form", "json", "headers", "start", "end", "on")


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
        closed = self.state.closed_groups
        for row in rows.filter(pl.col(ROW).is_in(list(outcome.closed))).iter_rows(named=True):
            closed.append(
                (row[self._column], {each.node.id: row.get(each.stamp or "") for each in self.feeders})
            )
        current = rows[self._column][-1]
        self._discount_failures(but=current)
        for abandon in self.abandons if closed else ():
            abandon(self._column, current)
        return outcome

    def _stop(self) -> None:
        self._discount_failures(but=None)
        super()._stop()

    def _discount_failures(self, but: int | None) -> None:
        """Once a later group has come, the feeders are done with the earlier ones."""
        closed = self.state.closed_groups
        for group, stops in (each for each in closed if each[0] != but):
            for feeder in self.feeders:
                if first_unwanted := stops[feeder.node.id]:
                    feeder.discount_failures(first_unwanted, (self._column, group))
        closed[:] = [each for each in closed if each[0] == but]


def group_feeders(graph: Graph, node: Node, feeders: list[Node]) -> list[Node]:
    """Those of its feeders that follow the step that numbers its groups; none if there is no such step."""
    column = node.step.closes_groups() or ""
    between, above = [], graph.nodes[node.inputs[0].node]
    while not (above.name == "number_rows" and above.options == {"into": column}):
        keeps_groups = len(above.inputs) == 1 or above.options.get("how") == "cross"
        if above.step.needs_end() or not keeps_groups or _may_change(above, column):
            return []
        between.append(above.id)
        above = graph.nodes[above.inputs[0].node]
    return [each for each in feeders if each.id in between]


def sparable(node: Node, feeders: list[Account]) -> Iterator[Account]:
    """Which rows are spared depends on timing, so no step may remember them in the next group."""
    for feeder in feeders:  # the nearest first
        yield feeder
        if _remembers(feeder.node) and feeder.node.options.get("per") != node.step.closes_groups():
            return


def _may_change(node: Node, column: str) -> bool:
    written = {key: value for key, value in node.options.items() if key not in _READING}
    return node.name != "select" and bool(re.search(rf"(?<!\w){re.escape(column)}(?!\w)", str(written)))


def _remembers(node: Node) -> bool:
    step = node.step
    if isinstance(step, Transform):
        return step.carries_state()
    if node.name in ("filter", "sql", "fill"):
        return (
            node.options.get("mode", "each") != "each" or getattr(step, "above", False) or step.stops_early()
        )
    return isinstance(step, Stateful) and not isinstance(step, PerRow) and node.name not in ("delay", "log")

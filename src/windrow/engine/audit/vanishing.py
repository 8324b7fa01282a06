"""Reasons not to believe that the rows which a sink would remove are gone."""

from collections.abc import Iterator, Sequence

from windrow.engine.audit.verdict import Finding
from windrow.engine.graph.build import Node
from windrow.engine.history.record import Doubt
from windrow.engine.history.summary import Measure
from windrow.engine.runtime.plan import Plan
from windrow.engine.runtime.stages.held import HeldStage
from windrow.language import tr
from windrow.steps.delivery import Removal

GONE = "gone"  # in the `Measure` of such a sink, whose `rows` are those that its target had
_FEWEST_GONE = 10
_MOST_GONE = 0.5
_BEYOND_PRECEDENT = 1.25


def removals(plan: Plan) -> dict[str, Removal]:
    """By sink, what it would remove or has removed."""
    held = (each for each in plan.writers() if isinstance(each, HeldStage))
    return {each.account.node.id: each.held.removal for each in held if each.held.removal}


def vanishing_doubts(plan: Plan, sink: Node, removal: Removal, before: Sequence[Measure]) -> Iterator[Doubt]:
    """`before` has the sink's measures in good runs of the same steps."""
    had, gone = removal.had, removal.gone
    if not gone:
        return
    # Where most rows were replaced before, and that was right, it may be so again.
    usual = max((each.filled.get(GONE, 0) / each.rows for each in before if each.rows), default=0)
    is_mass = gone >= _FEWEST_GONE and gone / had > max(_MOST_GONE, usual * _BEYOND_PRECEDENT)
    message = tr(
        f"{gone:,} of the {had:,} rows that are stored would count as gone",
        f"已保存的 {had:,} 行中有 {gone:,} 行会被视为已消失",
    )
    if is_mass or not plan.accounts[sink.id].counts.rows_in:
        yield Doubt(sink.id, None, f"{sink.id}: {message}{tr('.', '。')}")
    elif removal.elsewhere and gone == had:
        why = tr(
            ', and no row of this run has the values in "within".', "，且本次运行没有一行符合“within”的值。"
        )
        yield Doubt(sink.id, None, f"{sink.id}: {message}{why}")
    elif not before and (limit := _limit_before(plan, sink)):
        why = tr(
            f', perhaps only because "{limit.id}" cut the rows short.',
            f"，原因可能只是“{limit.id}”截断了各行。",
        )
        yield Doubt(sink.id, None, f"{sink.id}: {message}{why}")


def rows_set_aside(plan: Plan) -> Iterator[Finding]:
    """Failed rows that a flow routes elsewhere do not count against it, but they too may look gone."""
    graph = plan.run.graph
    for id in (id for id, removal in removals(plan).items() if removal.gone):
        for node in (*graph.ancestors(graph.nodes[id]), graph.nodes[id]):
            account = plan.accounts[node.id]
            if account.gives_up_routed and (routed := account.counts.routed):
                message = tr(
                    f'{routed:,} row(s) failed, and may be among those that "{id}" would count as gone.',
                    f"有 {routed:,} 行失败，“{id}”视为已消失的行中可能就有它们。",
                )
                yield Finding("missing", f"{node.id}: {message}", (node.id,))


def _limit_before(plan: Plan, sink: Node) -> Node | None:
    for node in plan.run.graph.ancestors(sink):
        account = plan.accounts[node.id]
        if account.capped or (node.step.closes_groups() and account.counts.filtered):
            return node
    return None

"""Which sinks wait for the run's verdict, and what their rows rest on."""

from collections.abc import Collection

from windrow.engine.graph.build import Graph, Node
from windrow.engine.graph.marking import between, marks_rows
from windrow.engine.graph.mirroring import changes_are_read
from windrow.steps.base import Sink
from windrow.steps.per_row import PerRow
from windrow.steps.queue_source import QueueSource


def held_sinks(graph: Graph) -> set[str]:
    """The sinks that would change their targets row by row, so whose rows the engine must hold for them."""
    if graph.never_ends():
        return set()
    return {
        node.id
        for node in graph.nodes.values()
        if isinstance(node.step, Sink)
        and node.step.target_effect(node.given) in ("append", "merge")
        and node.step.waits_for_verdict()
        and (not node.step.stops_early() or type(node.step).rehearse is not Sink.rehearse)
        and not is_fed_by_queue(graph, node)
    }


def is_fed_by_queue(graph: Graph, node: Node) -> bool:
    """A queue gives its rows up, so a later run could not bring them again."""
    return any(isinstance(each.step, QueueSource) for each in graph.ancestors(node))


def must_store_first(graph: Graph, sink: Node) -> bool:
    """Whether the steps after a sink need what it does, so that its rows go on only once they are stored."""
    assert isinstance(sink.step, Sink)
    target, moves = sink.step.destination(sink.site), sink.step.removes_input()
    return (
        sink.on_error == "route"
        or changes_are_read(graph, sink)
        or any(
            each.step.may_read(target, each.site) or (moves and isinstance(each.step, PerRow))
            for each in graph.descendants(sink)
        )
    )


def concluding_step(graph: Graph, sink: Node, gaps: Collection[str] | None) -> Node | None:
    """A step before the sink whose rows are false if rows went missing at `gaps`. None there is any step."""
    for node in graph.ancestors(sink):
        # A row that is lost here cannot be traced to its keys, so only all of them together can come again.
        untraced = node.step.makes_rows_anew() and any(map(marks_rows, graph.ancestors(node)))
        if gaps and untraced and any(each.id in gaps for each in (node, *between(graph, node, sink))):
            return node
        for index, link in enumerate(node.inputs):
            if node.step.concludes_from(index):
                before = [link.node, *(each.id for each in graph.ancestors(graph.nodes[link.node]))]
                before += [node.id] * (
                    len(node.inputs) == 1
                )  # a row that fails in a total is missing from it
                if gaps is None or any(id in gaps for id in before):
                    return node
    return None

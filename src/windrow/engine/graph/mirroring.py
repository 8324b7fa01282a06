"""Sinks that remove what their rows lack, and steps that get only what a sink changed."""

from collections.abc import Iterator

from windrow.engine.graph.build import Graph, Node
from windrow.engine.graph.marking import marks_rows
from windrow.errors import Problem
from windrow.language import tr
from windrow.steps.base import Sink
from windrow.steps.queue_source import QueueSource


def removes_absent(node: Node) -> bool:
    return isinstance(node.step, Sink) and node.step.removes_absent()


def changes_are_read(graph: Graph, node: Node) -> bool:
    links = (link for each in graph.nodes.values() for link in each.inputs)
    return any(link.node == node.id and node.step.tells_changes(link.output) for link in links)


def followers_of_changes(graph: Graph) -> dict[str, str]:
    """The steps whose rows are all made from what a sink changed, each with that sink."""
    found: dict[str, str] = {}
    for node in graph.nodes.values():
        sinks = [
            link.node if graph.nodes[link.node].step.tells_changes(link.output) else found.get(link.node, "")
            for link in (node.inputs[:1] if node.step.follows_first_input() else node.inputs)
        ]
        if sinks and all(sinks):
            found[node.id] = sinks[0]
    return found


def partial_mirrors(graph: Graph) -> Iterator[Problem]:
    """Find sinks that would take rows for gone only because a step before them leaves those out."""
    for node in filter(removes_absent, graph.nodes.values()):
        line, followers = [*graph.ancestors(node), node], followers_of_changes(graph)
        causes = [each.id for each in line if marks_rows(each) or isinstance(each.declared, QueueSource)]
        causes += [followers[each.id] for each in line if each.id in followers]
        if causes:
            yield node.place.problem(
                tr(
                    f'"{causes[0]}" gives only what is new, so all the other rows would count as gone. '
                    "Use mode: upsert, or give this step all the rows.",
                    f"“{causes[0]}”只给出新的内容，其余的行都会被当作已消失。"
                    "请改用 mode: upsert，或把全部的行交给此步骤。",
                ),
                "mode",
            )
        elif graph.never_ends():
            yield node.place.problem(
                tr(
                    "The flow never ends, so no row is ever known to be gone. Use mode: upsert.",
                    "此流程永不结束，因此无法得知哪些行已消失。请改用 mode: upsert。",
                ),
                "mode",
            )

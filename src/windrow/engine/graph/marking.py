"""Where the marks go by which a run knows which keys it has stored."""

from windrow.engine.graph.build import ERRORS, Graph, Link, Node
from windrow.steps.base import Sink


def stops_at_known(node: Node) -> bool:
    return isinstance(node.step, Sink) and node.step.stops_early()


def marks_rows(node: Node) -> bool:
    """Whether the steps after it get only part of the rows, because earlier runs have had the rest."""
    return node.step.incremental() or stops_at_known(node)


def gets_records(graph: Graph, node: Node) -> bool:
    """Whether its rows were cut from pages, and no later step reads more from those."""

    def is_same_page(first: Node, last: Node) -> bool:
        return not any(each.step.makes_requests for each in between(graph, first, last))

    if not any(each.step.reads_pages and is_same_page(each, node) for each in graph.ancestors(node)):
        return False
    has_named_pages = any(name for columns in node.given for name in columns.pages)
    readers = (each for each in graph.descendants(node) if each.step.reads_pages)
    return not any(has_named_pages or is_same_page(node, each) for each in readers)


def between(graph: Graph, first: Node, last: Node) -> list[Node]:
    """The steps that rows pass on their way from one to the other."""
    before = {each.id for each in graph.ancestors(last)}
    return [each for each in graph.descendants(first) if each.id in before]


def gives_up_routed_rows(graph: Graph, node: Node) -> bool:
    """Whether a step's failed rows cannot reach some target of its good ones, as with a rejects file."""
    good = _targets_from(graph, {Link(node.id, name) for name in ("", *node.step.named_outputs())})
    return not (good | _targets(node)) <= _targets_from(graph, {Link(node.id, ERRORS)})


def _targets_from(graph: Graph, links: set[Link]) -> set[str]:
    readers = [each for each in graph.nodes.values() if links.intersection(each.inputs)]
    return {
        target
        for reader in readers
        for each in (reader, *graph.descendants(reader))
        for target in _targets(each)
    }


def _targets(node: Node) -> set[str]:
    if not isinstance(node.step, Sink):
        return set()
    return {each.address() for each in node.step.places(node.site)} or {node.id}

"""Which steps make up the crawl that leads to the shown rows."""

from windrow.engine.graph.build import Node
from windrow.steps.web._page_step import PageStep
from windrow.steps.web._request_step import PagedRequest


def crawl_above(line: list[Node]) -> tuple[Node, Node | None, Node | None] | None:
    """The request for the list, the step that reads its records, and the latest request for their pages."""
    requests = [node for node in line if isinstance(node.step, PagedRequest)]
    for at, node in enumerate(line):
        before = [each for each in line[:at] if each in requests]
        if before and isinstance(node.step, PageStep) and node.step.selectors()[0]:
            return before[-1], node, requests[-1] if requests[-1] is not before[-1] else None
    return (requests[-1], None, None) if requests else None

"""Which page and record a cell of a finished run came from. A run keeps pages, not each step's rows."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import orjson

from windrow.engine.graph.build import Graph, Node, build_graph
from windrow.engine.graph.check import check_graph
from windrow.engine.history.stored_run import PAGES_FOLDER, StoredRun
from windrow.errors import FlowError
from windrow.flow.document import Flow
from windrow.flow.workspace import Workspace
from windrow.steps.web._page_step import PageStep
from windrow.steps.web._request_step import PageRequest
from windrow.studio.cells import page_id
from windrow.studio.models import Origin
from windrow.studio.page_view import view_of
from windrow.tables.frames import PAGE, PAGE_BEFORE, visible
from windrow.web.failure import PageFault
from windrow.web.learning.places import comparable
from windrow.web.messages import make
from windrow.web.pages import Page
from windrow.web.parse.readers import rows_of


@dataclass
class _Reading:
    """A step that may have read a column of the result."""

    node: Node
    step: PageStep
    column: str  # its name there


@lru_cache(maxsize=4)
def graph_of(run: StoredRun, path: Path, workspace: Workspace) -> Graph:
    """The flow as it was for that run, with each step's columns as far as they can still be told."""
    record = run.require_record()
    graph = build_graph(Flow(record.source, path), record.params, workspace, record.due)
    with suppress(FlowError):
        check_graph(graph)
    return graph


def origin_in_run(run: StoredRun, graph: Graph, row: Mapping[str, Any], column: str) -> Origin | None:
    """`row` has the cells as text, and its pages."""
    for reading in _readings(graph, column):
        reference = row.get(_page_column(graph, reading))
        if reference is None or not (page := page_id(reference, run.id)):
            continue
        records = _records(reading.step, view_of(run.folder / PAGES_FOLDER, reference).page)
        cells = {
            other.column: row[name]
            for name in visible(row)
            for other in _readings(graph, name)
            if other.node is reading.node
        }
        likeness = [sum(_likeness(record.get(name), cells[name]) for name in cells) for record in records]
        if not likeness or (len(records) > 1 and not max(likeness)):
            if reading.column in reading.step.names():
                return Origin(page=page)
            continue
        number = likeness.index(max(likeness))
        if reading.column in records[number]:
            each, fields = reading.step.selectors()
            selector, value = fields.get(reading.column), records[number][reading.column]
            return Origin(page=page, each=each, selector=selector, record=number, value=value)
    return None


def _line(graph: Graph) -> list[Node]:
    """From the last step back to its source."""
    return graph.line_to(graph.nodes[graph.result.node])[::-1] if graph.result else []


def _readings(graph: Graph, column: str) -> Iterator[_Reading]:
    """There are several only for a column that came late, which no step declares."""
    for node in _line(graph):
        step, given = node.step, list(node.given[0].names) if node.given else []
        if isinstance(step, PageStep) and not step.selector_columns() and step.column not in given:
            if column in step.names() or (step.adds_columns() and column not in given):
                yield _Reading(node, step, column)
            if column in step.names():
                return
        is_late = column not in node.columns.names
        if (earlier := step.column_origin(column, [*given, column] if is_late else given)) is None:
            return
        column = earlier


def _page_column(graph: Graph, reading: _Reading) -> str:
    """The hidden column that has the page which the step read: the next request has set it aside."""
    column, is_above = PAGE, False
    for node in _line(graph):
        is_above |= node is reading.node
        if isinstance(node.step, PageRequest):
            if is_above and reading.step.column in (None, node.step.into):
                break
            column = PAGE_BEFORE + node.id
    return column


def _records(step: PageStep, page: Page) -> list[dict[str, Any]]:
    names = step.names()
    with suppress(PageFault):
        rows = filter(None, rows_of(make(step.reader()), page))
        return [
            (orjson.loads(row[-1]) if len(row) > len(names) else {}) | dict(zip(names, row, strict=False))
            for row in rows
        ]
    return []


def _likeness(read: str | None, cell: str | None) -> int:
    """Later steps may have cut the value, or added to it."""
    if not (read and cell):
        return 0
    one, other = comparable(read), comparable(cell)
    return 3 if one == other else int(one in other or other in one)

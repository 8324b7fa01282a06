"""The parts of a split search overlap, so the coordinator tells their records apart and counts them."""

from collections import Counter

from windrow.engine.graph.build import Node
from windrow.errors import WindrowError
from windrow.language import tr
from windrow.steps.base import Step
from windrow.steps.runtime import Context
from windrow.steps.web._page_step import PageStep
from windrow.web.messages import Task, Visit
from windrow.web.parse.paging import digest


def require_records(node: Node, reader: Step | None) -> None:
    """Raises WindrowError unless the step that reads the pages right away picks records."""
    if not (isinstance(reader, PageStep) and reader.selectors()[0]):
        message = tr(
            '"split" needs an extract with "each" right after the fetch, as its only reader.',
            "使用“split”时，fetch 之后须紧接一个带“each”的 extract，且只有它读取页面。",
        )
        raise WindrowError(str(node.place.problem(message)))


def drop_repeats(task: Task | None, visit: Visit, context: Context) -> None:
    """Leave a visit only the records that its row has not had, and carry their count on."""
    found = task.progress.found if task and task.progress else 0
    if visit.rows and not visit.void:
        times: Counter[int] = Counter()
        keys = []
        for mark in map(digest, visit.rows):
            times[mark] += 1  # equal rows on one page are different records
            keys.append(f"{visit.row} {mark} {times[mark]}")
        visit.rows = [row for row, new in zip(visit.rows, context.first_seen(keys), strict=True) if new]
        visit.void, found = not visit.rows, found + len(visit.rows)
    if visit.successor and visit.successor.progress:
        visit.successor.progress.found = found
    elif visit.trail and task and task.progress and task.progress.whole:
        visit.trail.found = found
        if visit.trail.has_all:  # what one part lacked, another had
            visit.trail.gap = None

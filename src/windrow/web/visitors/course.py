"""After each page of a list: whether to go on, and if not, why."""

from msgspec.structs import replace

from windrow.language import tr
from windrow.web.messages import Task, Visit
from windrow.web.pages import Page
from windrow.web.parse.paging import MOST_HOLES, Pager
from windrow.web.trail import Trail
from windrow.web.visitors import ends
from windrow.web.visitors.turning import require_progress
from windrow.web.visitors.witness import Witness

# With these a site says that it cannot answer now, and not that there is no such page.
_NOT_NOW = (401, 403, 408, 429, 502, 503, 504)


class Course:
    """Its methods fill in the visit, and raise FetchFailure where a list would end without a reason."""

    def __init__(self, pager: Pager, witness: Witness) -> None:
        self.pager, self.witness, self.spec = pager, witness, pager.spec

    def ends_at_status(self, task: Task, page: Page, visit: Visit) -> bool:
        """Whether a later page's status says that it lies past the end."""
        has_all = bool(task.trail and task.trail.has_all)
        refused = has_all and page.status >= 400 and page.status not in _NOT_NOW
        if not (refused or self.pager.is_past_end(page, None)):
            return False
        self._end_before(task, page, visit, ends.NOT_FOUND, "last")
        return True

    def go_on(self, task: Task, page: Page, visit: Visit, successor: Task | str) -> None:
        """For a page that has been read. `successor` is what the pager made of it."""
        pager, before = self.pager, task.trail or Trail()
        blank = visit.rows == [] and (pager.is_past_end(page, []) or isinstance(successor, str))
        if task.number > 1 and (blank or (visit.fault and (before.has_all or before.probing))):
            return self._end_before(task, page, visit, None, "last", successor)
        trail = self.witness.follow(task, page, visit.rows, is_last=isinstance(successor, str))
        trail.failed |= bool(visit.fault)
        visit.identity = pager.identity(page, visit.rows)
        marks = [visit.identity, *self.witness.content(page, visit.rows, before, trail)]
        stale = bool(visit.rows and trail.marks) and trail.found == before.found
        if stale and trail.highest > before.highest:  # new records have pushed the list on by a whole page
            visit.void, visit.identity = True, 0
        elif stale or any(mark in task.recent for mark in marks):
            if not before.has_all:
                require_progress(task)
            ending = ends.REDIRECT if trail.redirected and not stale else ends.REPEAT
            return self._end_before(task, page, visit, ending, "loop", successor)
        if visit.rows and task.number > 1:
            ends.require_same_list(before, trail, task, page, is_last=isinstance(successor, str))
        if before.probing:
            trail.doubtful = trail.doubtful or task.number - 1
            trail.gap = tr(
                f"page {task.number - 1} had no records, though the page after it has",
                f"第 {task.number - 1} 页没有记录，而其后一页却有",
            )
        visit.stop = "last" if blank else self._stop(task, visit, successor)
        if isinstance(successor, Task) and not visit.stop:
            self._lead_on(task, visit, successor, trail, marks)
        else:
            visit.trail = trail
            visit.transient = visit.stop == "failed" and task.number > 1 and not task.holes
        return None

    def _stop(self, task: Task, visit: Visit, successor: Task | str) -> str | None:
        if isinstance(successor, str):
            return "failed" if visit.fault else successor
        if task.number == self.spec.max_pages:
            return "limit"
        if visit.fault and (self.spec.paging or task.holes + 1 >= MOST_HOLES):
            return "failed"  # going on past bad pages might never end
        return None

    def _lead_on(self, task: Task, visit: Visit, successor: Task, trail: Trail, marks: list[int]) -> None:
        self.pager.remember(task, successor, marks)
        successor.holes, successor.trail = task.holes + 1 if visit.fault else 0, trail
        visit.successor = successor

    def _end_before(
        self, task: Task, page: Page, visit: Visit, ending: str | None, stop: str, successor: Task | str = ""
    ) -> None:
        """The page adds nothing to the list."""
        visit.trail = trail = replace(task.trail or Trail())
        if ending is None and trail.lacks_some:
            self.witness.recount(trail, page)
        counts_up = bool(self.spec.paging and not self.spec.paging.cursor)
        look_further = ends.judge_end(trail, page, ending, promised=not counts_up)
        visit.void, visit.identity = True, 0
        if look_further and not successor:
            successor = (
                self.pager.successor(task, page) if self.spec.paging and not self.spec.paging.more else ""
            )
        if look_further and isinstance(successor, Task) and task.number != self.spec.max_pages:
            visit.trail, trail.probing = None, True
            self._lead_on(task, visit, successor, trail, [])
        else:
            visit.stop = stop

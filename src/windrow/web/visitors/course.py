"""After each page of a list: whether to go on, and if not, why."""

from msgspec.structs import replace

from windrow.language import tr
from windrow.web.messages import Task, Visit
from windrow.web.pages import Page
from windrow.web.parse import blocks
from windrow.web.parse.paging import MOST_HOLES, Pager
from windrow.web.trail import Trail
from windrow.web.visitors import ends
from windrow.web.visitors.turning import require_progress
from windrow.web.visitors.witness import Witness

# With these a site says that it cannot answer now, and not that there is no such page.
_NOT_NOW = (401, 403, 408, 429, 502, 503, 504)


def _holds_only_pinned(before: Trail, trail: Trail) -> bool:
    """For a page with nothing new. On the second page, what is pinned is not known yet."""
    return trail.latest < before.latest and (before.pages == 1 or trail.latest <= before.pinned)


class Course:
    """Its methods fill in the visit, and raise FetchFailure where a list would end without a reason."""

    def __init__(self, pager: Pager, witness: Witness, *, allow_empty: bool) -> None:
        self.pager, self.witness, self.spec = pager, witness, pager.spec
        self.allow_empty = allow_empty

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
        notice = self.witness.notice(before, page, visit.rows)
        if notice is not None:
            self._drop_notice(page, visit, notice)
        if visit.fault and task.number > 1 and self._runs_out(task, page, visit, successor, notice):
            return None
        blank = visit.rows == [] and (pager.is_past_end(page, []) or isinstance(successor, str))
        if task.number > 1 and (blank or (visit.fault and (before.has_all or before.probing))):
            return self._end_before(task, page, visit, None, "last", successor)
        trail = self.witness.follow(task, page, visit.rows, is_last=isinstance(successor, str))
        trail.failed |= bool(visit.fault)
        trail.refused += bool(visit.fault) and task.number > 1
        visit.identity = pager.identity(page, visit.rows)
        marks = [visit.identity, *self.witness.content(page, visit.rows, before, trail)]
        stale = bool(visit.rows and trail.marks) and trail.found == before.found
        if stale and trail.highest > before.highest:  # new records have pushed the list on by a whole page
            visit.void, visit.identity = True, 0
        elif stale and _holds_only_pinned(before, trail):
            return self._end_before(task, page, visit, ends.PINNED, "last", successor)
        elif stale or any(mark in task.recent for mark in marks):
            if not before.has_all:
                require_progress(task)
            ending = ends.REPEAT if stale else self._kind_of_repeat(task, trail, marks)
            return self._end_before(task, page, visit, ending, "loop", successor)
        if visit.rows and task.number > 1:
            ends.require_same_list(before, trail, task, page, is_last=isinstance(successor, str))
        if visit.rows and not visit.void:
            trail.rows += len(trail.marks)
        if before.probing:
            trail.doubtful, trail.looks_left = trail.doubtful or before.pages + 1, 0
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

    def _drop_notice(self, page: Page, visit: Visit, notice: str) -> None:
        """Make it a page with no records, which is a fault where the reader would call it one."""
        visit.rows, visit.fault = [], None
        promised = page.number > 1 or page.has_next
        if blocks.tells_of_trouble(notice) or (promised and not self.allow_empty):
            words = notice[:80]
            finding = tr(f'the list holds only a notice, "{words}"', f"列表中只有一条提示“{words}”")
            visit.rows, visit.fault = None, blocks.describe(page, finding)

    def _runs_out(
        self, task: Task, page: Page, visit: Visit, successor: Task | str, notice: str | None
    ) -> bool:
        """Whether a page that the reader refused lies past the end of a list that always has a next link."""
        before = task.trail or Trail()
        if before.looks_left:
            trail = replace(before, looks_left=before.looks_left - 1)
            if isinstance(successor, str):  # so the pager does know where the list ends
                trail.doubtful = trail.doubtful or trail.pages + 1
                trail.gap = tr(
                    f"its pages from {trail.pages + 1} to {task.number} have no records",
                    f"第 {trail.pages + 1} 至 {task.number} 页没有记录",
                )
        else:
            empty = (
                self.witness.matches_nothing(page) if notice is None else not blocks.tells_of_trouble(notice)
            )
            if self.spec.paging or task.holes or before.has_all or before.probing or not empty:
                return False
            if not ends.lies_past_the_end(before, page, leads_on=isinstance(successor, Task)):
                return False
            is_plain = before.ends_short and blocks.says_no_more(page)
            trail = replace(before, looks_left=0 if is_plain else MOST_HOLES - 1)
            ends.judge_end(trail, page, None, promised=True)
        visit.void, visit.identity = True, 0
        if isinstance(successor, Task) and task.number != self.spec.max_pages:
            trail.probing = True
            self._lead_on(task, visit, successor, trail, [])
        else:
            visit.trail, visit.stop = trail, "last"
        return True

    def _kind_of_repeat(self, task: Task, trail: Trail, marks: list[int]) -> str:
        if trail.redirected:
            return ends.REDIRECT
        of_the_latest = any(mark in task.recent[-len(marks) :] for mark in marks)
        by_cursor = self.spec.paging and self.spec.paging.cursor
        falls_back = not of_the_latest and (by_cursor or ends.asks_for_a_later_page(task))
        return ends.BACK if falls_back else ends.REPEAT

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
        if trail.lacks_some:
            self.witness.recount(trail, page, is_blank=ending is None)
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

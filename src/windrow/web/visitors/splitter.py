"""Reads a search that a site cuts short, by splitting it until each part is shown whole."""

from msgspec.structs import replace

from windrow.language import tr
from windrow.web import urls
from windrow.web.http.request import fill_url
from windrow.web.messages import Task, Visit
from windrow.web.parse.paging import PAGE_VALUE, digest
from windrow.web.splits import Part, Progress, divided, whole_of
from windrow.web.trail import Count, Trail
from windrow.web.visitors.visitor import Visitor


class Splitter(Visitor):
    """Each part is a pager of its own. To the coordinator they are one, whose pages are numbered through."""

    async def visit(self, task: Task) -> Visit:
        progress = replace(task.progress or Progress())
        visit = await super().visit(replace(task, number=task.number - progress.before))
        # Two parts may well show the same page.
        visit.identity = visit.identity and digest([visit.identity, progress.before])
        if visit.number == 1:
            progress.opening = digest(visit.rows)
        if visit.stop != "limit" and self.reader:
            self._steer(task, visit, progress)
        visit.number = task.number
        if visit.successor and task.number == self.spec.max_pages:
            visit.successor, visit.stop = None, "limit"
        if visit.successor:
            visit.successor.number, visit.successor.progress = task.number + 1, progress
        elif progress.whole:
            visit.trail = replace(progress.whole, pages=task.number)
        return visit

    def _steer(self, task: Task, visit: Visit, progress: Progress) -> None:
        """Go on to another part, if this one has ended or is too large."""
        part = {name: (task.values or {})[name] for name in whole_of(self.spec.split)}
        pieces = divided(self.spec.split, part)
        trail = (visit.successor.trail if visit.successor else visit.trail) or task.trail or Trail()
        if visit.error or visit.fault:
            # Past its cap, a site may answer with anything. If it was only a bad moment, no harm is done.
            if not (
                visit.number > 1 and visit.record and visit.pause is None and pieces and trail.lacks_some
            ):
                return
            visit.error = visit.fault = visit.successor = visit.trail = None
            visit.void, visit.transient, visit.down = True, False, False
        if visit.successor:
            too_large = bool(pieces) and _will_not_fit(trail, progress.cap)
        elif too_large := _was_cut_short(trail, progress.cap):
            progress.cap = max(progress.cap, trail.found)
        if too_large and pieces:
            progress.whole = progress.whole or _as_whole(trail)
            progress.waiting = progress.waiting + pieces[::-1]
        elif visit.successor or not progress.whole:
            return
        else:
            self._note_end(part, trail, progress, too_large)
        self._begin_next(task, visit, progress)

    def _note_end(self, part: Part, trail: Trail, progress: Progress, too_large: bool) -> None:
        assert progress.whole
        whole = progress.whole = replace(progress.whole, excused=progress.whole.excused + trail.excused)
        whole.gap = whole.gap or trail.gap
        if not too_large:
            return
        shown = ", ".join(f"{name}={value}" for name, value in part.items())
        if progress.crowded and progress.crowded[0] != part and progress.crowded[1] == progress.opening:
            progress.waiting = []  # the splitting would go on through every value, and bring nothing
            whole.gap = tr(
                f"different parts give the same records, so the site seems to ignore the split ({shown})",
                f"不同的部分得到相同的记录，网站似乎不理会拆分条件（{shown}）",
            )
        whole.gap = whole.gap or tr(
            f'the site cuts short even the part {shown}. Add something more to "split"',
            f"即使是 {shown} 这一部分，网站也未全部显示。请在“split”中再加一个条件",
        )
        progress.crowded = part, progress.opening

    def _begin_next(self, task: Task, visit: Visit, progress: Progress) -> None:
        visit.successor = visit.trail = None
        visit.stop = None if progress.waiting else "last"
        if not progress.waiting:
            return
        *progress.waiting, part = progress.waiting
        cells = {name: value for name, value in (task.values or {}).items() if not name.startswith("\0")}
        values = cells | part | ({PAGE_VALUE: self.spec.paging.first} if self.spec.paging else {})
        try:
            url = fill_url(self.spec.url, values, self.spec.encoding)
        except urls.BadUrl as error:
            visit.error = str(error)
        else:
            progress.before = task.number
            visit.successor = Task(task.row, url, values, trail=Trail())


def _will_not_fit(trail: Trail, cap: int) -> bool:
    """Whether the counts on a search's page already show that its last page comes too soon."""
    most = (cap, (trail.count.pages or 0) * trail.size)
    return any(0 < each < (trail.listed or 0) for each in most) and not trail.count.rough


def _was_cut_short(trail: Trail, cap: int) -> bool:
    if trail.lacks_some or (trail.listed is not None and not trail.count.rough):
        return trail.lacks_some
    # With no count to go by, a list may be cut if its last page is full, and no other list went further.
    return trail.pages > 1 and not trail.ends_short and trail.found >= cap


def _as_whole(trail: Trail) -> Trail:
    count = Count(trail.listed, None, trail.count.rough)
    # If it falls short, a retry asks for all of it again.
    whole = Trail(trail.url, trail.key, has_records=True, count=count, highest=trail.highest, doubtful=1)
    return replace(whole, pinned=trail.pinned)

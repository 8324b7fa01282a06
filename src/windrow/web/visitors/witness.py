"""Keeps a pager's trail: its records against the site's count, page by page."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
from msgspec.structs import replace

from windrow.language import tr
from windrow.web import urls
from windrow.web.detect import counts, more_flags, notice_rows, outline, wording
from windrow.web.detect.count_places import CountPlace
from windrow.web.detect.pager_numbers import pages_shown
from windrow.web.detect.starts import find_late_start
from windrow.web.detect.surroundings import looks_like, outermost
from windrow.web.failure import PageFault
from windrow.web.http import endings
from windrow.web.messages import FetchSpec, Task
from windrow.web.pages import Page
from windrow.web.parse import blocks
from windrow.web.parse.html import Element
from windrow.web.parse.paging import digest
from windrow.web.parse.selectors import compile_selector
from windrow.web.trail import Count, Trail
from windrow.web.visitors.tally import Rows, add_records

# Rows this long, in characters, do not come out the same by chance.
_TELLING = 12


class Witness:
    def __init__(self, spec: FetchSpec, each: str | None, warnings: list[str]) -> None:
        """`each` selects the records that the reader makes rows of."""
        self.spec, self.warnings = spec, warnings
        self.each = compile_selector(each) if each else None
        self.in_json = bool(each and each.lstrip().startswith("$"))
        self.filters = self.in_json and any(sign in (each or "") for sign in "?:")
        self.total = None if spec.total in ("auto", "none") else compile_selector(spec.total)
        self._places = lru_cache(64)(lambda _site: CountPlace())
        paging = spec.paging
        self.reads_pager = bool(spec.next or paging) and spec.total != "none"
        self.starts_late = bool(
            paging and (paging.first if paging.cursor else int(paging.first) > 1 or paging.step < 0)
        )

    def follow(self, task: Task, page: Page, rows: Rows | None, *, is_last: bool) -> Trail:
        """The trail with this page in it."""
        before = task.trail or Trail()
        trail = replace(before, pages=before.pages + 1, redirected=page.url != task.url, probing=False)
        records = self._records(page, rows)
        if self.each and rows is not None and is_last and task.number == 1:  # nothing to compare them with
            trail.has_records = True
            trail.found = trail.size = trail.latest = sum(map(any, rows))
        elif self.each and rows is not None:
            add_records(trail, records, rows)
        elif not self.each:
            trail.found += 1
        if task.number == 1 and (rows or not self.each):
            self._begin(trail, page, records, is_last)
        if before.ends_short and not trail.doubtful:
            trail.doubtful = task.number - 1
        near_the_end = is_last or trail.ends_short or _is_near_its_count(trail)
        stated = trail.count.records or trail.count.pages
        if (rows or not self.each) and (
            task.number == 1 or (stated and (near_the_end or trail.found == before.found))
        ):
            self._note_count(trail, self._count(page, records, task.number, is_last), first=task.number == 1)
        if task.number == 1 and records and not (is_last or self.in_json or _is_exact(trail.count)):
            trail.wording = wording.usual_wording(page.document, _elements(records))
        if trail.count.records and records and not self.in_json:
            trail.excused += _left_out(records)
        if trail.flag and rows is not None:
            self._note_flag(trail, before, page)
        elif records and self.reads_pager and not self.in_json and _needs_numbers(trail, is_last):
            self._note_numbers(trail, page, records)
        if task.number == 1 and rows and not (is_last and trail.listed == trail.found):
            self._note_late_start(trail, page)
        return trail

    def recount(self, trail: Trail, page: Page, *, is_blank: bool) -> None:
        """Take the word of a page with no new records, if the list has shrunk to what was read."""
        with suppress(PageFault):
            if is_blank:
                count = self._count(page, [], trail.pages + 1)
                self._note_count(trail, replace(count, pages=None), first=False)
            if trail.more:  # some say so after every full page
                more = more_flags.says_more(page.data, trail.flag)
                trail.more = not blocks.says_no_more(page) if more is None else more

    def notice(self, trail: Trail, page: Page, rows: Rows | None) -> str | None:
        """The words of a notice that `each` has selected in place of records."""
        if not self.each or self.in_json or (rows is not None and not 0 < len(rows) <= 2):
            return None
        with suppress(PageFault):
            records = _elements(self.each.nodes(self.each.root(page)))
            return notice_rows.find_notice(records, trail.parts, one_is_due=trail.counted + 1 == trail.listed)
        return None

    def matches_nothing(self, page: Page) -> bool:
        with suppress(PageFault):
            return bool(self.each and not self.each.nodes(self.each.root(page)))
        return False

    def content(self, page: Page, rows: Rows | None, before: Trail, trail: Trail) -> list[int]:
        """Digests that tell a page which is served again under another address, whatever else has changed."""
        if not rows or (self.each and not trail.marks):
            return []
        if not self.each:  # other pages may give the same row, but then their text differs
            return [] if self.spec.paging else [digest([rows, page.document.text])]
        # The first page is known again though new records have come to its top.
        returned = set(before.front).intersection(trail.marks).difference(before.marks)
        marks = [digest(sorted(trail.front if 2 * len(returned) > len(trail.marks) else trail.marks))]
        # What is not extracted, such as a count of views, may change within the records too.
        text = msgspec.json.encode(rows)
        if len(text) > _TELLING * len(rows) > _TELLING and rows[0] != rows[1]:
            marks.append(digest(rows))
        return marks

    def _records(self, page: Page, rows: Rows | None) -> list[Any]:
        """The nodes that the rows were made of, or none if they cannot be had."""
        nodes = self.each.nodes(self.each.root(page)) if self.each and rows else []
        return nodes if len(nodes) == len(rows or ()) else []

    def _begin(self, trail: Trail, page: Page, records: list[Any], is_last: bool) -> None:
        trail.partial, trail.front = self.starts_late, trail.marks
        if self.in_json:
            trail.frame = list(outline.json_outline(page.data))
            if self.reads_pager:
                trail.flag = more_flags.find_flag(page.data, len(records))
        elif self.each and not is_last:
            trail.frame = outline.frame_of(page.document, records)
            trail.parts = notice_rows.usual_parts(_elements(records))
        trail.closed = isinstance(page.body, bytes) and endings.is_closed(page.body)

    def _note_flag(self, trail: Trail, before: Trail, page: Page) -> None:
        paging = self.spec.paging
        # The flow's own `more` outweighs it, and a flag that has been wrong once is not about this list.
        overruled = paging and paging.more and trail.flag[-1] not in paging.more
        if overruled or (before.pages and not before.more and trail.found > before.found):
            trail.flag = []
        trail.more = bool(trail.flag and more_flags.says_more(page.data, trail.flag))

    def _note_numbers(self, trail: Trail, page: Page, records: list[Any]) -> None:
        elements = _elements(records)
        if not (row := elements and pages_shown(page.document, elements, page.url, trail.pages)):
            return
        current, highest = row
        if current < trail.pages or (current > trail.pages and (self.spec.paging or not trail.shown)):
            trail.shown = 0  # they number other pages than those that are being turned
        elif highest == current == trail.shown - 1:
            trail.shown, trail.fell = highest, True
        else:
            trail.shown = max(trail.shown, highest)

    def _note_late_start(self, trail: Trail, page: Page) -> None:
        by_links = self.spec.next and self.each and not self.in_json and self.spec.total != "none"
        if by_links and (late := find_late_start(page.document, page.url)):
            trail.partial = self.spec.max_pages is not None  # so many pages from here are what was asked for
            trail.gap = None if trail.partial else late.reason()

    def _count(self, page: Page, records: list[Any], number: int, is_last: bool = True) -> Count:
        if self.total:
            text = self.total.first(self.total.root(page), page)
            count = counts.count_in_text(text or "")
            if number == 1 and count == Count():
                self.warnings.append(
                    tr(f'"{self.spec.total}" finds no count.', f"“{self.spec.total}”没有找到总数。")
                )
            return count
        if self.spec.total == "none" or not self.each or self.filters or page.status >= 300:
            return Count()
        if self.in_json:
            return counts.count_in_json(page.data, len(records))
        place = self._places(urls.origin(page.url))
        return place.count(page.document, records, first_page=number == 1, is_last=is_last)

    def _note_count(self, trail: Trail, count: Count, *, first: bool) -> None:
        known = trail.count
        if first:
            trail.count, trail.highest = count, count.records or 0
            return
        trail.count = replace(known)
        # A count below what has been read is of something else, such as this page alone.
        if count.records and known.records and count.records >= trail.found - trail.size:
            trail.fell |= count.records < known.records and not known.rough
            trail.count.records = min(count.records, known.records)
            trail.highest = max(count.records, trail.highest)
        if count.pages and known.pages:
            trail.count.pages = min(count.pages, known.pages)


def _elements(records: Sequence[Any]) -> list[Element]:
    return [each for each in records if isinstance(each, Element)]


def _is_exact(count: Count) -> bool:
    return bool(count.records or count.pages) and not (count.rough or count.vague)


def _needs_numbers(trail: Trail, is_last: bool) -> bool:
    """Whether the pager's row of numbers could tell something new. It is too slow to read on every page."""
    if _is_exact(trail.count) and not trail.pinned:
        return False
    if trail.pages == 1:
        return not is_last
    return trail.pages == 2 or bool(trail.shown and (is_last or trail.pages + 1 >= trail.shown))


def _is_near_its_count(trail: Trail) -> bool:
    if trail.count.records:
        return trail.found + trail.size >= trail.count.records
    return trail.pages + 1 >= (trail.count.pages or 0)


def _left_out(records: Sequence[Element]) -> int:
    """How many records of the same list `each` does not select."""
    first, _ = outermost(records)
    if first.parent is None or len(first.parent.select(f":scope > {first.tag}")) <= len(records):
        return 0
    return max(0, sum(looks_like(each, first) for each in first.parent.children) - len(records))

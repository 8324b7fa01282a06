"""An end needs a reason: whether what came in place of a list's next page shows that there is none."""

import re
from urllib.parse import urlsplit

from windrow.language import tr
from windrow.web.detect import outline, wording
from windrow.web.detect.pager import PAGE_NUMBER
from windrow.web.failure import FetchFailure, PageFault
from windrow.web.http import endings
from windrow.web.messages import Task
from windrow.web.pages import Page
from windrow.web.parse import blocks
from windrow.web.parse.paging import digest
from windrow.web.trail import TOLD_OF_MORE, Trail

# The ways in which a list ends. An answer that has words of its own is known by their digest instead.
EMPTY, NOT_FOUND, REPEAT, REDIRECT, BACK = "empty", "not found", "repeat", "redirect", "back"
PINNED = "pinned"  # a page with only the records that stand on every page
_DIGITS = re.compile(r"\d+")


def judge_end(trail: Trail, page: Page, ending: str | None, *, promised: bool) -> bool:
    """Note how the list ends, for a page that has no new records. True if the page after is worth a look.

    `ending` is None for a page with no records at all, and `promised` says that the page before led here.
    Raises FetchFailure if the end has no reason.
    """
    if trail.probing:
        return False
    if ending is None:
        ending, strange = _kind_of_blank(trail, page)
    else:
        strange = promised and ending in (REDIRECT, BACK) and trail.size > 1
    trail.ending = ending
    if trail.has_all or trail.ends_short or not trail.has_records:
        return False
    # Some sites count an empty page after a full one, or one that only their pinned records fill.
    if ending == PINNED and trail.least_pages == trail.pages + 1:
        trail.pages += 1
    elif not (strange or promised) and trail.listed is None and trail.count.pages == trail.pages + 1:
        trail.pages += ending == EMPTY
    if trail.lacks_some:
        raise _failure(page, _shortfall(trail))
    found_before, ending_before = trail.usual or (0, "")
    lost, as_before = found_before - trail.found, ending == ending_before
    if strange and not (as_before and lost <= trail.size):
        raise _failure(page, {REDIRECT: _redirects, BACK: _falls_back}.get(ending, _unlike)())
    # The words with which the list has always ended are a reason. A bare 404 is less of one.
    bare = ending in (NOT_FOUND, REPEAT, REDIRECT, BACK, PINNED)
    if ending != EMPTY and ((bare and lost > trail.size) if as_before else lost > 0):
        raise _failure(page, _sooner(trail.found, found_before))
    if ending == PINNED:
        return True
    return not promised and (lost > 0 or (trail.size > 1 and not (bare or as_before or ending == EMPTY)))


def lies_past_the_end(trail: Trail, page: Page, *, leads_on: bool) -> bool:
    """For a page with no records that a next link led to: whether that link may have promised nothing.

    `leads_on` says that this page has a next link too.
    """
    if trail.lacks_some or not trail.has_records or _kind_of_blank(trail, page)[1]:
        return False
    signs = trail.ends_short + leads_on + (blocks.says_no_more(page) or (leads_on and _is_bare(trail, page)))
    return signs >= 2 and not (blocks.api_error(page) or blocks.asks_for_login(page))


def _is_bare(trail: Trail, page: Page) -> bool:
    """Whether it is the list's page with nothing in place of the records, and no sooner than last time."""
    if trail.wording is None or (trail.usual and trail.usual[0] - trail.found > trail.size):
        return False
    return not wording.new_words(page.document, trail.wording)


def asks_for_a_later_page(task: Task) -> bool:
    """As opposed to a last page's link that leads round to the first."""
    numbers = _DIGITS.findall("?".join(urlsplit(task.url)[2:4]))
    named = PAGE_NUMBER.findall(task.url) or numbers
    return bool(task.turn) or any(int(each[:9]) >= max(2, task.number - 1) for each in named)


def require_same_list(before: Trail, trail: Trail, task: Task, page: Page, *, is_last: bool) -> None:
    """For a later page that has records. Raises FetchFailure if it is cut off, or is of another list."""
    if before.closed and (is_last or trail.ends_short) and not trail.has_all:
        assert isinstance(page.body, bytes)
        if endings.stops_in_an_element(page.body):
            raise endings.cut_off()
    if (
        trail.redirected
        and not before.redirected
        and task.number > 2
        and _loses_its_place(task.url, page.url)
    ):
        raise _failure(page, _redirects())


def _loses_its_place(asked: str, got: str) -> bool:
    """Whether a redirect dropped a number from the address, as a change of host or spelling does not."""
    one, other = (_DIGITS.findall("?".join(urlsplit(url)[2:4])) for url in (asked, got))
    return not set(one) <= set(other)


def _kind_of_blank(trail: Trail, page: Page) -> tuple[str, bool]:
    """The ending that a page with no records stands for, and whether it is shaped unlike the others."""
    frame = set(trail.frame)
    try:
        parts = set(outline.json_outline(page.data))
        plain, strange = outline.compare_answers(frame, parts)
        said = outline.messages(parts - frame)
    except PageFault:
        parts = set(outline.markup_outline(page.document))
        asks = any(map(outline.is_control, parts - frame)) and bool(frame)
        strange = asks or blocks.is_headed_as_block(page) or outline.has_lost(frame, parts)
        plain = False
        said = "" if trail.wording is None else wording.new_words(page.document, trail.wording)
    if blocks.withholds(said) and not blocks.tells_of_none(said):
        return _digest_of_words(page), True
    if plain:
        return EMPTY, False
    return _digest_of_words(page), strange and not blocks.says_no_more(page)


def _digest_of_words(page: Page) -> str:
    words = digest(_DIGITS.sub("", blocks.visible(page)))
    return f"{words:x}"


def _unlike() -> str:
    return tr("the answer is unlike the list's other pages", "响应与该列表的其他页面不同")


def _redirects() -> str:
    return tr("the next page redirects elsewhere", "下一页被重定向到了别处")


def _falls_back() -> str:
    return tr("an earlier page came in place of the next", "请求下一页，得到的却是前面的页")


def _shortfall(trail: Trail) -> str:
    if not (trail.lacks_records or trail.lacks_pages):
        return str(TOLD_OF_MORE)
    if trail.lacks_pages:
        read, listed = trail.pages, trail.least_pages
        return tr(
            f"the list stops after {read:,} of the {listed:,} pages that the site lists",
            f"网站列出 {listed:,} 页，但列表在 {read:,} 页后中断",
        )
    return tr(
        f"the list stops after {trail.counted:,} of the {trail.listed:,} records that the site lists",
        f"网站列出 {trail.listed:,} 条，但列表在 {trail.counted:,} 条后中断",
    )


def _sooner(found: int, usual: int) -> str:
    return tr(
        f"the list stops after {found:,} records, where it had {usual:,} last time",
        f"列表在 {found:,} 条后中断，而上次有 {usual:,} 条",
    )


def _failure(page: Page, finding: str) -> FetchFailure:
    return FetchFailure(
        blocks.describe(page, finding), transient=True, pause=0.0 if blocks.blocked(page) else None
    )

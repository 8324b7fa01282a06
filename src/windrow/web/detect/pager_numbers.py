"""What the numbers in a list's pager show, where it states no count in words."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from windrow.web.detect import pager
from windrow.web.detect.surroundings import Side, is_left_out, readable, surroundings
from windrow.web.parse.html import Document, Element

_FRACTION = re.compile(r"(?<![\w/:.,-])([1-9]\d{0,5}) ?/ ?([1-9]\d{0,5})(?![\w/:.,%-]| [条條个项])")
_TURNS_PAGES = re.compile(r"[上下末尾]一?[页頁]|(?:next|previous) page", re.IGNORECASE)
_NAMED = "[class*=pag i], [id*=pag i], [class*=fenye]"
_LONGEST_PAGER = 120


def pages_by_fraction(side: Side, *, first_page: bool) -> int | None:
    """The number of pages, from a bare "1/10" that stands in a pager."""
    if not _FRACTION.search(side.text):
        return None
    for text in _pager_texts(side):
        for found in _FRACTION.finditer(text):
            at, pages = map(int, found.groups())
            if at == 1 or (at <= pages and not first_page):
                return pages
    return None


def _pager_texts(side: Side) -> Iterator[str]:
    for element in side.elements:
        for box in (element, *element.select(_NAMED)):
            text = " ".join(readable(box).split())
            if len(text) <= _LONGEST_PAGER and _stands_by_the_list(box):
                named = pager.NAMED_PAGER.search(f"{box.attr('class')} {box.attr('id')}".lower())
                if named or _TURNS_PAGES.search(text):
                    yield text


def _stands_by_the_list(element: Element) -> bool:
    return not (is_left_out(element) or pager.NAMED_OTHER.search(pager.surroundings(element)))


def pages_shown(
    document: Document, records: Sequence[Element], url: str, number: int
) -> tuple[int, int] | None:
    """From a row such as "1 2 3 4 5": the current page, and the highest that follows it without a gap.

    `number` is taken for the current page where the row does not mark it.
    """
    follow = partial(pager.target_of, base=document.base_url(url), encoding=document.encoding)
    for side in reversed(surroundings(records)):
        numbered = {
            link: int(found[1])
            for each in side.elements
            for link in ([each] if each.tag == "a" else each.select("a, button"))
            if (found := pager.NUMBER.fullmatch(link.text))
        }
        for current, row in pager.number_rows(numbered, lambda link: _action(link) or None, url, number):
            # The dots under a picture are numbered too, but lead nowhere.
            turning = {
                numbered[link]
                for link in row
                if not _is_off(link) and (_is_about_pages(link) or _leads_away(follow(link), url))
            }
            if turning and _stands_by_the_list(row[0]):
                highest = current
                while highest + 1 in turning:
                    highest += 1
                return current, highest
    return None


def _action(link: Element) -> str:
    return f"{link.attr('href') or ''}{link.attr('onclick') or ''}"


def _is_off(link: Element) -> bool:
    return link.closest("[disabled], .disabled, [aria-disabled=true], [hidden]") is not None


def _is_about_pages(link: Element) -> bool:
    return "pag" in _action(link).lower() or bool(pager.NAMED_PAGER.search(pager.surroundings(link)))


def _leads_away(target: str | None, url: str) -> bool:
    """Whether it is another page of the same site."""
    return bool(target and not pager.same_page(target, url) and target.split("/")[2:3] == url.split("/")[2:3])

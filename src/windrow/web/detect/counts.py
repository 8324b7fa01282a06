"""Finds a list's own count of its records and pages.

A page has many numbers. One counts only if it stands by the list, and fits the records that are there.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from windrow.web.detect.count_phrases import Phrase, lone_number, phrases
from windrow.web.detect.pager_numbers import pages_by_fraction
from windrow.web.detect.script_pagers import find_scripted_count
from windrow.web.detect.surroundings import Side, readable, surroundings
from windrow.web.parse.html import Document, Element
from windrow.web.trail import Count

# How many characters may part the list from a total that has no pager beside it.
_NEAR = {"results": 400, "total": 120}
_SAYS_LAST = re.compile(
    r"[尾末][页頁]|最[后後末]一?[页頁]|\b(?:last|letzte|dernière|última)\b", re.IGNORECASE
)
_LAST_LINK = re.compile(rf"\W*(?:{_SAYS_LAST.pattern})(?: page| seite)?\W*", re.IGNORECASE)
_NEXT_LINK = re.compile(r"\W*(?:[下后]一?[页頁]|next(?: page)?)\W*", re.IGNORECASE)
# As in "1 2 3 … 148", where no further number or gap follows.
_AFTER_A_GAP = re.compile(
    r"\b(\d{1,6}) (\d{1,6}) (?:…+|\.{3}|···) (?:\d{1,6} ){0,3}?"
    r"(\d{1,3},\d{3}|\d{1,6})\b(?![-/.,:]\d| [\d…·]| \.{3})"
)
_DIGITS = re.compile(r"(\d{1,9})")

_RECORDS_KEY = re.compile(
    r"total(?:count|records?|elements|items|results?|hits|rows?|num(?:ber)?|entries)(?:count|num)?"
    r"|(?:records?|results?|rows?|all|data|odata)(?:count|total)|numfound|nbhits|recordsfiltered"
)
# These may as well be a sum of money, or the count of one page.
_VAGUE_KEY = re.compile(r"total|count|totalsize|records")
_PAGES_KEY = re.compile(r"totalpages?(?:count|num)?|pages?(?:count|total)|pages|(?:last|max|nb|num)pages?")
_ABOUT_PAGING = re.compile(r"meta|pag|search|query|cursor")
_NOT_A_LETTER = re.compile(r"[^a-z]")
_DEEPEST = 5
_LONGEST_CACHED = 400


def count_in_markup(document: Document, records: Sequence[Element], *, first_page: bool) -> Count:
    """What the page says of the list that these records belong to."""
    if not records:
        body = document.select_one("body")
        return _choose([(0, each) for each in phrases(" ".join(readable(body).split()) if body else "")], 0)
    before, after = surroundings(records)
    found = [(len(before.text) - each.end, each) for each in phrases(before.text)]
    found += [(each.start, each) for each in phrases(after.text)]
    count = _choose(sorted(found, key=lambda pair: pair[0]), len(records))
    if count.records is None and count.pages is None:
        count = _named({each.tag.rpartition(":")[2]: each for each in before.elements + after.elements})
    if count.records is None and count.pages is None:
        fractions = (pages_by_fraction(side, first_page=first_page) for side in (after, before))
        count.pages = next(filter(None, fractions), None)
    if count.records is None and count.pages is None and first_page:
        count.pages = (
            _by_links(after, len(records))
            or _by_links(before, len(records))
            or _in_title(document)
            or find_scripted_count(document)
        )
        count.vague = count.pages is not None  # the highest number in a pager may be a mere jump ahead
    return count


def count_beside(text: str, records: int) -> Count:
    """The count in a text that stands right beside so many records."""
    return _choose([(0, each) for each in _short_phrases(text[:_LONGEST_CACHED])], records)


@lru_cache(256)
def _short_phrases(text: str) -> list[Phrase]:
    return list(phrases(text)) if len(text) < _LONGEST_CACHED else []


def count_in_text(text: str) -> Count:
    """The count in a text that the user has pointed at."""
    text = " ".join(text.split())
    found = list(phrases(text)) or filter(None, [lone_number(text)])
    count = _choose([(0, each) for each in found], 0)
    count.vague = False
    return count


def _choose(found: list[tuple[int, Phrase]], records: int) -> Count:
    """Of the phrases, each with its distance from the list, the nearest of the most telling kind."""
    count = Count()
    for _, each in found:
        if each.kind == "pages" and (each.first or 1) <= each.total:
            count.pages = each.total
            break
    for _, each in found:
        if each.kind == "range" and each.first is not None and each.last is not None:
            shown = min(each.last, each.total) - each.first + 1
            # Pinned records come on top of those that are counted.
            fits = shown <= records <= shown + max(5, shown // 2) or not records
            if shown > 0 and fits and (each.first % shown <= 1 or each.last >= each.total):
                return Count(each.total, count.pages, each.rough)
    totals = [
        each
        for distance, each in found
        if each.kind in _NEAR
        and (each.in_pager or distance <= _NEAR[each.kind])
        and 2 * each.total >= records
    ]
    if best := min(totals, key=lambda each: (not each.in_pager, each.kind == "total"), default=None):
        count.records, count.rough = best.total, best.rough
        count.vague = best.kind == "total" and not best.in_pager
    return count


def _by_links(side: Side, records: int) -> int | None:
    """The number of pages, by the link to the last."""
    if _SAYS_LAST.search(side.text):
        links = [link for each in side.elements for link in ([each] if each.tag == "a" else each.select("a"))]
        labels = [(link.text.strip(), link) for link in links]
        numbered = [(int(label), link) for label, link in labels if label.isdecimal() and len(label) < 7]
        known = numbered or [(2, link) for label, link in labels if _NEXT_LINK.fullmatch(label)]
        for last in (link for label, link in labels if _LAST_LINK.fullmatch(label)):
            if pages := next(filter(None, (_last_page(*each, last, records) for each in known)), None):
                return pages
    for found in _AFTER_A_GAP.finditer(side.text):
        before, latest, last_number = (int(each.replace(",", "")) for each in found.groups())
        if before + 1 == latest < last_number:
            return last_number
    return None


def _last_page(number: int, link: Element, last: Element, records: int) -> int | None:
    """The address of the page with that number shows how the site counts: from 0, from 1 or by offset."""
    one, other = (
        _DIGITS.split(f"{each.attr('href') or ''} {each.attr('onclick') or ''}") for each in (link, last)
    )
    if len(one) != len(other) or one[::2] != other[::2]:
        return None
    differing = [(int(a), int(b)) for a, b in zip(one[1::2], other[1::2], strict=True) if a != b]
    if len(differing) != 1:
        return None
    ((start, end),) = differing
    if end < start:  # numbered from the oldest page
        return start + number - 1 if end == 1 and start != number else None
    if number - start in (0, 1):
        return end - start + number
    return (end - start) // records + number if start - (number - 1) * records in (0, 1) else None


def _in_title(document: Document) -> int | None:
    title = document.select_one("title")
    return next(
        (each.total for each in phrases(title.text if title else "") if each.kind == "pages" and each.first),
        None,
    )


def count_in_json(data: Any, records: int) -> Count:
    """What the fields around the list of that many records say of it."""
    count = Count()
    for found in map(_named, fields_around(data, records)):
        count.pages = count.pages or found.pages
        if found.records and (count.records is None or (count.vague and not found.vague)):
            count.records, count.rough, count.vague = found.records, found.rough, found.vague
    return count


def fields_around(data: Any, records: int) -> Iterator[dict[str, Any]]:
    """The objects whose fields may be about the list of that many records, the nearest first."""
    for holder in _holders(data, records, _DEEPEST):
        yield holder
        yield from _paging_parts(holder, 2)


def _holders(value: Any, records: int, depth: int) -> list[dict[str, Any]]:
    """The objects around the list, from the inside out."""
    if not (isinstance(value, dict) and depth):
        return []
    if any(isinstance(each, list) and len(each) == records for each in value.values()):
        return [value]
    inner = next(filter(None, (_holders(each, records, depth - 1) for each in value.values())), None)
    return [*inner, value] if inner else []


def _paging_parts(holder: dict[str, Any], depth: int) -> Iterator[dict[str, Any]]:
    for name, value in holder.items() if depth else ():
        if isinstance(value, dict) and any(_ABOUT_PAGING.search(key.lower()) for key in (name, *value)):
            yield value
            yield from _paging_parts(value, depth - 1)


def _named(fields: dict[str, Any]) -> Count:
    """The count among JSON's fields or XML's elements, by their names."""
    count, vague = Count(), []
    for name, value in fields.items():
        key = _NOT_A_LETTER.sub("", name.lower())
        if _PAGES_KEY.fullmatch(key):
            count.pages = _whole(value)
        elif _RECORDS_KEY.fullmatch(key) and (number := _whole(value)):
            count.records = min(number, count.records or number)  # the smaller is of the filtered list
        elif key == "total" and isinstance(value, dict):  # as Elasticsearch has it
            count.records, count.rough = _whole(value.get("value")), value.get("relation") == "gte"
        elif _VAGUE_KEY.fullmatch(key) and (number := _whole(value)):
            vague.append(number)
    if vague and count.records is None:
        count.records, count.vague = max(vague), True
    return count


def _whole(value: Any) -> int | None:
    """A count that is above 0."""
    text = (
        value.text.strip() if isinstance(value, Element) else str(value) if type(value) in (int, str) else ""
    )
    return int(text) or None if text.isdecimal() and len(text) < 13 else None

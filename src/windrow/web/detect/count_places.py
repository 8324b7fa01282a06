"""Remembers where a site has its count, so that thousands of short lists do not each cost a search."""

from collections.abc import Sequence
from dataclasses import dataclass

from windrow.web.detect.counts import count_beside, count_in_markup
from windrow.web.detect.surroundings import readable, surroundings
from windrow.web.parse.html import Document, Element
from windrow.web.trail import Count

# After so many lists with no count, a site is searched only where a page may be a full one.
_FRUITLESS = 8


@dataclass
class CountPlace:
    """Of one site."""

    path: str | None = None  # of the element that held the count
    fruitless: int = 0
    most_records: int = 0

    def count(
        self, document: Document, records: Sequence[Element], *, first_page: bool, is_last: bool
    ) -> Count:
        holder = document.select_one(self.path) if self.path and records else None
        if holder and not _is_among(holder, records):
            count = count_beside(_words(holder), len(records))
            if count.records:
                return count
        is_whole = first_page and is_last and len(records) < self.most_records
        if is_whole and self.fruitless >= _FRUITLESS:
            return Count()
        count = count_in_markup(document, records, first_page=first_page)
        if first_page:
            self.most_records = max(self.most_records, len(records))
            self.fruitless = 0 if count.records or count.pages else self.fruitless + 1
            self.path = _path_of(count, records) if count.records and records else self.path
        return count


def _path_of(count: Count, records: Sequence[Element]) -> str | None:
    near = (each for side in surroundings(records) for each in side.elements[:6])
    return next((each.css_path() for each in near if count_beside(_words(each), len(records)) == count), None)


def _is_among(element: Element, records: Sequence[Element]) -> bool:
    """Whether the same path leads, on this page, to a record or to what holds them."""
    return element in records or element in records[0].ancestors


def _words(element: Element) -> str:
    return " ".join(readable(element).split())

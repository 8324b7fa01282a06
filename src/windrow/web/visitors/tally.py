"""Counts a page's records into its trail, without those that are pinned or that the page before had."""

from typing import Any
from zlib import adler32, crc32

import msgspec

from windrow.web.parse.html import Element
from windrow.web.trail import Trail

Rows = list[list[Any]]
# So many of a page's first records may be pinned ones, which stand in their own place as well.
_TOP = 5


def add_records(trail: Trail, records: list[Any], rows: Rows) -> None:
    """`records` are the nodes that the rows were made of, if they can be had."""
    marks = _marks(records, rows)
    own, earlier = _without_pinned(marks, trail.marks)
    repeated = sum(map(set(earlier).__contains__, own))
    # Records that were added at the front push the end of one page on to the next.
    if repeated and own[:repeated] == earlier[-repeated:]:
        trail.excused += repeated
    elif repeated and not trail.doubtful:
        trail.doubtful = trail.pages - 1
    if trail.pages == 2 and len(own) > repeated:
        trail.pinned = len(marks) - len(own)
    if trail.pages == 3 and 0 < len(marks) <= trail.latest:  # so the second page was a full one
        trail.surplus = max(0, len(trail.front) - trail.latest)
    trail.found += len(own) - repeated
    trail.has_records, trail.marks = True, marks
    trail.size, trail.latest = max(trail.latest, len(marks)), len(marks)


def _without_pinned(marks: list[int], earlier: list[int]) -> tuple[list[int], list[int]]:
    """Both pages, less the records that they have in the same places at the top and at the bottom."""
    top = _shared_start(marks, earlier)
    marks, earlier = marks[top:], earlier[top:]
    bottom = _shared_start(marks[::-1], earlier[::-1])
    if bottom and bottom < len(marks):
        return marks[:-bottom], earlier[:-bottom]
    return ([] if bottom else marks), earlier


def _shared_start(one: list[int], other: list[int]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _marks(records: list[Any], rows: Rows) -> list[int]:
    """A number for each record that has values: of its row if that tells it apart, else of all of it."""
    encode = msgspec.json.encode
    texts = [encode(row) for row in rows]
    different, rest = len(set(texts)), texts[_TOP:]
    distinct = different == len(texts) or (3 * different > 2 * len(texts) and len(set(rest)) == len(rest))
    if records and not (distinct and any(b'"http' in each for each in texts[:2])):
        texts = [each.html.encode() if isinstance(each, Element) else repr(each).encode() for each in records]
    return [crc32(text) << 31 ^ adler32(text) for text, row in zip(texts, rows, strict=True) if any(row)]

"""Tells a table of contents, whose titles and page numbers line up as a table's cells do."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

_HEADING = re.compile(r"(?i)[总图表]{0,2}目[录次錄]|(tableof)?contents|listof(tables|figures)")
_CHAPTER = re.compile(r"(?i)第.{1,4}([章节篇]|部分)|(chapter|section|part|appendix)\s")
_PAGE = re.compile(r"[-–—(（.…·\s]*(?:(\d{1,4})|[ivx]{1,5}|[IVX]{1,5})[-–—)）\s]*")
_PAGE_COLUMN = re.compile(r"(?i)pages?|页[码次]?")
_SECTION_NUMBER = re.compile(r"[\d.]+")


def is_contents(rows: Sequence[Sequence[str | None]], above: Iterable[str], follows_contents: bool) -> bool:
    """Whether it is titles with rising page numbers and no header, and is headed or numbered as contents.

    `above` are the lines before it on its page.
    """
    if len(rows[0]) > 4:
        return False
    lines = [cells for row in rows if (cells := list(filter(None, row)))]
    entries = [cells for cells in lines if len(cells) > 1 and not _is_heading("".join(cells))]
    if entries and len(entries[0]) == 2 and _PAGE_COLUMN.fullmatch(entries[0][1]):
        del entries[0]
    pages = [_PAGE.fullmatch(cells[-1]) for cells in entries]
    if not pages or not pages[0] or sum(map(bool, pages)) < 0.8 * len(pages):
        return False
    numbers = [int(page[1]) for page in pages if page and page[1]]
    if sum(a > b for a, b in pairwise(numbers)) > len(numbers) / 10:
        return False
    if any(_SECTION_NUMBER.fullmatch(cells[-2]) for cells in entries):
        return False  # figures, where a title would be
    return (
        follows_contents
        or any(map(_is_heading, [*above, *map("".join, lines[:2])]))
        or sum(bool(_CHAPTER.match(" ".join(cells))) for cells in entries) > max(1, len(entries) / 5)
    )


def _is_heading(text: str) -> bool:
    return bool(_HEADING.fullmatch("".join(text.split())))

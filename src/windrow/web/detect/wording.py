"""What a list's page says around its records, by which a later page is seen to say something new."""

import re
from collections.abc import Collection, Iterator, Sequence
from zlib import crc32

from windrow.web.detect.surroundings import LEFT_OUT
from windrow.web.parse.html import Document, Element, Text

# Links and side bars may change from one request to the next.
_PASSED_OVER = f"a, {LEFT_OUT}"
_LETTER = re.compile(r"[^\W\d_]")
_DIGITS = re.compile(r"\d+")
_MOST_PIECES = 100


def usual_wording(document: Document, records: Sequence[Element]) -> list[int] | None:
    """A digest of each piece of text outside the records, or None if they are too many to carry along."""
    marks: set[int] = set()
    for piece in _pieces(document, set(records)):
        marks.add(_mark(piece))
        if len(marks) > _MOST_PIECES:
            return None
    return sorted(marks)


def new_words(document: Document, usual: Collection[int]) -> str:
    """What a page with no records says beyond the usual."""
    return " ".join(piece for piece in _pieces(document, ()) if _mark(piece) not in usual)


def _mark(piece: str) -> int:
    return crc32(_DIGITS.sub("", piece).encode())


def _pieces(document: Document, records: Collection[Element]) -> Iterator[str]:
    body = document.select_one("body")
    if body is None:
        return
    skipped = {*records, *body.select(_PASSED_OVER)}
    pending = list(reversed(body.children))
    while pending:
        node = pending.pop()
        if isinstance(node, Element) and node not in skipped:
            pending += reversed(node.children)
        elif isinstance(node, Text) and _LETTER.search(node.data):
            yield " ".join(node.data.split())

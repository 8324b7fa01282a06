"""Runs the lines of a cell together: a PDF does not say whether a line ended at a space or inside a value."""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise

from windrow.tables.documents.ink import UNSPACED, Word, joined, lines_of
from windrow.tables.identifier_patterns import ID_NUMBER, MOBILE

_DATE = r"(19|20)\d\d[-/.]\d\d[-/.]\d\d|\d\d[-/.]\d\d[-/.](19|20)\d\d"
_TIME = r"\d\d?:\d\d(:\d\d(\.\d+)?)?"
_AMOUNT = r"[-+−(]?[$€£¥]?(\d{1,3}(,\d{3})+(\.\d*)?|\d+\.\d*)[%)]?"
_FORMATTED = re.compile(rf"({_DATE})(T[\d:.+Z-]*)?|{_TIME}|{_AMOUNT}")
# What may be left of one of those on its first line, or lines.
_BEGUN = re.compile(r"[-+−(]?[$€£¥]?\d{1,3}(,\d{3})*,\d{0,2}|\d\d?:(\d\d:)?\d?|(19|20)\d\d[-/]\d\d[-/]\d")
_ENDED = re.compile(rf"{_DATE}|{_TIME}|{_AMOUNT}|\d{{4}}[-/.]\d\d?[-/.]\d\d?")
_BROKEN_HOUR = re.compile(rf"({_DATE}) [012]$")
_TELEPHONE = re.compile(MOBILE + r"|0\d{2,3}-\d{7,8}")
_IDENTITY = re.compile(ID_NUMBER)
_CODE = re.compile(r"[\w\-/.]*\d[\w\-/.]*|[A-Z]+", re.ASCII)
_ADDRESS = re.compile(r"https?://\S+|[\w.+-]+@[\w.-]*", re.ASCII)
_UNBROKEN = re.compile(r"[!-~−€£¥]*")  # a stretch with no space and no Chinese
_SHORTEST_CODE = 6


def cell_text(words: Iterable[Word], room: float = 0, lone_lengths: Collection[int] = ()) -> str | None:
    """`room` is the width for text, if the cell is ruled.

    `lone_lengths` are those of the codes that are a whole cell elsewhere in its column.
    """
    lines = [joined(line) for line in lines_of(words)]
    if len(lines) < 2:
        return lines[0].text if lines else None
    is_list = _is_list(lines, lone_lengths)
    text = lines[0].text
    for before, line in pairwise(lines):
        # A value is broken only where the line has no room for one more character. A point or comma
        # begins no line, so it takes the digit before it along.
        needed = 1.2 if line.text[1:2] in tuple(".,:") else 0.8
        full = 0 < room < before.right - before.left + needed * before.size
        text = _run_on(text, line.text, full and not is_list, _head(before.text) == before.text)
    return text


def run_on(text: str | None, more: str | None) -> str | None:
    """The two halves of a cell that a page's end cut."""
    if not text or not more:
        return text or more
    return _run_on(text, more, True, _head(text) == text)


def _head(text: str) -> str:
    found = _UNBROKEN.match(text)
    return found[0] if found else ""


def _run_on(text: str, more: str, full: bool, alone: bool) -> str:
    start, end = _head(text[:-200:-1])[::-1], _head(more)
    broken = (
        UNSPACED.match(text[-1])
        or UNSPACED.match(more)
        or (text[-1] in "-/" and len(text) > 1 and text[-2] != " ")
        or (text in ("-", "−") and re.fullmatch(_AMOUNT, more))
        or (full and _BROKEN_HOUR.search(text[-12:]) and re.match(r"\d:\d", more))
        or (full and start and end and _is_one_value(start, end, alone))
    )
    return text + more if broken else f"{text} {more}"


def _is_one_value(start: str, end: str, alone: bool) -> bool:
    """Whether a full line's end and the next one's beginning are one. `alone` if it fills the line."""
    if _BEGUN.fullmatch(start) and not start.endswith(",") and end[0].isdigit():
        return ":" in start or ":" not in end
    if _FORMATTED.fullmatch(start + end) or _BEGUN.fullmatch(start + end):
        # "12.5" above "300" is two numbers, and so is "Lot 7" above "12.50".
        if _ENDED.fullmatch(start):
            return not end[0].isdigit() or (alone and len(end) < 3 and not re.search(r"\.\d\d$", start))
        return (alone and len(end) <= len(start)) or not (start.isdigit() and _ENDED.fullmatch(end))
    if _ADDRESS.fullmatch(start + end):
        return alone and not end[0].isupper() and "://" not in end
    if _ENDED.fullmatch(start) or _ENDED.fullmatch(end):
        return False
    if _TELEPHONE.fullmatch(start) and len(end) > 6:
        return False
    if not (_CODE.fullmatch(start) and _CODE.fullmatch(end)):
        return False
    if end.isalpha() and (start.isalpha() or (start.isdigit() and len(end) > 1)):
        return False  # words in capitals, or a unit
    if alone:
        return len(end) <= len(start) + 1  # letters differ in width
    return len(start) >= _SHORTEST_CODE and len(end) < len(start)


def _is_list(lines: list[Word], lone_lengths: Collection[int]) -> bool:
    """Whether lines of one length are a value each, though they fill the cell."""
    texts = [line.text for line in lines]
    length = len(texts[0])
    if any(len(text) != length for text in texts) or _IDENTITY.fullmatch(whole := "".join(texts)):
        return False
    if _FORMATTED.fullmatch(whole) or " " in whole:
        return False
    return (
        length < 5
        or length in lone_lengths
        or len({text[: (length + 1) // 2] for text in texts}) == 1
        or all(map(_TELEPHONE.fullmatch, texts))
    )

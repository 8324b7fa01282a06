"""Small tables in a terminal. Every run ends with one, so they do without the 30 ms that rich takes."""

import re
import shutil
import unicodedata
from collections.abc import Iterable, Sequence


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Numbers stand to the right. The last column is as long as it needs."""
    columns = [_aligned(column) for column in zip(headings, *rows, strict=True)]
    heading, *lines = (" " + "   ".join(cells) for cells in zip(*columns, strict=True))
    rule = "─" * min(_width(heading) + 1, shutil.get_terminal_size().columns)
    for line in (heading, rule, *lines):
        print(line.rstrip())


def plain(text: str) -> str:
    """A page could otherwise send escape sequences to the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def _aligned(column: Sequence[object]) -> list[str]:
    texts = [_text(value) for value in column]
    widest = max(map(_width, texts))
    if any(isinstance(value, int) for value in column):
        return [" " * (widest - _width(text)) + text for text in texts]
    return [text + " " * (widest - _width(text)) for text in texts]


def _text(value: object) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else plain(str(value)).replace("\n", " ")


def _width(text: str) -> int:
    """A Chinese character takes two cells."""
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)

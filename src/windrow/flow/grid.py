"""Tables as grids: where cells that span rows and columns stand, and what a header of several rows names.

Web pages, workbooks and documents all go through here. Rows and columns count from 0.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from windrow.errors import WindrowError
from windrow.language import tr

T = TypeVar("T")
Merge = tuple[tuple[int, int], tuple[int, int]]  # first and last cell, as (row, column)

UNIT = re.compile(r"[(（][^()（）\d]+[)）]")
DASHES = re.compile(r":?[-—–－─=]+:?")  # a piece of a typed rule, or the mark of a column with no unit
MOST_COLUMNS = 16_384
MOST_CELLS = 20_000_000


@dataclass
class Grid(Generic[T]):
    """A merged cell's value is in its first place alone. A row may lack its last, empty places."""

    rows: list[list[T | None]] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)

    def extend(self, below: "Grid[T]") -> None:
        """Add another grid's rows at the bottom."""
        shift = len(self.rows)
        self.rows += below.rows
        self.merges += [
            ((top + shift, left), (end + shift, right)) for (top, left), (end, right) in below.merges
        ]


def check_size(columns: int, cells: int) -> None:
    """Raises WindrowError where spans or repeats make a small file into a huge table."""
    if columns > MOST_COLUMNS or cells > MOST_CELLS:
        raise WindrowError(
            tr(
                "A table spans over 16,384 columns or 20 million cells.",
                "表格的范围超过 16,384 列或 2000 万个单元格。",
            )
        )


def html_span(rowspan: str | None, colspan: str | None) -> tuple[int, int]:
    """The rows and columns that a cell spans, from its attributes as a browser reads them."""
    if not (rowspan or colspan):
        return 1, 1
    down, across = (
        int(found[1]) if (found := re.match(r"\s*([0-9]{1,9})", text or "")) else 1
        for text in (rowspan, colspan)
    )
    return down or MOST_CELLS, min(across or 1, 1000)


def within_columns(merges: Iterable[Merge], kept: Sequence[int]) -> list[Merge]:
    """Where merged cells stand once only the `kept` columns are left."""
    moved = (
        ((top, bisect_left(kept, left)), (end, bisect_right(kept, right) - 1), left)
        for (top, left), (end, right) in merges
    )
    return [(first, last) for first, last, left in moved if first[1] < len(kept) and kept[first[1]] == left]


def lay_out(rows: Sequence[Iterable[tuple[T, int, int]]]) -> Grid[T]:
    """Place cells given as (value, rows spanned, columns spanned), each in the first free place of its row.

    That is how HTML lists them. A span ends with the last row. Raises WindrowError if spans make it huge.
    """
    grid, size = Grid[T](), 0
    reach: list[int] = []  # for each column, the first row that no cell above takes
    for top, cells in enumerate(rows):
        row: list[T | None] = []
        left = 0
        for value, down, across in cells:
            if down == across == 1 and len(reach) <= left == len(row):  # as nearly all are
                row.append(value)
                left, size = left + 1, size + 1
                continue
            while left < len(reach) and reach[left] > top:
                left += 1
            end, right = min(top + max(down, 1), len(rows)), left + max(across, 1)
            size += right - len(row)
            check_size(right, size)
            row += [None] * (left - len(row))
            row.append(value)
            if end > top + 1:
                reach += [0] * (right - len(reach))
                reach[left:right] = [end] * (right - left)
            if end > top + 1 or right > left + 1:
                grid.merges.append(((top, left), (end - 1, right - 1)))
            left = right
        check_size(left, size)
        grid.rows.append(row)
    return grid


def filled_down(
    rows: Iterable[tuple[int, list[T | None]]], merges: Iterable[Merge]
) -> Iterator[tuple[int, list[T | None]]]:
    """Rows, each with its index, in which a cell merged over several rows is in each of them.

    One merged over several columns stays in the first, so that no amount is counted twice.
    """
    tall = defaultdict(list)
    for (top, left), (bottom, _) in merges:
        if top < bottom:
            tall[top].append((left, bottom))
    carried: list[tuple[int, int, T | None]] = []
    for index, row in rows:
        if carried or index in tall:
            carried = [span for span in carried if span[1] >= index]
            row = row + [None] * (max((column + 1 for column, _, _ in carried), default=0) - len(row))
            for column, _, value in carried:
                row[column] = value
            carried += [(left, bottom, row[left]) for left, bottom in tall.get(index, ()) if left < len(row)]
        yield index, row


def column_names(
    header: Sequence[Sequence[str | None]], merges: Iterable[Merge] = (), first: int = 0, joiner: str = "_"
) -> list[str]:
    """A name for each column, from the texts above it, or "". `first` is the header's row in the grid.

    Without merges, as in a CSV, a name followed by blanks covers the names below those blanks.
    """
    width = max(map(len, header), default=0)
    levels = [[*row, *[None] * (width - len(row))] for row in header]
    for level in levels[1:]:
        level[:] = [None if text and DASHES.fullmatch(text) else text for text in level]
    inside = [merge for merge in merges if 0 <= merge[0][0] - first < len(levels)]
    for (top, left), (_, right) in inside if len(levels) > 1 else ():
        level = levels[top - first]
        for column in range(left + 1, min(right + 1, width)):
            level[column] = level[left]
    for depth, level in enumerate([] if inside else levels[:-1]):
        below = levels[depth + 1]
        for column in range(1, width):
            same_group = all(upper[column] == upper[column - 1] for upper in levels[:depth])
            if not level[column] and below[column] and below[column - 1] and same_group:
                level[column] = level[column - 1]
    return [_joined(filter(None, texts), joiner) for texts in zip(*levels, strict=True)]


def _joined(texts: Iterable[str], joiner: str) -> str:
    name = ""
    for text in dict.fromkeys(map(_one_line, texts)):
        name += joiner + text if name and not UNIT.fullmatch(text) else text
    return name


def _one_line(text: str) -> str:
    """Chinese has no spaces between words, so a line break in it leaves none."""
    first, *others = filter(None, map(str.strip, text.split("\n"))) if text.strip() else [""]
    for line in others:
        first += f" {line}" if (first[-1] + line[0]).isascii() else line
    return first

"""Tables of which only spaces are left between the cells, as in text that was copied from a page."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from windrow.tables.prose.cells import Row, is_header, is_label, table_lines

# A time stays with its day, and a unit with its figure or its heading.
_BETWEEN_CELLS = re.compile(r"\s++(?!\d\d?[:：点时]|[(（]|[万亿萬]?元(?!\w))")
_NO_CELL = re.compile(r"[^\d][:：]|。|^[一二三四五六七八九十]+、")


class _Table(NamedTuple):
    headings: Row
    body: list[Row]

    def is_even(self) -> bool:
        return all(len(row) == len(self.headings) for row in self.body)


def with_spaced_tables_as_lines(text: str, labels: Sequence[str]) -> str:
    """Where the cells do not come out even, nothing stands under the headings."""
    parts = list(_parts(text, labels))
    # Nor under the same headings elsewhere, or one lot would pass for all.
    unread = [part.headings for part in parts if isinstance(part, _Table) and not part.is_even()]
    lines: list[str] = []
    for part in parts:
        if isinstance(part, str):
            lines.append(part)
        elif part.body and part.headings not in unread:
            lines += table_lines([part.headings, *part.body], labels)
        else:
            lines += [" | ".join(part.headings) + " |", *map(" ".join, part.body)]
    return "\n".join(lines)


def _parts(text: str, labels: Sequence[str]) -> Iterator[str | _Table]:
    table = None
    for line in filter(None, map(str.strip, text.splitlines())):
        cells = _BETWEEN_CELLS.split(line)
        is_row = len(cells) > 1 and not any(map(_NO_CELL.search, cells))
        if is_row and _are_headings(cells, labels):
            yield (table := _Table(cells, []))
        elif is_row and table and not (len(cells) == 2 < len(table.headings) and is_label(cells[0], labels)):
            table.body.append(cells)
        else:
            table = None
            yield from (_within_a_line(cells, labels) if len(cells) > 3 else []) or [line]


def _are_headings(cells: Row, labels: Sequence[str]) -> bool:
    if len(cells) < 2 or any(re.search(r"\d", cell) for cell in cells):
        return False
    return 2 * sum(is_label(cell, labels) for cell in cells) > len(cells) and is_header(cells, labels)


def _within_a_line(cells: Row, labels: Sequence[str]) -> list[str | _Table]:
    """The line's parts, if it has headings side by side. Their rows reach to the next statement."""
    parts: list[str | _Table] = []
    start = done = 0
    for are_labels, run in groupby(cells, lambda cell: not _NO_CELL.search(cell) and is_label(cell, labels)):
        headings = list(run)
        end, width = start + len(headings), len(headings)
        if are_labels and start >= done and _are_headings(headings, labels):
            under = list(takewhile(lambda cell: not _NO_CELL.search(cell), cells[end:]))
            body: list[Row] = [under[at : at + width] for at in range(0, len(under), width)]
            parts += [" ".join(cells[done:start]), _Table(headings, body)]
            done = end + len(under)
        start = end
    return [*parts, " ".join(cells[done:])] if parts else []

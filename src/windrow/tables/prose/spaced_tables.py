"""Tables of which only spaces are left between the cells, as in text that was copied from a page."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

from windrow.tables.prose.cells import Row, is_header, is_label, table_lines

# A time stays with its day, and a unit with its figure or its heading.
_BETWEEN_CELLS = re.compile(r"\s++(?!\d\d?[:：点时]|[(（]|[万亿萬]?元(?!\w))")
_NO_CELL = re.compile(r"[^\d][:：]|。|^[一二三四五六七八九十]+、")


def with_spaced_tables_as_lines(text: str, labels: Sequence[str]) -> str:
    """Where the cells do not come out even, nothing stands under the headings."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    rows = [_BETWEEN_CELLS.split(line) for line in lines]
    result: list[str] = []
    at = 0
    while at < len(lines):
        row, body = rows[at], []
        if _is_row(row) and _is_headings(row, labels):
            while at + len(body) + 1 < len(rows) and _is_row(below := rows[at + len(body) + 1]):
                if _is_headings(below, labels):
                    break
                body.append(below)
            result += _table(row, body, labels)
        else:
            result += (len(row) > 3 and _within_a_line(row, labels)) or [lines[at]]
        at += 1 + len(body)
    return "\n".join(result)


def _is_row(cells: Row) -> bool:
    return len(cells) > 1 and not any(map(_NO_CELL.search, cells))


def _is_headings(cells: Row, labels: Sequence[str]) -> bool:
    known = [is_label(cell, labels) for cell in cells]
    has_figures = any(re.search(r"\d", cell) for cell in cells)
    return 2 * sum(known) > len(cells) and not has_figures and is_header(cells, labels)


def _table(headings: Row, body: Sequence[Row], labels: Sequence[str]) -> Iterator[str]:
    if body and all(len(row) == len(headings) for row in body):
        yield from table_lines([headings, *body], labels)
    else:
        yield " | ".join(headings) + " |"
        yield from map(" ".join, body)


def _within_a_line(cells: Row, labels: Sequence[str]) -> list[str] | None:
    """The line's parts, if it has headings side by side. Their rows reach to the next statement."""
    start = 0
    for are_labels, run in groupby(
        cells, key=lambda cell: is_label(cell, labels) and not _NO_CELL.search(cell)
    ):
        headings = list(run)
        end, width = start + len(headings), len(headings)
        if are_labels and width > 1:
            under = list(takewhile(lambda cell: not _NO_CELL.search(cell), cells[end:]))
            body = [under[at : at + width] for at in range(0, len(under), width)]
            rest = " ".join(cells[end + len(under) :])
            return [" ".join(cells[:start]), *_table(headings, body, labels), rest]
        start = end
    return None

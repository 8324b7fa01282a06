"""Finds the table in a grid of cells: titles above it, a header of one or more rows, notes below."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from windrow.language import Text, tr
from windrow.tables.files.table import EMPTY_ROWS, NUMBER, Reading
from windrow.tables.frames import HIDDEN, as_text, col

SAMPLE_ROWS = 100
TITLE_ROWS = Text("title rows left out", "略去的标题行")
NOTE_ROWS = Text("footnote rows left out", "略去的脚注行")

Row = Sequence[str | None]
Merge = tuple[tuple[int, int], tuple[int, int]]  # first and last cell, as (row, column) from 0

_MAX_TITLES = 12
_CAPTION = re.compile(
    r"^#|^[(（]?\s*(单\s*位|units?)\s*[:：]|(日期|时间|单位|人|date|by|on|at)[:：]", re.IGNORECASE
)
_NOTE = re.compile(
    r"\s*[(（]?((附|备)?\s*注释?|说\s*明|(资料|数据)?来源|制表人?|填表人|notes?|(data )?sources?)\s*\d*\s*[:：]",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"(?!(19|20)\d\d$)[+-]?[\d,.]+%?")  # a year may well be a column's name


@dataclass(frozen=True)
class Header:
    names: list[str]  # one per column of the grid
    unnamed: list[str]  # those of them that were made up; left out where they hold nothing
    titles: int  # rows with text above the header
    end: int  # rows before the data


def find_header(grid: Sequence[Row], merges: Sequence[Merge], chosen: Sequence[int] | None) -> Header:
    """`grid` is the first rows; `chosen` the header's row numbers if the user gave them, [0] for none."""
    width = max(map(len, grid), default=0)
    rows = [[(cell or "").strip() or None for cell in row] + [None] * (width - len(row)) for row in grid]
    if chosen is not None:
        first, end = max(0, min(chosen) - 1), max(chosen)
    else:
        first = _first_row(rows, merges)
        end = first + 1
        while end < len(rows) and _continues(rows, merges, first, end):
            end += 1
    levels = [list(row) for row in rows[first:end]]
    _spread(levels, merges, first)
    if levels:
        width = max(map(len, grid[first:end]))
    titles = [
        "_".join(dict.fromkeys(_one_line(name) for level in levels if (name := level[index])))
        for index in range(width)
    ]
    names = unique([title or f"column_{index + 1}" for index, title in enumerate(titles)])
    unnamed = [name for name, title in zip(names, titles, strict=True) if not title]
    return Header(names, unnamed, sum(map(any, rows[:first])), end)


def unique(names: Sequence[str]) -> list[str]:
    """Repeats become name_2, name_3, and no column loses a name that only it had."""
    names = [name.lstrip("_") if name.startswith(HIDDEN) else name for name in names]
    taken, seen, result = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        chosen = name
        while seen[name] > 1 and (chosen := f"{name}_{seen[name]}") in taken:
            seen[name] += 1
        taken.add(chosen)
        result.append(chosen)
    return result


def _one_line(name: str) -> str:
    name = re.sub(r"(?<=[^\x00-\x7f])\s*\n\s*|\s*\n\s*(?=[^\x00-\x7f])", "", name)
    return re.sub(r"\s*\n\s*", " ", name)


def _filled(row: Row) -> list[int]:
    return [index for index, cell in enumerate(row) if cell]


def _first_row(rows: Sequence[Row], merges: Sequence[Merge]) -> int:
    used = [index for index, row in enumerate(rows) if any(row)]
    for place, index in enumerate(used[:_MAX_TITLES]):
        below = sorted(len(_filled(rows[later])) for later in used[place + 1 :])
        if not below:
            break
        if not _is_title(rows, merges, index, usual=below[len(below) // 2], widest=below[-1]):
            # Lone cells are titles only above a table. In a list, they are the list.
            if len(_filled(rows[index])) > 1 or rows[index][0] is None:
                return index
            break
    return used[0] if used else 0


def _is_title(rows: Sequence[Row], merges: Sequence[Merge], index: int, usual: int, widest: int) -> bool:
    filled = _filled(rows[index])
    if len(filled) < widest and any(_CAPTION.search(cell) for cell in rows[index] if cell):
        return True
    if len(filled) == 1:
        # ",value" is the header of an index and one column.
        spans = any(top == index and left < right for (top, left), (_, right) in merges)
        return spans or (
            widest > 1 and (filled != [1] or widest > 2) and (usual > 1 or _is_apart(rows, index))
        )
    return len(filled) * 2 <= usual and len(filled) <= 2 and not _continues(rows, merges, index, index + 1)


def _is_apart(rows: Sequence[Row], index: int) -> bool:
    """Whether a short table follows a few lone cells, which a list with one stray separator is not."""
    wide = [len(_filled(row)) > 1 for row in rows[index + 1 :] if any(row)]
    return wide.index(True) < _MAX_TITLES and wide[wide.index(True) :][:2] == [True, True]


def _continues(rows: Sequence[Row], merges: Sequence[Merge], first: int, index: int) -> bool:
    """Whether the row is a further level of the header that starts at `first`."""
    above, row = rows[index - 1], rows[index]
    if any(first <= top < index <= bottom for (top, _), (bottom, _) in merges):
        return True
    if any(_AMOUNT.fullmatch(cell) for cell in row if cell):
        return False
    groups = [
        row[left : right + 1] for (top, left), (_, right) in merges if top == index - 1 and left < right
    ]
    if groups:
        return all(len(_filled(group)) > 1 for group in groups)
    # Saved as CSV, a merged cell is a name followed by blanks, and a name that spans two rows has a
    # blank below it.
    gaps = [column for column in _filled(row) if not above[column]]
    return (
        bool(gaps)
        and all(column and row[column - 1] for column in gaps)
        and any(above[column] and not row[column] for column in range(gaps[0]))
        and all(above[column] or row[column] for column in range(_filled(above)[0], gaps[-1]))
    )


def _spread(levels: list[list[str | None]], merges: Sequence[Merge], first: int) -> None:
    """Give each column the name of the group above it."""
    if len(levels) < 2:
        return
    inside = [merge for merge in merges if 0 <= merge[0][0] - first < len(levels)]
    for (top, left), (_, right) in inside:
        level = levels[top - first]
        for column in range(left + 1, min(right + 1, len(level))):
            level[column] = level[left]
    for depth, level in enumerate([] if inside else levels[:-1]):
        below = levels[depth + 1]
        for column in range(1, len(level)):
            same_group = all(upper[column] == upper[column - 1] for upper in levels[:depth])
            if not level[column] and below[column] and below[column - 1] and same_group:
                level[column] = level[column - 1]


def without_empty_rows(rows: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    names = [name for name in rows.columns if name != NUMBER]
    if any(not rows[name].null_count() for name in names):
        return rows
    kept = rows.filter(pl.any_horizontal(False, *(col(name).is_not_null() for name in names)))
    reading.tally(EMPTY_ROWS, rows.height - kept.height)
    return kept


def count_notes(tail: Sequence[Row], reading: Reading) -> int:
    """How many of a table's last rows, none of them empty, are footnotes."""
    notes = min(reading.footer or 0, len(tail))
    for count, row in enumerate(reversed(tail) if reading.footer is None else (), 1):
        texts = [cell for cell in row if cell and cell.strip()]
        marked = [bool(_NOTE.match(text)) for text in texts]
        if len(row) < 2 or (len(texts) > 1 and not all(marked)):
            break
        if any(marked):
            notes = count
    reading.tally(NOTE_ROWS, notes)
    return notes


def without_notes(rows: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    tail = rows.tail(max(SAMPLE_ROWS, reading.footer or 0)).drop(NUMBER)
    texts = tail.select(as_text(col(name), dtype) for name, dtype in tail.schema.items())
    return rows.head(rows.height - count_notes(texts.rows(), reading))


def no_such_header(place: object, row: int) -> str:
    return tr(f"{place} has no row {row} to take as the header.", f"{place} 没有第 {row} 行，无法作为表头。")

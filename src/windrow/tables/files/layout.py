"""Finds the table in a grid of cells: titles above it, a header of one or more rows, notes below."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from windrow.flow.grid import UNIT, Merge, column_names
from windrow.language import Text, tr
from windrow.tables.files.table import EMPTY_ROWS, NUMBER, Reading
from windrow.tables.frames import HIDDEN, as_text, col

SAMPLE_ROWS = 100
TITLE_ROWS = Text("title rows left out", "略去的标题行")
NOTE_ROWS = Text("footnote rows left out", "略去的脚注行")

Row = Sequence[str | None]

_MAX_TITLES = 12
_CAPTION = re.compile(r"(?i)^# |(单\s*位|日期|时间|制表人?|填报人|units?|date)\s*[:：]")
_NOTE = re.compile(
    r"(?i)\s*[(（]?([附备]?\s*注释?|说\s*明|(资料|数据)?来源|制表人?|填表人"
    r"|notes?|(data )?sources?)\s*\d*\s*[:：]"
    r"|(```|\x1a)$"  # the end of pasted Markdown, and of a DOS file
)
_TOTAL = re.compile(r"(?i)\s*([合总共]\s*计|(grand )?total)\s*[:：]?\s*")
_AMOUNT = re.compile(r"(?!(19|20)\d\d$)[+-]?[\d,.]+%?")  # a year may well be a column's name


@dataclass(frozen=True)
class Header:
    names: list[str]  # one per column of the grid
    unnamed: list[str]  # those of them that were made up; left out where they hold nothing
    titles: int  # rows with text above the header
    end: int  # rows before the data
    doubts: list[str]  # what was guessed on little evidence, as messages

    def report(self, reading: Reading) -> None:
        reading.tally(TITLE_ROWS, self.titles)
        for doubt in self.doubts:
            reading.warn(doubt)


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
    width = max(map(len, grid[first:end]), default=width)
    titles = column_names(rows[first:end], merges, first)[:width] or [""] * width
    names = unique([title or f"column_{index + 1}" for index, title in enumerate(titles)])
    unnamed = [name for name, title in zip(names, titles, strict=True) if not title]
    doubts = list(_doubts(rows, merges, first, end)) if chosen is None else []
    return Header(names, unnamed, sum(map(any, rows[:first])), end, doubts)


def _doubts(rows: Sequence[Row], merges: Sequence[Merge], first: int, end: int) -> Iterator[str]:
    titles = [(index + 1, cell) for index, row in enumerate(rows[:first]) for cell in row if cell]
    if (
        titles
        and any(rows[first - 1])
        and not any(top < first for (top, _), _ in merges)
        and not any(_CAPTION.search(cell) for _, cell in titles)
    ):
        row, text = titles[0][0], titles[0][1][:40]
        yield tr(
            f'Row {row}, "{text}", was left out as a title. If it is the header, set header: {row}.',
            f"第 {row} 行“{text}”已作为标题略去。如果它是表头，请设置 header: {row}。",
        )
    if _has_units(rows[end:]):
        option = f"header: [{first + 1}, {end + 1}]"
        yield tr(
            f"Row {end + 1} was read as data, but looks like units. If it is, set {option}.",
            f"第 {end + 1} 行已作为数据读入，但看起来像单位。如果确实是单位，请设置 {option}。",
        )


def _has_units(rows: Sequence[Row]) -> bool:
    """Whether the first row has no label, and only words above numbers."""
    if len(rows) < 3 or rows[0][0] or not any(rows[0]) or not rows[1][0]:
        return False
    numeric = [[bool(_AMOUNT.fullmatch(row[at] or "0")) for row in rows] for at in _filled(rows[0])]
    return not any(column[0] for column in numeric) and any(all(column[1:]) for column in numeric)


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
    table = wide[wide.index(True) :]
    return len(table) > 1 and sum(table) > len(table) / 2


def _continues(rows: Sequence[Row], merges: Sequence[Merge], first: int, index: int) -> bool:
    """Whether the row is a further level of the header that starts at `first`."""
    above, row = rows[index - 1], rows[index]
    if any(first <= top < index <= bottom for (top, _), (bottom, _) in merges):
        return True
    if any(_AMOUNT.fullmatch(cell) for cell in row if cell):
        return False
    if not row[0] and any(row) and all(UNIT.fullmatch(cell) for cell in row if cell):
        return True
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


def without_empty_rows(rows: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    """For columns of text, then NUMBER. A line of spaces is empty too."""
    first, *others = (name for name in rows.columns if name != NUMBER)
    if any(not rows[name].has_nulls() for name in others):
        return rows
    has_text = col(first).str.contains(r"\S").fill_null(False)
    used = rows.select(pl.any_horizontal(has_text, *(col(name).is_not_null() for name in others))).to_series()
    reading.tally(EMPTY_ROWS, rows.height - int(used.sum()))
    return rows if used.all() else rows.filter(used)


def count_notes(tail: Sequence[Row], header: Header, reading: Reading) -> int:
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
    if notes and reading.footer is None and not header.titles:  # below a title, notes are to be expected
        text = next(filter(None, tail[-notes]))[:40]
        reading.warn(
            tr(
                f'The rows from "{text}" on were left out as footnotes. To keep them, set footer: 0.',
                f"从“{text}”起的各行已作为脚注略去。若要保留，请设置 footer: 0。",
            )
        )
    last = tail[-notes - 1] if reading.footer is None and notes < len(tail) else ()
    if _TOTAL.fullmatch(label := next(filter(None, last), "")):
        reading.warn(
            tr(
                f'The last row, "{label}", was read as data. To leave it out, set footer: {notes + 1}.',
                f"末行“{label}”已作为数据读入。若要略去，请设置 footer: {notes + 1}。",
            )
        )
    return notes


def without_notes(rows: pl.DataFrame, header: Header, reading: Reading) -> pl.DataFrame:
    tail = rows.tail(max(SAMPLE_ROWS, reading.footer or 0)).drop(NUMBER)
    texts = tail.select(as_text(col(name), dtype) for name, dtype in tail.schema.items())
    return rows.head(rows.height - count_notes(texts.rows(), header, reading))


def no_such_header(place: object, row: int) -> str:
    return tr(f"{place} has no row {row} to take as the header.", f"{place} 没有第 {row} 行，无法作为表头。")

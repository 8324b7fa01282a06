"""The table in a grid of cells: its columns' names, and the rows above and among its records that go."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

from windrow.errors import WindrowError
from windrow.flow.grid import Merge, column_names
from windrow.flow.headers.shapes import TEXT, Line, Row, Shape
from windrow.flow.headers.table_start import Finder, Start
from windrow.language import Text, tr
from windrow.tables.files import paths
from windrow.tables.files.table import EMPTY_ROWS, NUMBER, Reading
from windrow.tables.frames import HIDDEN, col

SAMPLE_ROWS = 150
TITLE_ROWS = Text("title rows left out", "略去的标题行")
REPEATED_HEADERS = Text("repeated headers left out", "略去的重复表头")

_LONGEST_PREAMBLE = 1000
_UNITS_LABEL = re.compile(r"(?i)(计量)?单\s*位|units?")
_Cells = TypeVar("_Cells", bound=Sequence[object])


@dataclass(frozen=True)
class Header:
    names: list[str]  # one per column of the grid
    unnamed: list[str]  # those of them that were made up; left out where they hold nothing
    preamble: list[Line]  # the rows with text above the header
    start: Start
    levels: list[Line]  # its rows of names, which a later page or section may repeat
    doubts: list[str]  # what was guessed on little evidence, as messages

    @property
    def titles(self) -> int:
        return len(self.preamble)

    @property
    def end(self) -> int:
        """The number of rows before the data."""
        return self.start.end

    def check(self, place: object, rows: int) -> None:
        """Raises WindrowError if the header is past the `rows` that were seen, or if it is in doubt."""
        if self.end > rows:
            raise WindrowError(
                tr(
                    f"{place} has no row {self.end} to take as the header.",
                    f"{place} 没有第 {self.end} 行，无法作为表头。",
                )
            )
        if self.start.rival:
            raise paths.unreadable(place, self.start.rival)

    def report(self, reading: Reading) -> None:
        reading.tally(TITLE_ROWS, self.titles)
        for doubt in self.doubts:
            reading.warn(doubt)


def sample(rows: Iterable[_Cells], reading: Reading) -> list[_Cells]:
    """The first rows: enough to see the records past any preamble."""
    found: list[_Cells] = []
    wide, used, least = 0, 0, max(reading.header or [0]) + SAMPLE_ROWS
    gap = 0
    for row in rows:
        found.append(row)
        filled = len(row) - row.count(None)
        wide, used = wide + (filled > 1), used + (filled > 0)
        gap = 0 if filled or not wide else gap + 1
        if len(found) >= least and (wide >= SAMPLE_ROWS or max(used, gap) >= _LONGEST_PREAMBLE + SAMPLE_ROWS):
            break
    return found


def find_header(grid: Sequence[Row], merges: Sequence[Merge], reading: Reading) -> Header:
    """`grid` is a `sample` of the rows."""
    blank = Line(-1, [])  # shared, since a million rows may be empty
    lines = [Line(index, row) if any(row) else blank for index, row in enumerate(grid)]
    if reading.header is None:
        start = Finder(lines, merges).start(reading.headed)
    else:
        end = max(reading.header)
        start = Start(max(0, min(reading.header) - 1), end, Shape(each for each in lines[end:] if each.width))
    levels = grid[start.first : start.end]
    titles = column_names([[(cell or "").strip() for cell in row] for row in levels], merges, start.first)
    titles = titles or [""] * _width(grid[start.first :], guessed=reading.header is None)
    names = unique([title or f"column_{index + 1}" for index, title in enumerate(titles)])
    return Header(
        names,
        [name for name, title in zip(names, titles, strict=True) if not title],
        [line for line in lines[: start.first] if line.width],
        start,
        [line for line in lines[start.first : start.end] if line.width > 1 and TEXT in line.kinds.values()],
        list(_doubts(lines, merges, start)) if reading.header is None else [],
    )


def _width(rows: Sequence[Row], guessed: bool) -> int:
    """Of a table with no header. Unless the user said so, a line with surplus cells does not widen it."""
    widths = Counter(len(row) for row in rows if any(row))
    usual = [width for width, count in widths.items() if guessed and 2 * count > widths.total()]
    return max(usual or widths, default=0)


def _doubts(lines: Sequence[Line], merges: Sequence[Merge], start: Start) -> Iterator[str]:
    first, end = start.first, start.end
    titles = [line for line in lines[:first] if line.width]
    if (
        titles
        and (lines[first - 1].width or first == end)
        and not any(top < first for (top, _), _ in merges)
        and not any(line.is_labelled for line in titles)
    ):
        row, text = titles[0].index + 1, titles[0].first[:40]
        yield tr(
            f'Row {row}, "{text}", was left out as a title. If it is the header, set header: {row}.',
            f"第 {row} 行“{text}”已作为标题略去。如果它是表头，请设置 header: {row}。",
        )
    elif first == end < len(lines):
        yield tr(
            f"Row {first + 1} looks like the records below it, so the columns were named by position. "
            f"If it is the header, set header: {first + 1}; if not, header: 0 says so.",
            f"第 {first + 1} 行与下面的数据形式相同，因此各列按位置命名。"
            f"如果它是表头，请设置 header: {first + 1}；如果确实没有表头，可写 header: 0。",
        )
    if _has_units(lines[end:]):
        option = f"header: [{first + 1}, {end + 1}]"
        yield tr(
            f"Row {end + 1} was read as data, but looks like units. If it is, set {option}.",
            f"第 {end + 1} 行已作为数据读入，但看起来像单位。如果确实是单位，请设置 {option}。",
        )


def _has_units(lines: Sequence[Line]) -> bool:
    """Whether the first row has no label of its own, and only words above numbers."""
    if len(lines) < 3 or not lines[0].is_words or 0 not in lines[1].cells:
        return False
    if 0 in lines[0].kinds and not _UNITS_LABEL.fullmatch(lines[0].first):
        return False
    below = Shape(lines[1:]).kinds
    return any(TEXT not in below.get(at, {TEXT}) for at in lines[0].cells)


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


def without_empty_rows(rows: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    """For columns of text, then NUMBER. A line of spaces is empty too."""
    first, *others = (name for name in rows.columns if name != NUMBER)
    if any(not rows[name].has_nulls() for name in others):
        return rows
    has_text = col(first).str.contains(r"\S").fill_null(False)
    used = rows.select(pl.any_horizontal(has_text, *(col(name).is_not_null() for name in others))).to_series()
    reading.tally(EMPTY_ROWS, rows.height - int(used.sum()))
    return rows if used.all() else rows.filter(used)

"""Headers further down a table: one for each page, or for each account of a statement."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import polars as pl

from windrow.flow.headers import rivals
from windrow.flow.headers.shapes import Line
from windrow.flow.headers.totals import is_total
from windrow.tables.files import cell_types, footnotes, paths
from windrow.tables.files.layout import REPEATED_HEADERS, Header
from windrow.tables.files.table import NUMBER, Reading
from windrow.tables.frames import col

JUDGED_ROWS = 40  # above a header
_LEAD = 4  # a header is apart if an empty row is no further above it
_DIGIT = re.compile("[0-9]")

Order = list[int] | None  # for each column, where a section has it; None if all are in place


class Sections:
    """Puts each section's cells under the first header's names, and leaves out the lines between sections.

    Rows are given in the file's order, without empty ones. Raises WindrowError at a header with other names.
    """

    def __init__(self, header: Header, reading: Reading, place: object, order: Order = None) -> None:
        self.header, self.reading, self.place, self.order = header, reading, place, order
        self.levels = header.levels
        self.names = {name for level in self.levels for name in level.cells.values()}
        self.starts = {min(level.cells) for level in self.levels}
        self.shape = shape = header.start.shape
        self.key = min(shape.typed, default=None)
        self.has_gaps = any(b.index > a.index + 1 for a, b in pairwise(shape.records))
        self.has_warned = self.had_suspects = False

    def of_frame(self, rows: pl.DataFrame) -> pl.DataFrame:
        """For the header's columns as text, then NUMBER."""
        parts, done, suspects = [], 0, self._frame_suspects(rows)
        self.had_suspects = bool(suspects)
        for at, line, apart in suspects:
            if self.opens(line, apart):
                part = self._ordered(rows[done:at])
                tail = [Line(number - 1, cells) for *cells, number in part.tail(JUDGED_ROWS).iter_rows()]
                parts.append(part.head(part.height - self._enter(line, tail)))
                done = at + 1
        rest = self._ordered(rows[done:])
        return pl.concat([*parts, rest], rechunk=True) if parts else rest

    def check_frame(self, rows: pl.DataFrame) -> None:
        """For what `of_frame` last gave, once the footnotes, which may hold a summary, are gone."""
        for _, line, apart in self._frame_suspects(rows) if self.had_suspects else ():
            self._check(line, apart)

    def extend(
        self, indexes: list[int], rows: list[list[Any]], more_indexes: list[int], more: list[list[Any]]
    ) -> None:
        """Adds a sheet's next rows to those before them."""
        done = 0
        for at in [*self._suspects(more), len(more)]:
            indexes += more_indexes[done:at]
            order, part, done = self.order, more[done:at], at
            rows += [[row[n] for n in order] for row in part] if order else part
            if at == len(more):
                return
            line = _line(more_indexes[at], more[at])
            if self.opens(line, self._is_apart([*indexes[-_LEAD:], line.index])):
                tail = list(map(_line, indexes[-JUDGED_ROWS:], rows[-JUDGED_ROWS:]))
                kept, done = len(rows) - self._enter(line, tail), at + 1
                del indexes[kept:], rows[kept:]

    def check_rows(self, indexes: list[int], rows: list[list[Any]]) -> None:
        """Like `check_frame`, for a sheet."""
        for at in self._suspects(rows):
            self._check(_line(indexes[at], rows[at]), self._is_apart(indexes[max(0, at - _LEAD) : at + 1]))

    def opens(self, line: Line, apart: bool) -> bool:
        """Whether a row is the header again, in any order."""
        if self._repeats(line):
            return self.reading.header is None or self.order is not None
        texts = set(line.cells.values())
        if not self._may_name(line, apart) or 3 * len(texts & self.names) <= 2 * len(self.names):
            return False
        first = self.levels[0].cells
        is_reordered = texts == self.names and line.cells.keys() == first.keys() and len(texts) == line.width
        return (is_reordered and len(self.levels) == 1) or self._stop(line)

    def as_written(self, tail: Sequence[Line]) -> list[Line]:
        """The section's last rows, with totals and notes back in their places: no header orders those."""
        if not self.order:
            return list(tail)
        back = sorted(range(len(self.order)), key=self.order.__getitem__)
        written = (Line(line.index, [line.cells.get(at) for at in back]) for line in tail)
        return [
            old if old.width < 2 or old.is_labelled or is_total(old) or self._is_title(old) else new
            for old, new in zip(written, tail, strict=True)
        ]

    def _repeats(self, line: Line) -> bool:
        """A short level may have cells beside it, filled in from the level above."""
        if len(self.levels) == 1:
            return line.cells == self.levels[0].cells
        return any(level.cells.items() <= line.cells.items() for level in self.levels)

    def _may_name(self, line: Line, apart: bool) -> bool:
        """Two words that have changed places may well be a record."""
        return line.width > 1 and (apart or line.width > 2 or self.key is not None)

    def _enter(self, line: Line, above: Sequence[Line]) -> int:
        """Takes on a header's order. Returns how many of the rows above it are no records."""
        self.reading.tally(REPEATED_HEADERS, 1)
        above, self.order = self.as_written(above), None
        if not self._repeats(line):
            places, names = {name: at for at, name in line.cells.items()}, self.levels[0].cells
            self.order = [places[names[at]] if at in names else at for at in range(len(self.header.names))]
        if self.reading.footer == 0:
            return 0
        titles = 0
        while titles < len(above) and self._is_title(above[-1 - titles]):
            titles += 1
        rest = above[: len(above) - titles]
        # Too few rows cannot show what a record is like.
        records = self.shape.records if len(rest) < JUDGED_ROWS // 4 else []
        notes = min(len(rest), footnotes.trailing_notes([*records, *rest], titled=True))
        self.reading.tally(footnotes.NOTE_ROWS, titles + notes)
        if not self.has_warned:
            self.has_warned = footnotes.mention(rest[len(rest) - notes :], True, self.reading)
        return titles + notes

    def _is_title(self, line: Line) -> bool:
        """Whether it is made like one of the lines above the first header."""
        return not self.shape.fit(line).is_record and any(
            line.cells.keys() == each.cells.keys() and _label(line) == _label(each)
            for each in self.header.preamble
        )

    def _check(self, line: Line, apart: bool) -> None:
        texts = set(line.cells.values())
        if self._repeats(line) or not self._may_name(line, apart) or len(texts) < line.width:
            return
        shared, fit = len(texts & self.names), self.shape.fit(line)
        is_dated = any(self.shape.kinds[at] == {"date"} for at in self.shape.typed if at in line.kinds)
        if (shared > 1 and 2 * shared >= line.width and (fit.is_foreign or apart)) or (
            apart
            and line.is_words
            and not line.is_labelled
            and not is_total(line)
            and line.width > 2
            and fit.unlike + is_dated > 2
        ):
            self._stop(line)

    def _stop(self, line: Line) -> bool:
        """Unless the user has said where the table starts and ends."""
        if self.reading.header is None or self.reading.footer is None:
            raise paths.unreadable(self.place, rivals.two_tables(self.levels[0], line))
        return False

    def _is_apart(self, indexes: Sequence[int]) -> bool:
        return not self.has_gaps and indexes[-1] - indexes[0] >= len(indexes)

    def _suspects(self, rows: list[list[Any]]) -> list[int]:
        """The rows that start with a name, or have words where the records have their first value."""
        if not self.levels:
            return []
        names, starts, key = self.names, self.starts, self.key
        found = {
            at
            for n in starts
            for at, row in enumerate(rows)
            if type(row[n]) is str and row[n].strip() in names
        }
        if key is not None:
            found.update(
                at for at, row in enumerate(rows) if type(row[key]) is str and not _DIGIT.search(row[key])
            )
        return sorted(found)

    def _frame_suspects(self, rows: pl.DataFrame) -> list[tuple[int, Line, bool]]:
        """Like `_suspects`, with their places and whether they are apart. One column settles most blocks."""
        if not self.levels:
            return []
        columns, names = list(map(col, self.header.names)), list(self.names)
        # A name with no digit is found by the key's own test.
        starts = self.starts - {self.key} if not any(map(_DIGIT.search, names)) else self.starts
        is_suspect = pl.any_horizontal(False, *(columns[at].is_in(names) for at in starts))
        if self.key is not None:
            is_suspect |= ~columns[self.key].str.contains(_DIGIT.pattern)
        places = rows.select(is_suspect.arg_true()).to_series()
        if places.is_empty():
            return []
        numbers, above = rows[NUMBER], (places.cast(pl.Int64) - _LEAD).clip(0)
        apart = (numbers.gather(places) - numbers.gather(above) > places - above) & (not self.has_gaps)
        shared = pl.sum_horizontal(each.str.strip_chars().is_in(names) for each in columns)
        suspects = rows[places]
        kept = apart | suspects.select(shared > 1).to_series()
        found = zip(places.filter(kept), suspects.filter(kept).iter_rows(), apart.filter(kept), strict=True)
        return [(at, Line(row[-1] - 1, row[:-1]), is_apart) for at, row, is_apart in found]

    def _ordered(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not self.order:
            return rows
        names = self.header.names
        return rows.with_columns(
            col(names[at]).alias(name) for name, at in zip(names, self.order, strict=True)
        )


def _line(index: int, row: list[Any]) -> Line:
    return Line(index, list(map(cell_types.text, row)))


def _label(line: Line) -> str:
    return re.split("[:：]", line.first, maxsplit=1)[0]

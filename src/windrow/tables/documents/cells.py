"""Puts lines of text into the rows and columns of a table whose rules do not show them all."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from windrow.flow.grid import Merge
from windrow.tables.documents.content import Extent, Piece
from windrow.tables.documents.ink import UNSPACED, Rule, Word, is_value, joined, length_in_words
from windrow.tables.documents.lines import Line
from windrow.tables.documents.wrapping import cell_text

_MOST_HEADER_LINES = 8


@dataclass
class _Cell:
    first: int  # its columns
    last: int
    phrases: list[Word]

    @property
    def text(self) -> str:
        return cell_text(self.phrases) or ""

    @property
    def extent(self) -> Extent:
        return min(each.left for each in self.phrases), max(each.right for each in self.phrases)

    def meets(self, other: "_Cell") -> bool:
        return self.first <= other.last and other.first <= self.last


_Row = list[_Cell]


def arrange(lines: Sequence[Line], gutters: Sequence[float], across: Sequence[Rule]) -> Piece:
    return _Arrangement(lines, gutters, across).piece()


class _Arrangement:
    def __init__(self, lines: Sequence[Line], gutters: Sequence[float], across: Sequence[Rule]) -> None:
        self.lines, self.gutters = lines, gutters
        self.left, self.right = min(line.left for line in lines), max(line.right for line in lines)
        self.size = median(line.size for line in lines)
        self.cells = [self._placed(line) for line in lines]
        self.extents = self._extents()
        self.pitches = [0, *(b.y - a.y for a, b in pairwise(lines))]  # from the line above
        near = [rule for rule in across if rule.start < self.right and rule.end > self.left]
        # For each line, the rules between it and the line above, and whether they part whole rows.
        self.rules = [[], *([each for each in near if a.y < each.at < b.y] for a, b in pairwise(lines))]
        self.ruled = [
            sum(r.end - r.start for r in rules) > 0.85 * (self.right - self.left) for rules in self.rules
        ]

    def piece(self) -> Piece:
        end = self._header_end()
        rows: list[list[str | None]] = []
        merges: list[Merge] = []
        places: list[list[Extent]] = []
        for index, row in enumerate([*self._header(end), *self._body(end)]):
            rows.append([None] * len(self.extents))
            places.append([cell.extent for cell in sorted(row, key=lambda cell: cell.first)])
            for cell in row:
                rows[-1][cell.first] = cell.text
                if cell.first < cell.last:
                    merges.append(((index, cell.first), (index, cell.last)))
        top, bottom = self.lines[0].top, self.lines[-1].bottom
        return Piece(rows, merges, self.extents, top, bottom, ruled=False, places=places)

    def _span(self, word: Word) -> tuple[int, int]:
        return bisect_left(self.gutters, word.left), bisect_left(self.gutters, word.right)

    def _placed(self, line: Line) -> _Row:
        row: _Row = []
        for phrase, words in zip(line.phrases, line.parts, strict=True):
            for piece in self._pieces(phrase, words, alone=len(line.phrases) == 1):
                first, last = self._span(piece)
                if row and first <= row[-1].last:
                    if last == row[-1].last or row[-1].first == row[-1].last == first == last:
                        row[-1].phrases.append(piece)
                        continue
                    # One of them only juts into the other's column.
                    if row[-1].first < first:
                        row[-1].last = first - 1
                    else:
                        first = row[-1].last + 1
                if row and row[-1].first < row[-1].last == last:
                    row[-1].last -= 1
                row.append(_Cell(first, last, [piece]))
        return row

    def _pieces(self, phrase: Word, words: list[Word], *, alone: bool) -> list[Word]:
        """Cells that are only a space apart, parted where each has a column to itself."""
        first, last = self._span(phrase)
        if first == last or alone:
            return [phrase]
        groups: dict[int, list[Word]] = {}
        for word in words:
            groups.setdefault(bisect_left(self.gutters, word.x), []).append(word)
        pieces = [joined(group) for group in groups.values()]
        slack = 0.4 * self.size
        crossed = any(piece.left + slack < x < piece.right - slack for piece in pieces for x in self.gutters)
        has_digits = all(any(map(str.isdigit, piece.text)) for piece in pieces[1:])
        gaps = [b.left - a.right for a, b in pairwise(pieces)]
        return pieces if not crossed and (has_digits or min(gaps, default=0) > 0.4 * self.size) else [phrase]

    def _extents(self) -> list[Extent]:
        edges = [self.left, *self.gutters, self.right]
        inside: list[list[Word]] = [[] for _ in edges[1:]]
        for cell in (cell for row in self.cells for cell in row if cell.first == cell.last):
            inside[cell.first] += cell.phrases
        return [
            (min(each.left for each in phrases), max(each.right for each in phrases)) if phrases else bounds
            for phrases, bounds in zip(inside, pairwise(edges), strict=True)
        ]

    def _header_end(self) -> int:
        """The lines above the first rule across the table, or else above the first row of numbers."""
        most = min(_MOST_HEADER_LINES, len(self.lines) - 1)
        data = next((at for at, row in enumerate(self.cells) if _is_data(row)), None)
        for at in range(1, min(most, most if data is None else data) + 1):
            if self.ruled[at] and any(len(row) > 1 for row in self.cells[:at]):
                return at if data is not None or at <= 3 else 0
        if data is None or data > most:
            return 0
        # The header's last line may look like data: "Income, $10,000, $20,000".
        if data and data < most and self.ruled[data + 1] and not any(self.ruled[data + 2 : data + 4]):
            return data + 1
        if spacing := self._row_spacing(data):  # a tall cell begins above its row's numbers
            data = next((at for at in range(data, 0, -1) if self.pitches[at] > 0.9 * spacing), data)
        while data and [cell.last for cell in self.cells[data - 1]] == [0]:
            data -= 1
        # Rows of words may come before the first with a number.
        labelled = sum(row[0].first == 0 and len(row) > 1 for row in self.cells[:data])
        return data if labelled < 2 else 0

    def _header(self, end: int) -> list[_Row]:
        """Lines that stand above each other in the same columns are one heading."""
        levels: list[_Row] = []
        for at in reversed(range(end)):
            for cell in self.cells[at]:
                self._widen(cell, at, end)
                depth = max((d for d, level in enumerate(levels) if any(map(cell.meets, level))), default=-1)
                under = [each for each in levels[depth] if each.meets(cell)] if depth >= 0 else []
                if [(each.first, each.last) for each in under] == [(cell.first, cell.last)]:
                    under[0].phrases += cell.phrases
                    continue
                if depth + 1 == len(levels):
                    levels.append([])
                levels[depth + 1].append(cell)
        return levels[::-1]

    def _widen(self, cell: _Cell, at: int, end: int) -> None:
        """A heading over several columns reaches as far as the rule under it, or is centred over them."""
        if at + 1 >= end:
            return
        x = (cell.phrases[0].left + cell.phrases[-1].right) / 2
        others = [each for each in self.cells[at] if each is not cell]
        spans = []
        for rule in self.rules[at + 1]:
            if rule.start < x < rule.end:
                under = [n for n, (a, b) in enumerate(self.extents) if rule.start < (a + b) / 2 < rule.end]
                spans += [(under[0], under[-1])] if under and under[0] else []
        if cell.first < cell.last or not any(a <= x <= b for a, b in self.extents):
            centred = [
                (first, last)
                for first in range(1, cell.first + 1)
                for last in range(cell.last, len(self.extents))
                if abs((self.extents[first][0] + self.extents[last][1]) / 2 - x) < self.size
            ]
            # Beside other headings, each takes no more than the room that is nearest to it.
            spans += [span for span in centred if all(self._is_nearer(n, x, others) for n in span)]
        for first, last in spans:
            if (
                first <= cell.first
                and cell.last <= last
                and not any(map(_Cell(first, last, []).meets, others))
            ):
                cell.first, cell.last = first, last
                return

    def _is_nearer(self, column: int, x: float, others: _Row) -> bool:
        middle = sum(self.extents[column]) / 2
        return all(abs(middle - x) <= abs(middle - each.phrases[0].x) for each in others if each.first)

    def _body(self, first: int) -> list[_Row]:
        rows: list[_Row] = []
        starts = self._row_starts(first)
        for at in range(first, len(self.lines)):
            if at in starts or not rows:
                rows.append([])
            for cell in self.cells[at]:
                if same := next(filter(cell.meets, rows[-1]), None):
                    same.phrases = same.phrases + cell.phrases
                else:
                    rows[-1].append(_Cell(cell.first, cell.last, cell.phrases))
        return rows

    def _row_starts(self, first: int) -> set[int]:
        """The lines that begin a row: by rules, or by wider spacing, or else by what the lines hold."""
        later = range(first + 1, len(self.lines))
        by_rules = {at for at in later if self.ruled[at]}
        if self._are_rows(by_rules, first):
            return by_rules | {at for at in later if self._follows_empty_line(at)}
        if spacing := self._row_spacing(first):
            return by_rules | {at for at in later if self.pitches[at] >= spacing}
        starts, row = set(), list(self.cells[first]) if first < len(self.cells) else []
        for at in later:
            if self.ruled[at] or not self._goes_on(row, at, self.pitches[at]):
                starts.add(at)
                row = []
            row += self.cells[at]
        return starts

    def _follows_empty_line(self, at: int) -> bool:
        """Whether a label and more begin there. Paragraphs in one cell have no label."""
        return self.pitches[at] > 1.9 * self.size and len(self.cells[at]) > 1 and self.cells[at][0].first == 0

    def _row_spacing(self, first: int) -> float | None:
        """How far apart rows are at least, if the lines inside a row are closer than that."""
        later = range(first + 1, len(self.lines))
        for high, low in pairwise(sorted(self.pitches[first + 1 :], reverse=True)):
            is_step = high - low > 0.12 * self.size and high > 1.1 * self.size and low < 1.7 * self.size
            if is_step and self._are_rows(
                {at for at in later if self.ruled[at] or self.pitches[at] >= high}, first
            ):
                return high
        return None

    def _are_rows(self, starts: set[int], first: int) -> bool:
        """Whether no group of lines that these starts make looks like several rows."""
        groups = [self.cells[a:b] for a, b in pairwise([first, *sorted(starts), len(self.cells)])]
        for group in groups:
            values = [cell.first for row in group for cell in row if is_value(cell.text)]
            if len(values) > len(set(values)) or sum(len(row) == len(self.extents) for row in group) > 2:
                return False
            if (
                len(group) > 1
                and all(len(row) == len(self.extents) for row in group)
                and len(self.extents) > 2
            ):
                return False
        return len(groups) > 1

    def _goes_on(self, row: _Row, at: int, pitch: float) -> bool:
        """Whether a line is the rest of the row above it."""
        line = self.cells[at]
        if pitch < 0.8 * self.size:  # a cell that is centred beside one of several lines
            return not any(is_value(a.text) and is_value(b.text) and a.meets(b) for a in row for b in line)
        if pitch > 1.7 * self.size:
            return False
        above = {cell.first: cell for cell in row}
        if any(is_value(cell.text) and cell.first in above for cell in line):
            return False
        if set(above) == {0} and len(line) > 1:  # a label that ends on the line of its numbers
            return line[0].first > 0 or _is_rest(line[0].text)
        if any(is_value(cell.text) for cell in line) or not all(cell.first in above for cell in line):
            return False
        if line[0].first == 0:
            return _is_rest(line[0].text) or (len(line) < len(above) and self._wraps(above[0], line[0]))
        return all(_is_rest(cell.text) or self._wraps(above[cell.first], cell) for cell in line)

    def _wraps(self, above: _Cell, cell: _Cell) -> bool:
        """Whether the text above had no room for the first word of this one."""
        left, right = self.extents[cell.first]
        last, text = above.phrases[-1], cell.text
        if cell.first == 0 and not UNSPACED.match(text):
            return False  # a heading among the rows is as likely
        word = self.size if UNSPACED.match(text) else 0.5 * self.size * (len(text.split()[0]) + 1)
        return last.right - last.left + word > right - left and length_in_words(last.text) >= 2


def _is_rest(text: str) -> bool:
    return text[0].islower() or text[0] in "(（&"


def _is_data(row: _Row) -> bool:
    """A label and numbers, which are not years: those head columns."""
    values = [cell.text for cell in row if is_value(cell.text)]
    is_year = [len(text) == 4 and text[:2] in ("19", "20") and text.isdigit() for text in values]
    return row[0].first == 0 and len(row) > 1 and not all(is_year)

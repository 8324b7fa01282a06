"""Finds tables whose cells are drawn: rules that cross each other."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from windrow.flow.grid import Merge
from windrow.tables.documents.content import Piece
from windrow.tables.documents.ink import Box, Rule, Word, is_number, joined, lines_of
from windrow.tables.documents.slivers import tidy
from windrow.tables.documents.wrapping import cell_text

_TOUCH = 3.0  # points by which rules may miss each other
_NARROWEST = 4.5  # no text fits between rules that are closer


@dataclass
class Frame:
    """Rules that hang together."""

    across: list[Rule]
    down: list[Rule]

    def __post_init__(self) -> None:
        xs = [*(rule.at for rule in self.down), *(x for rule in self.across for x in rule[1:])]
        ys = [*(rule.at for rule in self.across), *(y for rule in self.down for y in rule[1:])]
        self.box = Box(min(xs), min(ys), max(xs), max(ys))


def frames(across: list[Rule], down: list[Rule]) -> list[Frame]:
    """The smallest first, since a frame may be drawn around others. The rules are in order."""
    heights = [rule.at for rule in across]
    parents = list(range(len(across) + len(down)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for number, (x, top, bottom) in enumerate(down, len(across)):
        for index in range(bisect_left(heights, top - _TOUCH), bisect_right(heights, bottom + _TOUCH)):
            if across[index].start - _TOUCH <= x <= across[index].end + _TOUCH:
                parents[root(index)] = root(number)
    groups: defaultdict[int, tuple[list[Rule], list[Rule]]] = defaultdict(lambda: ([], []))
    for index, rule in enumerate(across + down):
        groups[root(index)][index >= len(across)].append(rule)
    return sorted(
        (Frame(*group) for group in groups.values() if all(group)), key=lambda frame: frame.box.area
    )


class Lattice:
    """The cells of a frame, and the words in each."""

    def __init__(self, frame: Frame, words: Sequence[Word]) -> None:
        box = frame.box
        self.xs = _edges([rule.at for rule in frame.down], box.left, box.right)
        self.ys = _edges([rule.at for rule in frame.across], box.top, box.bottom)
        self.height, self.width = len(self.ys) - 1, len(self.xs) - 1
        self._walls = _drawn(frame.down, self.xs, self.ys)
        self._floors = _drawn(frame.across, self.ys, self.xs)
        self._words: defaultdict[tuple[int, int], list[Word]] = defaultdict(list)
        for word in words:
            self._words[_slot(self.ys, word.y), _slot(self.xs, word.x)].append(word)
        self.cells = {area: self._inside(area) for area in self._areas()}

    def piece(self) -> Piece:
        """Without the rows and columns in which no text begins, except ruled columns that are only empty."""
        filled = [area for area, words in self.cells.items() if words]
        rows = {top for (top, _), _ in filled}
        columns = {left for (_, left), _ in filled} | set(filter(self._is_whole_column, range(self.width)))
        padding = self._padding()
        lone: defaultdict[int, set[int]] = defaultdict(set)
        for ((_, left), _), words in self.cells.items():
            if len(words) == 1 and words[0].text.isalnum() and not words[0].text.isalpha():
                lone[left].add(len(words[0].text))
        piece, lefts = tidy(
            {
                ((top, left), (bottom, right)): cell_text(
                    words, self.xs[right + 1] - self.xs[left] - 2 * padding, lone[left]
                )
                for ((top, left), (bottom, right)), words in self.cells.items()
                if top in rows and left in columns
            }
        )
        piece.columns = list(pairwise([*(self.xs[at] for at in lefts), self.xs[-1]]))
        piece.top, piece.bottom = self.ys[0], self.ys[-1]
        return piece

    def _padding(self) -> float:
        """How near text comes to the rules at its sides."""
        gaps = [
            min(word.left - self.xs[left], self.xs[right + 1] - word.right, 1.2 * word.size)
            for ((_, left), (_, right)), words in self.cells.items()
            for word in words
        ]
        # A few words may jut out of their cells.
        return max(0, sorted(gaps)[len(gaps) // 10]) if gaps else 0

    def _is_whole_column(self, at: int) -> bool:
        sides = ((edge, row) in self._walls for edge in (at, at + 1) for row in range(self.height))
        return self.xs[at + 1] - self.xs[at] > 20 and all(sides)

    def _inside(self, area: Merge) -> list[Word]:
        (top, left), (bottom, right) = area
        slots = ((row, column) for row in range(top, bottom + 1) for column in range(left, right + 1))
        return [word for slot in slots for word in self._words.get(slot, ())]

    def _areas(self) -> Iterator[Merge]:
        """Each cell reaches to the next rule at its right, and below."""
        taken: set[tuple[int, int]] = set()
        for top in range(self.height):
            for left in range(self.width):
                if (top, left) in taken:
                    continue
                right, bottom = left, top
                while (
                    right + 1 < self.width
                    and (right + 1, top) not in self._walls
                    and (top, right + 1) not in taken
                ):
                    right += 1
                columns = range(left, right + 1)
                while bottom + 1 < self.height and not any(
                    (bottom + 1, at) in self._floors or (at > left and (at, bottom + 1) in self._walls)
                    for at in columns
                ):
                    bottom += 1
                taken.update((row, column) for row in range(top, bottom + 1) for column in columns)
                for area in self._side_by_side(((top, left), (bottom, right))):
                    yield from self._stacked(area)

    def _side_by_side(self, area: Merge) -> list[Merge]:
        """Texts that keep well apart, each in a column, are several cells whose rules were left out."""
        (top, left), (bottom, right) = area
        starts, reach = [left], None
        for column in range(left, right + 1) if left < right else ():
            if words := self._inside(((top, column), (bottom, column))):
                if reach is not None and min(word.left for word in words) - reach > 0.8 * words[0].size:
                    starts.append(column)
                reach = max(word.right for word in words)
        areas = [((top, a), (bottom, b - 1)) for a, b in pairwise([*starts, right + 1])]
        # "合    计" is spaced out to fill its cell.
        texts = [cell_text(self._inside(each)) or "" for each in areas] if len(areas) > 1 else []
        return [area] if all(len(text) == 1 and text.isalpha() for text in texts) else areas

    def _stacked(self, area: Merge) -> list[Merge]:
        """Likewise for a number, or a label, beside each of several ruled rows."""
        (top, left), (bottom, right) = area
        if top == bottom:
            return [area]
        held = {
            row: lines_of(words)
            for row in range(top, bottom + 1)
            if (words := self._inside(((row, left), (row, right))))
        }
        lines = [[joined(line) for line in each] for each in held.values()]
        if len(held) < 2:
            return [area]
        numbers = all(is_number(each[0].text) for each in lines)
        apart = all(b[0].top - a[-1].bottom > 0.75 * b[0].size for a, b in pairwise(lines))
        upright = all(len(line.text) == 1 for each in lines for line in each)
        flush = len(held) > max(3, 0.8 * (bottom - top + 1)) and all(
            abs(each[0].y + each[-1].y - self.ys[row] - self.ys[row + 1]) < 0.7 * each[0].size
            for row, each in zip(held, lines, strict=True)
        )
        if not numbers and (upright or not (apart or flush)):
            return [area]
        return [((a, left), (b - 1, right)) for a, b in pairwise([top, *list(held)[1:], bottom + 1])]


def _edges(places: list[float], low: float, high: float) -> list[float]:
    """The outermost rules may be left out."""
    edges = [low]
    for place in sorted([*places, high]):
        if place - edges[-1] > _NARROWEST:
            edges.append(place)
    return edges if len(edges) > 1 else [low, high]


def _slot(edges: list[float], place: float) -> int:
    return min(max(bisect_right(edges, place) - 1, 0), len(edges) - 2)


def _drawn(rules: list[Rule], edges: list[float], others: list[float]) -> set[tuple[int, int]]:
    """Each edge's number, with that of each stretch between the `others` along which it is drawn."""
    middles = [(a + b) / 2 for a, b in pairwise(others)]
    return {
        (bisect_right(edges, rule.at) - 1, stretch)
        for rule in rules
        for stretch in range(bisect_left(middles, rule.start), bisect_right(middles, rule.end))
    }

"""Judges what a frame of rules holds: a table, a table with rules left out, or a drawing."""

from bisect import bisect_right
from collections import Counter
from itertools import pairwise
from statistics import mean

from windrow.flow.grid import Grid
from windrow.tables.documents.cells import arrange
from windrow.tables.documents.columns import gutters
from windrow.tables.documents.content import Piece
from windrow.tables.documents.ink import CAPTION, Ink, Word, is_value, joined, length_in_words, lines_of
from windrow.tables.documents.lines import Line, phrased
from windrow.tables.documents.ruled import Frame, Lattice
from windrow.tables.documents.unruled import NOTE, is_chart

_MOST_HEADER_ROWS = 3


def framed_table(frame: Frame, words: list[Word], ink: Ink) -> Piece | None:
    lattice = Lattice(frame, words)
    piece = lattice.piece()
    if len(piece.columns) < 2 or sum(map(bool, lattice.cells.values())) < 2:
        return None
    if len(piece.rows) > 1 and _is_drawing(lattice, piece, frame, ink):
        return None
    if _lacks_columns(lattice) or _lacks_rows(lattice):
        lines = _without_captions(phrased(words, frame.down))
        if found := gutters(lines):
            outline, piece = piece, arrange(lines, found, frame.across)
            piece.top, piece.bottom = outline.top, outline.bottom
    piece.sure = sum(sum(map(bool, row)) > 1 for row in piece.rows) > 1
    return piece


def is_only_header(piece: Piece, outside: list[Word]) -> bool:
    """Whether the rows go on below a short frame, without rules."""
    if len(piece.rows) > _MOST_HEADER_ROWS:
        return False
    rows = [row for line in _beside(piece, outside, 1) if (row := _as_row(piece, line))]
    return len(rows) > 1 and mean(map(any, zip(*rows, strict=True))) > 0.6


def add_rows_outside(piece: Piece, outside: list[Word]) -> list[Word]:
    """Take in a header just above the rules and a total just below them. Returns the words that it took."""
    taken: list[Word] = []
    for direction in (-1, 1):
        for line in _beside(piece, outside, direction)[:1]:
            if (row := _as_row(piece, line)) and len(line.phrases) > max(1, 0.6 * len(row)):
                grids = [Grid(piece.rows, piece.merges), Grid([row])][::direction]
                grids[0].extend(grids[1])
                piece.rows, piece.merges = grids[0].rows, grids[0].merges
                piece.top, piece.bottom = min(piece.top, line.top), max(piece.bottom, line.bottom)
                taken += (
                    word
                    for word in outside
                    if line.top < word.y < line.bottom and line.left < word.x < line.right
                )
    return taken


def _beside(piece: Piece, words: list[Word], direction: int) -> list[Line]:
    """The lines above it (-1) or below it (1), if the nearest is close."""
    edge = piece.bottom if direction > 0 else piece.top
    left, right = piece.columns[0][0], piece.columns[-1][1]
    near = (
        word for word in words if 0 < (word.y - edge) * direction < 6 * word.size and left < word.x < right
    )
    lines = phrased(near)[::direction]
    return lines if lines and abs(lines[0].y - edge) < 1.5 * lines[0].size else []


def _as_row(piece: Piece, line: Line) -> list[str | None] | None:
    """A line's cells, if each keeps to a column. Labelled fields, such as "Date: …", are no cells."""
    lefts = [left for left, _ in piece.columns]
    row: list[str | None] = [None] * len(lefts)
    for phrase in line.phrases:
        first, last = (bisect_right(lefts, x) - 1 for x in (phrase.left + 2, phrase.right - 2))
        if first != last or row[first] or "：" in phrase.text or ": " in f"{phrase.text} ":
            return None
        row[first] = phrase.text
    return None if CAPTION.match(line.text) else row


def _is_drawing(lattice: Lattice, piece: Piece, frame: Frame, ink: Ink) -> bool:
    """Bars and the boxes of a diagram also make cells, but few hold text, and they do not line up."""
    share = mean(map(bool, lattice.cells.values()))
    regular = len(lattice.cells) / (lattice.width * lattice.height)
    has_header = (
        any(mean(map(bool, row)) > 0.7 for row in piece.rows[:3])
        and len(piece.columns) >= 0.7 * lattice.width
    )
    if is_chart(frame.box, ink):
        return share < 0.7 or regular < 0.5
    has_words = any(character.isalpha() for row in piece.rows for cell in row for character in cell or "")
    if not has_words and mean(bool(cell) for row in piece.rows for cell in row) < 0.5:
        return True
    return share < 0.5 and not (has_header and regular > 0.6)


def _lacks_columns(lattice: Lattice) -> bool:
    """Whether most lines in some ruled column hold several numbers, or a label and numbers, well apart."""
    parted: Counter[tuple[int, int]] = Counter()
    lines: Counter[tuple[int, int]] = Counter()
    for ((_, left), (_, right)), words in lattice.cells.items():
        for line in phrased(words):
            lines[left, right] += 1
            last = line.phrases[-1]
            parted[left, right] += len(line.phrases) > 1 and is_value(last.text)
    most = max(lines.values())
    return any(count > max(2, 0.5 * lines[span], 0.3 * most) for span, count in parted.items())


def _lacks_rows(lattice: Lattice) -> bool:
    """Whether most of the text is in ruled rows that hold several records each, line by line."""
    bands: dict[int, list[list[Word]]] = {}
    for ((top, _), (bottom, _)), words in lattice.cells.items():
        if words and top == bottom:
            bands.setdefault(top, []).append([joined(line) for line in lines_of(words)])
    if len(bands) > 5 and max(len(lines) for cells in bands.values() for lines in cells) < 4:
        return False
    crowded = total = 0
    for cells in bands.values():
        total += max(map(len, cells))
        if _holds_records(cells, few_rules=len(bands) < 4):
            crowded += max(map(len, cells))
    return crowded > max(2, 0.5 * total)


def _holds_records(cells: list[list[Word]], *, few_rules: bool) -> bool:
    """Whether the lines in the cells of a ruled row are several rows, and not text that wraps."""
    labels, *others = cells
    if len(labels) < 2 or not others:
        return False
    numbers = [sum(is_value(line.text) for line in lines) for lines in cells]
    full = [lines for lines in cells if len(lines) > max(1, 0.6 * max(map(len, cells)))]
    short = sum(len(lines) > 2 and mean(length_in_words(each.text) for each in lines) < 4 for lines in full)
    # A label and its text begin together, after an empty line.
    starts = [{round(b.y) for a, b in pairwise(lines) if b.y - a.y > 1.9 * b.size} for lines in cells]
    return (
        (max(numbers) > 1 and len(full) > max(1, 0.7 * len(cells)))
        or sum(2 < count <= len(labels) for count in numbers[1:]) > 0.6 * len(others)
        or (few_rules and (short == len(cells) or bool(set.intersection(*starts))))
    )


def _without_captions(lines: list[Line]) -> list[Line]:
    """A frame may hold the table's title and notes too."""
    several = [at for at, line in enumerate(lines) if len(line.phrases) > 1]
    if not several:
        return lines
    start = several[0] if CAPTION.match(lines[0].text) else 0
    notes = (at for at in range(several[-1] + 1, len(lines)) if NOTE.match(lines[at].text))
    return lines[start : next(notes, len(lines))]

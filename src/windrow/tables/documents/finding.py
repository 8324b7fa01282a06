"""Finds the tables of a page: first those that are ruled, then those in the text that is left."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from statistics import mean

from windrow.tables.documents.cells import arrange
from windrow.tables.documents.columns import gutters
from windrow.tables.documents.content import Passage, Piece
from windrow.tables.documents.ink import (
    CAPTION,
    PAGE_NUMBER,
    Ink,
    Word,
    is_value,
    joined,
    length_in_words,
    lines_of,
    merged_rules,
)
from windrow.tables.documents.lines import Line, phrased, without_typed_rules
from windrow.tables.documents.ruled import Frame, Lattice, frames
from windrow.tables.documents.unruled import NOTE, is_chart, unruled_tables

_MARGIN = 0.09  # of the page's height


def find_tables(ink: Ink) -> tuple[list[Piece], list[Passage]]:
    """The tables from the top, and the lines that are in none."""
    words, typed = without_typed_rules(ink.words)
    ink = replace(ink, across=merged_rules(ink.across + typed), down=merged_rules(ink.down))
    pieces: list[Piece] = []
    for frame in frames(ink.across, ink.down):
        inside = [word for word in words if frame.box.holds(word.x, word.y)]
        if not inside:
            continue
        piece = _framed_table(frame, inside, ink)
        if piece or _is_plot(frame, ink):
            pieces += [piece] if piece else []
            words = [word for word in words if not frame.box.holds(word.x, word.y)]
    margin = _MARGIN * (ink.page.bottom - ink.page.top)
    body = phrased(words, ink.down)
    outside = [
        body.pop(at)
        for at, beside in ((0, 1), (-1, -2))
        if len(body) > 1
        and not ink.page.top + margin < body[at].y < ink.page.bottom - margin
        and _is_running(body[at], body[beside])
    ]
    for lines in _page_columns(body, ink):
        used: set[int] = set()
        for piece, block in unruled_tables(lines, ink):
            pieces.append(piece)
            used.update(map(id, block) if piece.sure else ())
        outside += (line for line in lines if id(line) not in used)
    passages = [
        Passage(line.text, line.y, not ink.page.top + margin < line.y < ink.page.bottom - margin)
        for line in outside
    ]
    return sorted(pieces, key=lambda piece: (round(piece.top / 5), piece.columns[0][0])), passages


def _is_running(line: Line, beside: Line) -> bool:
    """Whether the first or last line of a page is its head or foot, and not a row like the line beside it."""
    numbered = any(PAGE_NUMBER.fullmatch(phrase.text) for phrase in line.phrases) or line.text.isdigit()
    return len(line.phrases) <= 3 and (
        line.size < 0.92 * beside.size or (numbered and len(line.phrases) != len(beside.phrases))
    )


def _is_plot(frame: Frame, ink: Ink) -> bool:
    """Axes or bars, whose labels are no table either."""
    return is_chart(frame.box, ink) and frame.box.area < 0.6 * ink.page.area


def _framed_table(frame: Frame, words: list[Word], ink: Ink) -> Piece | None:
    lattice = Lattice(frame, words)
    piece = lattice.piece()
    filled = sum(map(bool, lattice.cells.values()))
    if len(piece.columns) < 2 or filled < 2:
        return None
    if len(piece.rows) > 1 and _is_drawing(lattice, piece, frame, ink):
        return None
    lines = phrased(words, frame.down)
    if _lacks_columns(lattice) or _lacks_rows(lattice):
        lines = _without_captions(lines)
        if found := gutters(lines):
            outline, piece = piece, arrange(lines, found, frame.across)
            piece.top, piece.bottom = outline.top, outline.bottom
    piece.sure = sum(sum(map(bool, row)) > 1 for row in piece.rows) > 1
    return piece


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
    crowded = total = 0
    for cells in bands.values():
        tallest = max(map(len, cells))
        total += tallest
        counts = [sum(is_value(line.text) for line in lines) for lines in cells]
        full = [lines for lines in cells if len(lines) > max(1, 0.6 * tallest)]
        listed = sum(
            len(lines) > 2 and mean(length_in_words(each.text) for each in lines) < 4 for lines in full
        )
        if (
            len(full) > 1
            and len(cells[0]) > 1
            and (
                (max(counts) > 1 and len(full) > 0.7 * len(cells))
                or (listed == len(cells) and len(bands) < 4)
            )
        ):
            crowded += tallest
    return crowded > max(2, 0.5 * total)


def _without_captions(lines: list[Line]) -> list[Line]:
    """A frame may hold the table's title and notes too."""
    several = [at for at, line in enumerate(lines) if len(line.phrases) > 1]
    if not several:
        return lines
    start = several[0] if CAPTION.match(lines[0].text) else 0
    notes = (at for at in range(several[-1] + 1, len(lines)) if NOTE.match(lines[at].text))
    return lines[start : next(notes, len(lines))]


def _page_columns(lines: list[Line], ink: Ink) -> Iterator[list[Line]]:
    """The lines of a page; of each half, if it is set in two columns, and of what runs across both."""
    middle, width = (ink.page.left + ink.page.right) / 2, ink.page.right - ink.page.left
    prose = [
        phrase
        for line in lines
        for phrase in line.phrases
        if 0.28 * width < phrase.right - phrase.left < 0.47 * width and length_in_words(phrase.text) > 5.5
    ]
    left = sorted(each.right for each in prose if each.right < middle + 0.03 * width)
    right = sorted(each.left for each in prose if each.left > middle - 0.03 * width)
    if min(len(left), len(right)) < 5:
        yield lines
        return
    low, high = left[len(left) * 3 // 4], right[len(right) // 4]
    gutter = (low + high) / 2
    across: list[Line] = []
    for crosses, group in groupby(lines, lambda line: any(p.left < gutter < p.right for p in line.phrases)):
        run = list(group)
        if crosses or sum(run[0].top <= each.y <= run[-1].bottom for each in prose) < 4:
            across += run
        else:
            yield phrased(word for line in run for word in line.words if word.x < gutter)
            yield phrased(word for line in run for word in line.words if word.x >= gutter)
    yield across

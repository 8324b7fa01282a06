"""Finds tables by how their text lines up, among the paragraphs and lists of a page."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import mean, median

from windrow.tables.documents.cells import arrange
from windrow.tables.documents.columns import gutters
from windrow.tables.documents.content import Piece
from windrow.tables.documents.ink import (
    CAPTION,
    UNSPACED,
    Box,
    Ink,
    Rule,
    is_number,
    is_value,
    length_in_words,
)
from windrow.tables.documents.lines import Line

NOTE = re.compile(r"(?i)(notes?|sources?|[附备]?注|说明|(资料|数据)?来源)\s*\d*\s*[:：]")
_MARKER = re.compile(
    r"[(（\[]?(\d{1,3}(\.\d+)*|[a-zA-Z]|[ivxIVX]+|[一二三四五六七八九十]+)[.)）\]、]|[^\w\s]{1,3}|o"
)
_FIELD = re.compile(r"[^\d:：]{2,20}(：|: |:$)")
_TICK = re.compile(r"-?\d[\d,]*(\.\d+)?%?")
_NUMBERING = re.compile(r"\d{1,3}(\.\d+)*|[a-z]")
_FARTHEST = 3.2  # between two lines of a table, in sizes of the font


def unruled_tables(lines: Sequence[Line], ink: Ink) -> Iterator[tuple[Piece, Sequence[Line]]]:
    """Each with the lines that it is made of."""
    taken = 0
    for start, end in _blocks(lines):
        if not (found := gutters(lines[start:end])):
            continue
        start, end = _with_edges(lines, start, end, found, ink.across, taken)
        block = lines[start:end]
        piece = arrange(block, found, ink.across)
        box = Box(piece.columns[0][0], piece.top, piece.columns[-1][1], piece.bottom)
        if not is_chart(box, ink):
            piece.sure = _is_table(piece, block, found, ink.across)
            taken = end if piece.sure else taken
            yield piece, block


def is_chart(box: Box, ink: Ink) -> bool:
    """Whether lines are drawn through it. One may part a corner's two headings, and ticks are small."""
    inside = [
        each for each in ink.drawings if box.holds((each.left + each.right) / 2, (each.top + each.bottom) / 2)
    ]
    return sum(each.area for each in inside if each.area < 1.5 * box.area) > 0.25 * box.area


def _blocks(lines: Sequence[Line]) -> Iterator[tuple[int, int]]:
    """Runs that begin and end with a line of several phrases, and have no paragraph or caption inside."""
    start = last = None
    for at, line in enumerate(lines):
        if (
            start is not None
            and last is not None
            and _ends(lines[start : last + 1], lines[last + 1 : at], line)
            and not _is_section(lines[last], line, lines[at + 1 : at + 2])
        ):
            yield start, last + 1
            start = None
        if len(line.phrases) > 1 and not _is_apart(line):
            start, last = at if start is None else start, at
    if start is not None and last is not None:
        yield start, last + 1


def _is_section(row: Line, line: Line, following: Sequence[Line]) -> bool:
    """Whether a long line heads a group of rows: the row after it is like the one before."""
    return (
        len(line.phrases) == 1
        and not _is_apart(line)
        and any(
            len(each.phrases) == len(row.phrases) > 2
            and each.y - row.y < 5.5 * row.size
            and is_value(each.phrases[-1].text)
            and all(
                a.left < b.right and b.left < a.right for a, b in zip(each.phrases, row.phrases, strict=True)
            )
            for each in following
        )
    )


def _is_apart(line: Line) -> bool:
    """A caption, a note, an item of a list, or fields such as "Unit: …   Date: …"."""
    first, *others = line.phrases
    if len(others) > 1 and all(is_value(each.text) for each in others):
        return False
    is_item = (
        len(others) == 1 and _MARKER.fullmatch(first.text) and others[0].left - first.right < 3 * line.size
    )
    is_fields = others and all(_FIELD.match(each.text) for each in line.phrases)
    return bool(CAPTION.match(line.text) or NOTE.match(line.text) or is_item or is_fields)


def _ends(block: Sequence[Line], between: Sequence[Line], line: Line) -> bool:
    before = (between or block)[-1]
    recent = [each for each in block[-12:] if len(each.phrases) > 1]
    if line.top - before.bottom > _FARTHEST * min(line.size, before.size) or len(between) > 5:
        return True
    if _is_apart(line) and (len(recent[-1].phrases) < 3 or not _MARKER.fullmatch(line.phrases[0].text)):
        return True
    left, right = min(each.left for each in recent), max(each.right for each in recent)
    fullest = max(reversed(recent), key=lambda each: len(each.phrases))
    if len(line.phrases) == 1:
        covered = sum(line.left < each.right and each.left < line.right for each in fullest.phrases)
        is_heading = line.size > 1.15 * fullest.size and len(block) > 1
        is_wide = line.right - line.left > 0.6 * (right - left) and line.left < left + 0.15 * (right - left)
        return is_heading or (covered > 1 and is_wide)
    if len(recent) > 2 and line.top - block[-1].bottom > 1.8 * line.size and _heads_anew(line, recent[-1]):
        return True
    # After a gap or a heading, a line that does not fit the columns begins another table.
    if len(recent) > 1 and (between or line.top - before.bottom > 1.2 * line.size):
        crossing = sum(
            sum(a.left < b.right and b.left < a.right for b in others.phrases) > 1
            for some, others in ((line, fullest), (fullest, line))
            for a in some.phrases
        )
        return len(recent) > 2 and crossing > 0 and line.top - block[-1].bottom > 1.8 * line.size
    return False


def _heads_anew(line: Line, row: Line) -> bool:
    """Whether a line has words over all the numbers of the row above, as the next table's header does."""
    numbers = [each for each in row.phrases[1:] if is_number(each.text)]
    return (
        len(numbers) > 1 and len(line.phrases) > 2 and not any(is_value(each.text) for each in line.phrases)
    )


def _with_edges(
    lines: Sequence[Line], start: int, end: int, found: list[float], across: Sequence[Rule], taken: int
) -> tuple[int, int]:
    """A block with the headings above it, and the rest of its last row."""
    left, right = min(each.left for each in lines[start:end]), max(each.right for each in lines[start:end])
    long = [
        rule.at for rule in across if min(rule.end, right) - max(rule.start, left) > 0.85 * (right - left)
    ]

    def belongs(line: Line, beside: Line) -> bool:
        low, high = sorted((line.y, beside.y))
        return (
            len(line.phrases) == 1
            and high - low < 2.1 * beside.size
            and line.size < 1.15 * beside.size
            and left - line.size < line.left
            and line.right < right + line.size
            and not _is_apart(line)
            and not any(low < at < high for at in long)
        )

    def in_one_column(line: Line) -> bool:
        return not any(line.left < x < line.right for x in found)

    while start > taken and belongs(line := lines[start - 1], lines[start]):
        is_close = lines[start].y - line.y < 1.3 * line.size
        under_rule = any(0 < line.y - at < 2.5 * line.size for at in long)
        over_rule = any(
            line.y < rule.at < lines[start].y and rule.start < line.phrases[0].x < rule.end for rule in across
        )
        over_columns = line.left > found[0] and (is_close or under_rule or over_rule or len(found) > 2)
        if not (
            over_columns or (in_one_column(line) and (under_rule or lines[start].y - line.y < line.size))
        ):
            break
        start -= 1
    while end < len(lines) and belongs(line := lines[end], lines[end - 1]) and in_one_column(line):
        over_rule = any(0 < at - line.y < 3 * line.size for at in long)
        if not over_rule and line.y - lines[end - 1].y > 1.55 * line.size:
            break
        end += 1
    return start, end


def _is_table(piece: Piece, block: Sequence[Line], found: list[float], across: Sequence[Rule]) -> bool:
    rows = [row for row in piece.rows if sum(map(bool, row)) > 1]
    columns = [cells for column in zip(*rows, strict=True) if (cells := list(filter(None, column)))]
    left, right = piece.columns[0][0], piece.columns[-1][1]
    size = median(line.size for line in block)
    rules = sum(
        piece.top - 1.5 * size < rule.at < piece.bottom + 1.5 * size
        and min(rule.end, right) - max(rule.start, left) > 0.85 * (right - left)
        for rule in across
    )
    numeric = [len(cells) > 1 and mean(map(is_value, cells[1:])) > 0.6 for cells in columns]
    if len(columns) < 2 or len(rows) < (2 if rules > 1 or (len(columns) > 2 and any(numeric)) else 3):
        return False
    if len(rows) == 2 and rules < 2 and sum(map(len, columns)) < 2 * len(columns) - 1:
        return False  # such as the labels of two axes
    phrases = [phrase for line in block if len(line.phrases) > 1 for phrase in line.phrases]
    if mean(any(each.left < x < each.right for x in found) for each in phrases) > 0.25:
        return False  # justified text, whose gaps fall anywhere
    if sum(map(len, columns)) < 0.4 * len(rows) * len(columns) or len(rows) < 0.4 * len(piece.rows):
        return False
    if sum(map(len, columns)) < 0.7 * len(piece.rows) * len(columns) and _has_axis(block):
        return False
    if not any(numeric) and mean(_is_justified(line) for line in block if len(line.phrases) > 1) >= 0.5:
        return False
    wordy = [mean(map(length_in_words, cells)) > 4.5 for cells in columns]
    if all(wordy) and rules < 2:
        return False  # a page set in columns
    if len(columns) == 2 and rules < 2:
        is_list = (
            mean(bool(_MARKER.fullmatch(cell) or _NUMBERING.fullmatch(cell)) for cell in columns[0]) > 0.9
        )
        return not is_list and (numeric[1] or not any(wordy))
    return True


def _has_axis(block: Sequence[Line]) -> bool:
    """Whether some numbers fall in even steps, evenly spaced, as beside a chart."""
    stacks: defaultdict[int, list[tuple[float, float]]] = defaultdict(list)
    for word in (word for line in block for word in line.words):
        if _TICK.fullmatch(word.text):
            stacks[round(word.right / 3)].append((float(word.text.rstrip("%").replace(",", "")), word.y))
    for stack in stacks.values():
        steps = [(round(a - b, 6), below - above) for (a, above), (b, below) in pairwise(stack)]
        for run in zip(steps, steps[1:], steps[2:], strict=False):
            falls, spaces = zip(*run, strict=True)
            # Years fall by one.
            if (
                len(set(falls)) == 1
                and falls[0] > 0
                and max(spaces) < 1.15 * min(spaces)
                and (falls[0] != 1 or stack[0][0] < 100)
            ):
                return True
    return False


def _is_justified(line: Line) -> bool:
    """Whether its words are evenly spread, as in a paragraph whose lines are stretched."""
    gaps = [after.left - before.right for before, after in pairwise(line.words)]
    return len(gaps) > 3 and max(gaps) - min(gaps) < 0.15 * line.size and not UNSPACED.search(line.text)

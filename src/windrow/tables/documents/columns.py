"""Finds the columns of lines that have no rules between them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from windrow.tables.documents.lines import Line


def gutters(lines: Sequence[Line]) -> list[float]:
    """Where one column ends and the next begins: gaps that far more lines respect than cross."""
    lines = [line for line in lines if len(line.phrases) > 1]
    phrases = [phrase for line in lines for phrase in line.phrases]
    lefts, rights = sorted(each.left for each in phrases), sorted(each.right for each in phrases)
    edges = sorted({*lefts, *rights})
    stretches = [
        (bisect_right(lefts, start) - bisect_right(rights, start), start, end)
        for start, end in pairwise(edges)
    ]
    valleys = [
        here
        for before, here, after in zip(stretches, stretches[1:], stretches[2:], strict=False)
        if before[0] > here[0] <= after[0] or before[0] >= here[0] < after[0]
    ]
    found: list[float] = []
    for crossing, start, end in sorted(valleys, key=lambda valley: (valley[0], valley[1] - valley[2])):
        x = (start + end) / 2
        place = bisect_left(found, x)
        low = found[place - 1] if place else edges[0] - 1
        high = found[place] if place < len(found) else edges[-1] + 1
        if not crossing or (2 * crossing <= len(lines) and _parted(lines, low, x, high) > 1.4 * crossing):
            found.insert(place, x)
    # A heading at the left of its column, above numbers at the right, is no column of its own.
    place = 0
    while place < len(found):
        low = found[place - 1] if place else edges[0] - 1
        high = found[place + 1] if place + 1 < len(found) else edges[-1] + 1
        if _parted(lines, low, found[place], high):
            place += 1
        else:
            del found[place]
    return found


def _parted(lines: Sequence[Line], low: float, x: float, high: float) -> int:
    """How many lines have a gap at `x`, with text on both sides of it between `low` and `high`."""
    return sum(
        any(low < before.right <= x <= after.left < high for before, after in pairwise(line.phrases))
        for line in lines
    )

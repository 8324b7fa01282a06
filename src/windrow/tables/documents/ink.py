"""What is printed on a page: words and rules. Lengths are in points, from the top left corner."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from windrow.flow.raised import RAISED

# Scripts that are written without spaces, with their punctuation.
UNSPACED = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
SPACE = 0.16  # the narrowest, as a share of the font's size
CAPTION = re.compile(
    r"(?i)(table|exhibit|figure|fig\.|chart|附?[表图]|附件)\s*(?-i:[A-Z]{0,3})[-.]?\s*[\d一二三四五六七八九十]"
)
PAGE_NUMBER = re.compile(
    r"(?i)([第共]\s*\d+\s*页[\s,，/]*)+|page\s*\d+(\s*(of|/)\s*\d+)?|(?<!\S)(\d+\s*(/|of)\s*\d+|[-–—－]\s*\d+\s*[-–—－])(?!\S)"
)
_NUMBER = re.compile(r"[(\[<>≤≥~±+\-−–$€£¥￥ ]*[.,]?\d[\d.,\s]*[%‰)\]*†‡⁰¹²³⁴-⁹ ]*")
_NO_VALUE = re.compile(r"[-–—−/†‡#*.…:]{1,3}|(?i:n\.?/?a\.?)")


@dataclass(slots=True)
class Word:
    """Characters that touch, or several such words that are read as one."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    size: float
    spaced: bool = True  # a space comes before it

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2


class Rule(NamedTuple):
    """A line that lies at `at` on one axis, and runs from `start` to `end` on the other."""

    at: float
    start: float
    end: float


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return max(0, self.right - self.left) * max(0, self.bottom - self.top)

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


@dataclass
class Ink:
    page: Box
    words: list[Word]
    across: list[Rule]
    down: list[Rule]
    drawings: list[Box]  # curves and slanting lines, as in a chart


def lines_of(words: Iterable[Word]) -> list[list[Word]]:
    """The words in lines from the top, each from the left. Raised and lowered ones stay in their line."""
    lines: list[list[Word]] = []
    y = size = 0.0
    for word in sorted(words, key=attrgetter("y")):
        if lines and word.y - y <= 0.42 * max(size, word.size):
            lines[-1].append(word)
            if word.size > 1.15 * size:
                y, size = word.y, word.size
        else:
            lines.append([word])
            y, size = word.y, word.size
    return [sorted(line, key=attrgetter("left")) for line in lines]


def joined(words: list[Word]) -> Word:
    """Neighbours in a line, as one."""
    if len(words) == 1:
        return words[0]
    text = words[0].text.translate(RAISED) if _is_raised(words[0], words[1]) else words[0].text
    for before, word in pairwise(words):
        gap = (word.left - before.right) / max(word.size, before.size)
        # Justified Chinese has gaps between its characters, and around digits.
        unspaced = UNSPACED.match(word.text) or UNSPACED.match(before.text[-1])
        apart = gap > 0.9 if unspaced and not word.spaced else word.spaced or gap > SPACE
        text += " " * apart + (word.text.translate(RAISED) if _is_raised(word, before) else word.text)
    main = max(words, key=attrgetter("size"))
    right = max(word.right for word in words)
    return Word(text, words[0].left, right, main.top, main.bottom, main.size, words[0].spaced)


def _is_raised(word: Word, beside: Word) -> bool:
    """A footnote's mark must not become another digit of the number beside it."""
    return word.size < 0.87 * beside.size and word.bottom < beside.bottom - 0.25 * beside.size


def running_text(words: Iterable[Word]) -> str:
    """The words in the order in which they are given, which keeps the columns of a page apart."""
    lines: list[list[Word]] = []
    for word in words:
        before = lines[-1][-1] if lines else None
        if (
            not before
            or abs(word.y - before.y) > 0.5 * max(word.size, before.size)
            or word.right < before.left
        ):
            lines.append([])
        lines[-1].append(word)
    return "\n".join(joined(line).text for line in lines)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_value(text: str) -> bool:
    """A number, or a mark that stands where one is missing."""
    return bool(_NUMBER.fullmatch(text) or _NO_VALUE.fullmatch(text))


def length_in_words(text: str) -> float:
    return text.count(" ") + 1 + len(UNSPACED.findall(text)) / 2.5


def merged_rules(rules: Iterable[Rule], near: float = 2.0, gap: float = 2.5) -> list[Rule]:
    """Pieces of one line, and double lines, as one."""
    levels: list[list[Rule]] = []
    for rule in sorted(rules):
        if levels and rule.at - levels[-1][-1].at <= near and rule.at - levels[-1][0].at <= 2 * near:
            levels[-1].append(rule)
        else:
            levels.append([rule])
    merged: list[Rule] = []
    for level in levels:
        at = (level[0].at + level[-1].at) / 2
        level.sort(key=attrgetter("start"))
        _, start, end = level[0]
        for rule in level:
            if rule.start > end + gap:
                merged.append(Rule(at, start, end))
                start = rule.start
            end = max(end, rule.end)
        merged.append(Rule(at, start, end))
    return [rule for rule in merged if rule.end - rule.start > 4]

"""Lines of text, cut into phrases where a gap is wider than a space."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from windrow.tables.documents.ink import SPACE, Rule, Word, is_number, joined, lines_of

_GAP = 0.75  # of the font's size
_BULLET = re.compile(r"[•●○◦■□▪♦◆◇►▶➢✓·\ue000-\uf8ff$€£¥￥]")
_DRAWN_RULE = re.compile(r"[-=─━═_+|┼┬┴├┤]{6,}")


@dataclass
class Line:
    phrases: list[Word]
    parts: list[list[Word]]  # the words of each phrase

    def __post_init__(self) -> None:
        main = max(self.phrases, key=lambda phrase: phrase.size)
        self.top, self.bottom, self.size, self.y = main.top, main.bottom, main.size, main.y
        self.left, self.right = self.phrases[0].left, max(phrase.right for phrase in self.phrases)

    @property
    def text(self) -> str:
        return " ".join(phrase.text for phrase in self.phrases)

    @property
    def words(self) -> list[Word]:
        return [word for part in self.parts for word in part]


def phrased(words: Iterable[Word], down: Sequence[Rule] = ()) -> list[Line]:
    """A rule that runs `down` between two words also parts them."""
    lines = []
    for line in lines_of(words):
        walls = [rule.at for rule in down if rule.start < line[0].y < rule.end]
        line = _whole_words(line, walls)
        parts = [[line[0]]]
        for before, word in pairwise(line):
            if _apart(before, word) or any(before.x < wall < word.x for wall in walls):
                parts.append([])
            parts[-1].append(word)
        lines.append(Line([joined(part) for part in parts], parts))
    return lines


def without_typed_rules(words: list[Word]) -> tuple[list[Word], list[Rule]]:
    """Rows of dashes, as in a table from a typewriter, are rules."""
    typed = [bool(_DRAWN_RULE.fullmatch(word.text)) for word in words]
    rules = [
        Rule(word.y, word.left, word.right) for word, is_rule in zip(words, typed, strict=True) if is_rule
    ]
    kept = []
    # Dots that lead to a number, with spaces between them.
    for is_dot, group in groupby(
        (w for w, is_rule in zip(words, typed, strict=True) if not is_rule), lambda w: w.text == "."
    ):
        run = list(group)
        if not is_dot or len(run) < 4 or run[1].left - run[0].right > run[0].size:
            kept += run
    return kept, rules


def _whole_words(line: list[Word], walls: list[float]) -> list[Word]:
    """Kerning leaves small gaps inside words."""
    groups = [[line[0]]]
    for before, word in pairwise(line):
        if (
            word.spaced
            or word.left - before.right > SPACE * word.size
            or any(before.x < x < word.x for x in walls)
        ):
            groups.append([])
        groups[-1].append(word)
    return [joined(group) for group in groups]


def _apart(before: Word, word: Word) -> bool:
    gap = (word.left - before.right) / max(before.size, word.size)
    if _BULLET.fullmatch(before.text) and gap < 6:
        return False
    if gap > _GAP:
        return True
    # In a crowded table, amounts are only a space apart. So are the groups of "12 345" and of a telephone.
    return (
        gap > 0.15
        and is_number(before.text)
        and is_number(word.text)
        and before.text[-1] not in ",."
        and ("," in before.text or "." in before.text)
        and word.text[0] not in "(["
    )

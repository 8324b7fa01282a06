"""Lines up like siblings by their values, where a record leaves one out and the rest move up."""

import re
from itertools import combinations

from windrow.web.detect.blocks import Block
from windrow.web.detect.kinds import TEXT, value_kind

_MOST_SIBLINGS = 8


def places_of(rows: list[list[Block]]) -> list[tuple[int, ...]]:
    """For each record's siblings, the places that they would have in a record that has them all."""
    width = max(map(len, rows))
    plain = [tuple(range(len(row))) for row in rows]
    if width > _MOST_SIBLINGS or all(len(row) == width for row in rows):
        return plain
    full = [row for row in rows if len(row) == width]
    usual = [set(map(_token, column)) for column in zip(*full, strict=True)]
    if any(one & other for one, other in combinations(usual, 2)):
        return plain  # as with tags, any value may stand anywhere

    def best(row: list[Block]) -> tuple[int, ...]:
        tokens = list(map(_token, row))
        ways = combinations(range(width), len(row))
        return max(
            ways, key=lambda way: sum(token in usual[at] for token, at in zip(tokens, way, strict=True))
        )

    return list(map(best, rows))


def _token(block: Block) -> str:
    """What the values of one field have in common."""
    text = block.text()
    kind = value_kind(text)
    return re.sub(r"\d[\d.,]*", "0", text) if kind == TEXT else f"<{kind}>"

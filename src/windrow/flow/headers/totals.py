"""The labels of rows that add up others."""

import re

from windrow.flow.headers.shapes import TEXT, Line, Shape

_END_OF_LABEL = re.compile(r"[:：(（]")
_TOTAL = re.compile(
    r"(?i)[\w/]{0,6}([合总小累共]\s*计|汇总)(金?额|笔?数|数量|收入|支出|发生额)?"
    r"|总\s*(金?额|笔?数|收入|支出|和)"
    r"|期末余额|(grand |sub-? ?)?totals?( (amounts?|debits?|credits?|for .*|due|paid|count))?"
    r"|sum|summe|gesamt|(closing|ending) balance"
)


def is_total(line: Line) -> bool:
    return bool(_TOTAL.fullmatch(_label(line)))


# Something that every label of `is_subtotal` has, for a quick search. Polars takes the same pattern.
SIGN = "计|計|页|otal|OTAL"
_OF_A_PART = re.compile(
    r"(?i)([本每当][页頁]\s*[合总總小累]\s*[计計]|小\s*[计計])(金?额)?"
    r"|承[前上]页|过[次下]页|(page |sub-? ?)totals?"
)


def is_subtotal(line: Line, shape: Shape) -> bool:
    """Whether a row among the records only adds up others. `shape` is that of the records.

    Among names, as of regions, a plain total is one more row of the table.
    """
    if not line.width or not re.search(SIGN, line.first):
        return False
    at, key = next(iter(line.cells)), min(shape.kinds, default=0)
    words = sum(
        not re.search(r"\d", line.cells[n]) for n, kind in line.kinds.items() if kind == TEXT and n > at
    )
    if _OF_A_PART.fullmatch(_label(line)):
        return words <= 1 and (at == key or key in shape.typed or bool(re.search("[页頁]", line.first)))
    return key in shape.typed and not words and is_total(line)


def _label(line: Line) -> str:
    return _END_OF_LABEL.split(line.first, maxsplit=1)[0].strip()

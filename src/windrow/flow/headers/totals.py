"""The labels of rows that add up others."""

import re

from windrow.flow.headers.shapes import Line

_TOTAL = re.compile(
    r"(?i)[\w/]{0,6}([合总小累共]\s*计|汇总)(金?额|笔?数|数量|收入|支出|发生额)?"
    r"|总\s*(金?额|笔?数|收入|支出|和)"
    r"|期末余额|(grand |sub-? ?)?totals?( (amounts?|debits?|credits?|for .*|due|paid|count))?"
    r"|sum|summe|gesamt|(closing|ending) balance"
)


def is_total(line: Line) -> bool:
    return bool(_TOTAL.fullmatch(re.split(r"[:：(（]", line.first, maxsplit=1)[0].strip()))

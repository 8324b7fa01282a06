"""The numbers and times that a piece of text holds, each with its place in it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache
from typing import Literal, NamedTuple

from windrow.tables.values import amounts, numbers
from windrow.tables.values.dates import DateReader
from windrow.tables.values.text import simplified
from windrow.tables.values.work import BadValue

Kind = Literal["text", "amount", "number", "integer", "date", "datetime"]
Value = str | Decimal | int | date | datetime

_DIGIT = "[0-9〇○零一二三四五六七八九十]"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    rf"(?<!\d){_DIGIT}{{4}} ?年 ?{_DIGIT}{{1,2}} ?月 ?{_DIGIT}{{1,3}} ?[日号]?"
    r"|(?<![\d.-])(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?!\d)"
    rf"|\b\d\d?(?:st|nd|rd|th)? {_MONTH},? \d{{4}}|\b{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}"
)
_CLOCK = (
    r"(?:[上中下]午|早上|晚上?|凌晨)? ?"
    rf"(?:\d\d? ?: ?\d\d(?::\d\d)?"
    rf"|{_DIGIT}{{1,3}} ?[点时](?:半| ?{_DIGIT}{{1,3}} ?分?(?:\d\d秒)?)?|\d\d?(?= ?[ap]m\b))"
    r"(?: ?[ap]m\b)?"
)
_MOMENT = re.compile(
    rf"(?P<day>{_DAY})(?:(?: ?\((?:周|星期|北京时间)\w?\))?"
    rf"(?:,? at |,? |T)?(?:北京时间 ?)?(?P<clock>{_CLOCK}))?",
    re.I,
)
_UNTIL = re.compile(r" ?(?:起?[至到]|[-~—]+) ?(?:[上下]午)?\d\d?[:时点]")
_SPELLED = re.compile(
    rf"[{numbers.HAN}十][{numbers.HAN}十百千万亿点]{{0,40}}[元名人个](?:零?[{numbers.HAN}][角分]){{0,2}}"
)
# What makes a figure something other than the sum that a label names: a share, a date, a limit, a range.
_NO_SUM = re.compile(r" ?(?:[%‰折]|[年月日号个包家名项次、]|标段|\.\D*$(?<!\.)|[-/.]\d)")
_NOT_ONE_VALUE = re.compile(r"[元)]* ?(?:\(含\))?(?:以[上下内]|[-~—至到] ?[¥$]?\d)")
_STATED_UNIT = re.compile(rf"单位 ?: ?(?:人民币)?({numbers.MAGNITUDE})?元")
_BRACKETED_UNIT = re.compile(rf"[(/][^()\d]*?({numbers.MAGNITUDE})[美港欧日]?元")


class Found(NamedTuple):
    value: Value
    start: int
    end: int


def folded(text: str) -> str:
    """With one form of each character, simplified and narrow, and each in its place."""
    return text.translate({ord(each): _folded_character(each) for each in set(text)})


@cache
def _folded_character(character: str) -> str:
    plain = numbers.folded(character if character.isascii() else simplified(character))
    return plain if len(plain) == 1 else character


def unit_in(aside: str) -> str | None:
    """The 万 of (人民币 万元), (万元,含税) or /万元."""
    found = _BRACKETED_UNIT.search(aside)
    return found[1] if found else None


def values_in(text: str, kind: Kind, earlier: str = "") -> list[Found]:
    """`text` is folded. `earlier` is what precedes it, which may state the unit of all sums."""
    if kind in ("date", "datetime"):
        return list(_moments(text, kind))
    try:
        found = sorted([*_figures(text, kind, earlier), *_spelled(text, kind)], key=lambda each: each.start)
    except BadValue:
        return []
    return [each for each in (_as_kind(each, kind) for each in found) if each]


def _moments(text: str, kind: Kind) -> Iterator[Found]:
    for written in _MOMENT.finditer(text):
        if kind == "datetime" and _UNTIL.match(text, written.end()):
            continue  # as in 9:00-11:30
        clock = (written["clock"] or "").replace(" ", "") if kind == "datetime" else ""
        with suppress(BadValue):
            if moment := DateReader(UTC).read(f"{written['day']} {clock}".strip()):
                yield Found(moment if kind == "datetime" else moment.date(), *written.span())


def _figures(text: str, kind: Kind, earlier: str) -> Iterator[Found]:
    ready = amounts.prepared(text)
    if len(ready) != len(text):
        return
    stated = _STATED_UNIT.findall(earlier) if kind == "amount" else []
    for amount in amounts.amounts_in(ready):
        after = ready[amount.end :]
        if amount.ends_range or _NOT_ONE_VALUE.match(after) or (kind == "amount" and _NO_SUM.match(after)):
            continue
        if kind == "amount" and amount.unit is None and (aside := re.match(r" ?\([^()\d]*\)", after)):
            amount.unit = unit_in(aside[0])
        if stated and amount.unit is None and not re.match(rf" ?\(?{numbers.CURRENCY_AFTER}", after):
            amount.unit = stated[-1]
        currency = re.match(rf" ?{numbers.CURRENCY_AFTER}", after)
        yield Found(amount.value, amount.start, amount.end + (currency.end() if currency else 0))


def _spelled(text: str, kind: Kind) -> Iterator[Found]:
    for written in _SPELLED.finditer(text):
        is_money = "元" in written[0]
        if is_money == (kind == "amount") and not text[: written.start()][-1:].isdigit():
            with suppress(BadValue):
                yield Found(numbers.read(written[0].rstrip("名人个")), *written.span())


def _as_kind(found: Found, kind: Kind) -> Found | None:
    """None if the column's type would change the number."""
    number = found.value
    assert isinstance(number, Decimal)
    if number and number.adjusted() > 17:
        return None
    if kind == "integer":
        return found._replace(value=int(number)) if number == int(number) else None
    return found if kind == "number" or number == round(number, 2) else None

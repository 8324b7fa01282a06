"""Ranges as people write them: 8-12K, 1.5-2万/月, 1万以上, 少于50人."""

import re

import polars as pl

from windrow.language import tr
from windrow.tables.values.amounts import PAUSE, UNIT, amounts_in, prepared
from windrow.tables.values.numbers import HAN, digits_of, read
from windrow.tables.values.work import BadValue, Work

Range = tuple[str | None, str | None, str | None]  # the low end, the high end and the text that follows

_SPELLED = re.compile(rf"([{HAN}十][{HAN}十百千万亿]*?)({UNIT})?(?![{HAN}十百千万亿])")
_AT_LEAST = re.compile(
    r"[及或]?以上|起步?|\+|(?<![不未])(?:大于|高于|超过|多于)|不[低少小]于|至少|最[低少]|[>≥]"
)
_AT_MOST = re.compile(
    r"[及或]?以[下内]|之内|(?<!不)(?:小于|低于|少于)|[不未](?:超过|[高多大]于|足|到|满)|最[高多]|[<≤]"
)


def to_range(text: pl.Expr, work: Work) -> pl.Expr:
    """A list of what `read_range` gives."""
    text, whole = work.hold(text), "([1-9][0-9]{0,14})"
    found = work.hold(
        text.str.extract_groups(rf"^{whole}[-~]{whole}([元人岁年天]?/[年月天日]|[元人岁年天])?$")
    )
    low, high, rest = (found.struct[index] for index in range(3))
    quick = pl.when(low.cast(pl.Int64) <= high.cast(pl.Int64)).then(pl.concat_list(low, high, rest))
    return work.otherwise(quick, text, read_range, pl.List(pl.String))


def read_range(text: str) -> Range:
    text = re.sub(r"\(不?包?含\)", "", prepared(text))
    spelled = not re.search("[0-9]", text)
    if spelled:
        text = _SPELLED.sub(lambda found: digits_of(read(found[1])) + (found[2] or ""), text, count=2)
    first, second, third = [*amounts_in(text), None, None, None][:3]
    if first is None:
        raise _no_range()
    if second and second.ends_range:
        if first.value > second.value or (third and third.ends_range and third.start - second.end <= 2):
            raise _no_range()
        return digits_of(first.value), digits_of(second.value), _rest(text[second.end :])
    if second and not text.startswith("薪", second.end):  # which of the numbers is meant?
        raise _no_range()
    before, after, bound = text[: first.start], text[first.end :], digits_of(first.value)
    for side, (start, end) in ((_AT_MOST, (None, bound)), (_AT_LEAST, (bound, None))):
        if (word := side.search(after, 0, 7)) and not (word[0] == "+" and word.end() < len(after) - 1):
            return start, end, _rest(after[: word.start()] + after[word.end() :])
        if side.search(before):
            return start, end, _rest(after)
    if spelled and (before or after not in ("", "元", "年", "人", "岁", "天")):  # such as 一般
        raise _no_range()
    return bound, bound, _rest(after)


def _rest(text: str) -> str | None:
    return text.replace(PAUSE, ",").strip() or None


def _no_range() -> BadValue:
    return BadValue(
        tr(
            'is not a number or a range. If it stands for no value, list it in "nulls".',
            "不是数字或区间。如果它表示没有值，请列入“nulls”。",
        )
    )

"""The price that a page shows for its subject."""

import re
from collections.abc import Iterator
from itertools import islice

from windrow.web.detect.ranking import names_of
from windrow.web.detect.record.content import Content, Span

_NUMBER = r"\d{1,3}(?:[ \xa0\u202f.,']\d{3})+(?:\s?[.,]\s?\d\d?)?(?!\d)|\d+(?:\s?[.,]\s?\d\d?(?!\d))?"
_SIGN = r"(?-i:NT|HK|US|R|A|C)\$|[$€£¥￥₹₽₩₺₴₸₫฿]|\b(?:USD|EUR|GBP|CNY|RMB|CHF|Rs\.?)"
_UNIT = r"[$€£₽₴₸₫円원]|万?元(?:/[^\W\d]{1,2})?|(?:USD|EUR|GBP|CHF|zł|kr|Kč|Ft|lei|TL|руб|грн|лв|тг)\b"
_MONEY = re.compile(rf"(?:{_SIGN})\s*(?:{_NUMBER})|(?:{_NUMBER}) ?\xa0?(?:{_UNIT})", re.IGNORECASE)
_BARE = re.compile(rf"(?:{_NUMBER})\s*[^\d\s%]{{0,4}}")
_NAMED = re.compile(r"pri[cxs]|preis|pre[cç]|jiage|cena")
_FORMER = re.compile(
    r"\b(?:old|was|origin\w*|market|list|before|strike\w*|through|rrp|save|saving|shipping|unit)\b"
)
_FORMER_WORDS = re.compile(
    r"(?:原价|原價|市场价|市價|定价|运费|满|滿|省|减|was|rrp|save|over)\W*$", re.IGNORECASE
)
# How far from the headline a price stands, in characters.
_ABOVE, _BELOW = 150, 1500


def find_price(content: Content, headline: Span) -> Span | None:
    """The amount nearest to the headline that stands by itself, and is not a former price or a saving."""
    near = Span(max(0, headline.start - _ABOVE), headline.end + _BELOW)

    def distance(span: Span) -> float:
        away = span.start - headline.end if span.start >= headline.end else 4 * (headline.start - span.start)
        return (away + 50) / (10 if _NAMED.search(_names(content, span)) else 1)

    amounts = (span for span in _amounts(content, near) if not headline.holds(span))
    return min((span for span in amounts if _is_current(content, span)), key=distance, default=None)


def _amounts(content: Content, near: Span) -> Iterator[Span]:
    for found in _MONEY.finditer(content.text, *near):
        span = Span(*found.span())
        around = content.spans[content.holder(span)]
        if len(content.of(around)) <= len(found[0]) + 12 and re.search("[1-9]", found[0]):
            yield span
    for span in (*content.lines(near), *filter(near.holds, content.spans.values())):
        if _BARE.fullmatch(content.text, *span) and _NAMED.search(_names(content, span, 1)):
            yield span


def _names(content: Content, span: Span, levels: int = 3) -> str:
    return " ".join(map(names_of, islice(content.holder(span).lineage(), levels)))


def _is_current(content: Content, span: Span) -> bool:
    before = content.text[max(0, span.start - 12) : span.start]
    in_table = content.holder(span).element.closest("tr:has(> :nth-child(3))")
    return not (_FORMER.search(_names(content, span, 2)) or _FORMER_WORDS.search(before) or in_table)

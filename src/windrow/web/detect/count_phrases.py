"""The phrases in which sites say how many records or pages a list has."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_N = r"(?<![\d.,])(?:\d{1,3}(?:[,.'’]\d{3})+|\d{1,9})(?![.,]?\d)"
_SCALED = rf"(?:\d{{1,4}}(?:\.\d+)? ?[万萬]|{_N})"
_OF = r"(?:of|von|de|sur|di|van|av|af|z|ze|из|із|din|/)"
_ROUGHLY = r"(?:about|approx(?:imately|\.)?|around|over|more than|ca\.|etwa|environ|~|大?[约約]|超过|近)"
_PAGE = r"(?:page|seite|p[aá]gina|strona|strana|sida|side|страница|стр\.)"
_UNIT = r"[条條个個项項篇件套家款部本位名种筆笔则則份所场册张首道门辆]"
_THINGS = (
    r"(?:records?|entries|items|products|listings|jobs|articles|documents|rows|books|properties|companies"
    r"|artikel|produkte|einträge|produits|productos|produtos|prodotti)"
)
_RESULTS = r"(?:results?|matches|ergebnisse|treffer|résultats|resultados|risultati|resultaten|результат\w*)"
_TOTAL = rf"(?P<about>{_ROUGHLY} ?)?(?P<total>{_SCALED})(?P<over> ?[+多余餘])?"
_OTHERS = r"(?:评论|評論|留言|回复|点评|评价|消息|会员|用户|分类|标签|栏目|附件)"
# What was found, where it is named before its number, as in "找到相关企业 95 家".
_WHAT = rf"(?:(?!{_OTHERS}|推荐|以下|[前第])[^\d，。,.;；！!？?]){{0,16}}?"

Kind = Literal["range", "pages", "results", "total"]
# Each with the words that the text must have for it to be tried, which is far quicker to ask.
_PHRASES: list[tuple[Kind, tuple[str, ...], str]] = [
    (
        "range",
        ("-", "–", " to ", " bis ", " à ", " a ", " al ", " para ", " tot ", " по "),
        rf"(?P<start>{_N}) ?(?:[-–]|to|bis|à|al?|para|tot|по) ?(?P<end>{_N})(?: \w+)? \(?{_OF} "
        rf"(?:(?:a )?total (?:of )?|insgesamt )?{_TOTAL}",
    ),
    ("range", ("件中",), rf"{_TOTAL} ?件中 ?(?P<start>{_N}) ?件?[-–~〜～] ?(?P<end>{_N})"),
    (
        "pages",
        ("pag", "pág", "seite", "str", "sid", "стр"),
        rf"{_PAGE}:? ?(?P<at>{_N}) ?{_OF} ?(?P<total>{_N})",
    ),
    ("pages", ("页", "頁", "ページ"), rf"(?P<at>{_N}) ?[页頁]? ?/ ?(?P<total>{_N}) ?(?:[页頁](?!面)|ページ)"),
    (
        "pages",
        ("页", "頁"),
        rf"(?:[页頁][次码碼]|当前页?|第) ?[:：]? ?(?P<at>{_N}) ?/ ?(?P<total>{_N})(?! ?{_UNIT})",
    ),
    ("pages", ("页", "頁"), rf"(?:共有?|分为?) ?(?P<total>{_N}) ?[页頁](?!面)"),
    ("pages", ("页", "頁"), rf"[一末尾][页頁] ?(?P<at>{_N}) ?/ ?(?P<total>{_N})(?![/:-]| ?{_UNIT})"),
    ("pages", ("页数", "頁數"), rf"[总總共][页頁][数數] ?[:：]? ?(?P<total>{_N})"),
    (
        "results",
        ("到", "出"),
        rf"(?<![未没沒])(?<!没有)(?:找到|搜索?到|查询?到|检索[到出]|筛选出|匹配到){_WHAT}"
        rf"{_TOTAL} ?(?:{_UNIT}|[人户只台间处])",
    ),
    ("results", ("相关", "符合"), rf"(?:共有?(?:相关|符合)|符合条件的){_WHAT}{_TOTAL} ?{_UNIT}"),
    ("results", ("结果", "记录", "符合"), rf"{_TOTAL} ?{_UNIT}(?:相关|搜索)?(?:结果|记录|\w{{0,3}}符合)"),
    (
        "results",
        ("记录", "数", "數"),
        rf"(?:总记录数?|记录总?数|[总總][条條笔筆][数數]|(?:信息|数据|结果|資料)[总總][数數])"
        rf" ?[:：]? ?{_TOTAL}",
    ),
    (
        "results",
        ("result", "match", "ergeb", "treffer", "résul", "risul", "резул"),
        rf"{_TOTAL} {_RESULTS}\b",
    ),
    ("results", ("found",), rf"{_TOTAL}(?: [a-z]+){{1,2}} found\b"),
    ("results", ("found",), rf"(?:^|(?<![a-z] )|we )found:? {_TOTAL} [a-z]"),
    ("results", ("showing",), rf"showing {_N}(?: [a-z]+)? (?:out )?of {_TOTAL}"),
    ("total", ("共", "计", "全"), rf"(?:共有?|[总總共合][计計]|全部?) ?[:：]? ?{_TOTAL} ?{_UNIT}"),
    ("total", ("total",), rf"total(?: {_THINGS}| {_RESULTS}):? {_TOTAL}"),
    (
        "total",
        (" ",),
        rf"{_TOTAL} {_THINGS}\b(?! (?:per|pro|par|por|/|a page|in (?:your |the )?(?:cart|bag|basket)))",
    ),
]
_COMPILED = [(kind, words, re.compile(pattern)) for kind, words, pattern in _PHRASES]
# A number about the whole site, or about something beside the list.
_OF_THE_SITE = re.compile(
    r"(?:[本全网]站|平台|累计|收录|购物车|今日|已选|每页|cart|basket|today|our|show)\D{0,9}$"
)
_OF_OTHERS = re.compile(rf" ?\w?(?:{_OTHERS}|页|/ ?页)")
_PAGER_WORDS = re.compile(r"[上下首末尾]一?[页頁]|[第共] ?\d+ ?[页頁/]|\b(?:next|previous|page)\b")
_LONE_NUMBER = re.compile(_TOTAL)
_DIGITS = re.compile(r"\d+")
_BEFORE, _AFTER = 32, 40  # the longest that a phrase reaches from its numbers


class Phrase(NamedTuple):
    kind: Kind
    total: int
    rough: bool
    start: int  # where it stands in the text
    end: int
    first: int | None = None  # the number of this page, or of its first record
    last: int | None = None  # of its last record
    in_pager: bool = False


def phrases(text: str) -> Iterator[Phrase]:
    """Each statement of a count in the text, whichever list it may be about."""
    text = text.lower()
    for offset, part in _parts_with_numbers(text):
        for kind, words, pattern in _COMPILED:
            if any(map(part.__contains__, words)):
                yield from filter(None, (_read(kind, each, offset) for each in pattern.finditer(part)))


def lone_number(text: str) -> Phrase | None:
    """The last number in a text that is known to hold the count."""
    found = list(_LONE_NUMBER.finditer(text.lower()))
    return _read("results", found[-1], 0) if found else None


def _parts_with_numbers(text: str) -> Iterator[tuple[int, str]]:
    start = end = 0
    for number in _DIGITS.finditer(text):
        if number.start() - _BEFORE > end:
            if end:
                yield start, text[start:end]
            start = number.start() - _BEFORE
        end = number.end() + _AFTER
    if end:
        yield start, text[start:end]


def _read(kind: Kind, found: re.Match[str], offset: int) -> Phrase | None:
    text, groups = found.string, found.groupdict()
    in_pager = bool(_PAGER_WORDS.search(text, max(0, found.start() - 20), found.end() + 20))
    if kind in ("total", "results") and (
        _OF_THE_SITE.search(text, max(0, found.start() - 14), found.start())
        or (_OF_OTHERS.match(text, found.end()) and not in_pager)
    ):
        return None
    first, last = groups.get("start") or groups.get("at"), groups.get("end")
    scaled = groups["total"][-1] in "万萬"
    return Phrase(
        kind,
        round(float(groups["total"][:-1]) * 10_000) if scaled else _number(groups["total"]),
        bool(scaled or groups.get("about") or groups.get("over")),
        offset + found.start(),
        offset + found.end(),
        _number(first) if first else None,
        _number(last) if last else None,
        in_pager,
    )


def _number(text: str) -> int:
    return int("".join(_DIGITS.findall(text)))

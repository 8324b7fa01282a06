"""Province, city and district at the start of a Chinese address."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import polars as pl
from stdnum import numdb

from windrow.tables.values.text import simplified
from windrow.tables.values.work import Work

_PEOPLES = (
    "蒙古|回|藏|维吾尔|苗|彝|壮|布依|朝鲜|满|侗|瑶|白|土家|哈尼|哈萨克|傣|黎|傈僳|佤|畲|拉祜|水|纳西|景颇|柯尔克孜"
    "|土|达斡尔|仫佬|羌|撒拉|毛南|仡佬|锡伯|普米|塔吉克|怒|保安|裕固|独龙|各"
)
_SUFFIX = re.compile(
    rf"(.{{2,}}?)(?:(?:(?:{_PEOPLES})族?.*)?自治[区州县旗]|特别行政区|地区|林区|新区|[省市区县盟])"
)
_ENTRY = re.compile(r"(?:\[\d*-(\d*)\])?(.+)")
_PLACEHOLDER = re.compile(r".*直辖.*|市辖区|市区|林区|.")
_GAPS = r"(?:[\s,，、/\\>·|-]|市辖区|[省区]?直辖县级行政(?:区划|单位))*"
_GAP = re.compile(_GAPS)
# A bare name is also what streets and buildings are called after: 南京东路, 朝阳门内大街, 中山公园.
# What follows it then has no name of its own: only a kind of landmark or road, a direction, a number, a size.
_NAMESAKE = re.compile(
    r"(?:[门桥里园站]|高架|高速|快速)?(?:[内外东西南北中]{0,2}|[前后上下])[一二三四五六七八九十]?"
    r"(?:[大小斜横公辅支]?[路街巷]|大道|胡同)|高架|高速|[大立]交?桥"
    r"|大学|大厦|广场|公园|花园|小区|银行|医院|中学|[镇乡村省市县]|区(?!政府)"
)
_TOWN = re.compile(r"[^\W\d]{2,6}?(?:[镇乡]|街道)")
# One character is no name: 武侯祠大街 is not 祠大街 in 武侯.
_HAS_OWN_STREET = re.compile(r"$|\W|(?!\w[内外]?[大小斜横][路街道])[^\W\d]{2,8}[路街道镇乡]")
# Districts that stdnum's table lacks, by the code of their city.
_MISSING = {"3301-1": "临平区", "3301-2": "钱塘区", "2327-1": "加格达奇区"}
_MUNICIPALITIES = ("11", "12", "31", "50")
_HEAD = 48  # characters, enough for the three levels


class _Division(NamedTuple):
    code: str  # 2, 4 or 6 digits
    name: str
    current: bool


class _Reading(NamedTuple):
    end: int
    divisions: tuple[_Division, ...]


@cache
def _divisions() -> tuple[dict[str, list[_Division]], dict[str, str]]:
    """Divisions by each way to write them, and the latest name for each code."""
    spellings: dict[str, list[_Division]] = defaultdict(list)
    names = {}
    for _, province, _, _, children in numdb.get("cn/loc").prefixes:
        for _, rest, _, properties, _ in children:
            code = province + (rest[:2] if rest[2:] == "00" else rest) * (rest != "0000")
            for entry in properties["county"].split(","):
                found = _ENTRY.fullmatch(entry)
                if found and not _PLACEHOLDER.fullmatch(found[2]):
                    names[code] = found[2]
                    for spelling in _spellings(found[2], len(code)):
                        spellings[spelling].append(_Division(code, found[2], not found[1]))
    for code, name in _MISSING.items():
        for spelling in _spellings(name, len(code)):
            spellings[spelling].append(_Division(code, name, True))
    return dict(spellings), names


@cache
def _beginnings() -> frozenset[str]:
    """Texts that a longer spelling starts with."""
    return frozenset(spelling[:end] for spelling in _divisions()[0] for end in range(1, len(spelling)))


def _spellings(name: str, digits: int) -> set[str]:
    found = _SUFFIX.fullmatch(name)
    if found is None:
        return {name}
    short = found[1]
    spellings = {name, short}
    if "自治" in name:
        spellings |= {short + name[-1], short + name[-3:]}
    if digits == 2 and name.endswith("区"):
        spellings |= {f"{short}省", short[:2]}
    return spellings


def _readings(text: str, start: int, above: tuple[_Division, ...]) -> Iterator[_Reading]:
    start = _past_gap(text, start)
    parent = above[-1].code if above else ""
    for end in range(start + 2, len(text) + 1):
        if text[start : end - 1] not in _beginnings():
            break
        for division in _divisions()[0].get(text[start:end], ()):
            # Addresses often name a municipality twice, as province and as city.
            again = division.code == parent and len(above) == 1 and parent in _MUNICIPALITIES
            if not (again or (division.code.startswith(parent) and division.code != parent)):
                continue
            bare = division.name.startswith(text[start:end]) and end - start < len(division.name)
            doubtful = _NAMESAKE.match(text, end) or (
                len(division.code) == 6 and not (above and _HAS_OWN_STREET.match(text, end))
            )
            if not (bare and doubtful):
                yield _Reading(end, (*above, division))
            if len(division.code) < 6:  # a level below settles the doubt, as in 江苏镇江
                yield from _readings(text, end, (*above, division))


def _past_gap(text: str, start: int) -> int:
    gap = _GAP.match(text, start)
    return gap.end() if gap else start


def _levels(divisions: tuple[_Division, ...]) -> tuple[str | None, str | None, str | None]:
    code = divisions[-1].code
    names = _divisions()[1]
    written = {len(division.code): division.name for division in divisions}
    district = written.get(6)
    if code[:2] in _MUNICIPALITIES:
        return names[code[:2]], names[code[:2]], district
    # A county that answers to the province itself stands for its city too.
    city = written.get(4) or (district and names.get(code[:4], district))
    return names[code[:2]], city, district


def _merit(reading: _Reading) -> tuple[int, int, int]:
    outdated = sum(not division.current for division in reading.divisions)
    return reading.end, -outdated, -sum(len(division.code) for division in reading.divisions)


def _best(readings: Iterable[_Reading]) -> list[_Reading]:
    """Several, where places share a name."""
    ranked = sorted(readings, key=_merit, reverse=True)
    return [each for each in ranked if _merit(each) == _merit(ranked[0])]


def _past_town(text: str, upper: _Reading) -> tuple[str, list[_Reading]]:
    """A town that was written too early, and the readings that go on after it to a level's full name."""
    town = _TOWN.match(text, _past_gap(text, upper.end)) if len(upper.divisions[-1].code) < 6 else None
    below = _readings(text, town.end(), upper.divisions) if town else ()
    named = _best(each for each in below if text.endswith(each.divisions[-1].name, 0, each.end))
    return town[0] if town and named else "", named


def split(text: str) -> tuple[str | None, str | None, str | None, str | None]:
    """Province, city, district and the rest. A level that is neither written nor certain is None."""
    text = text.strip()
    country = re.match(r"(?:[0-9]{6}[\s,，]*)?(?:中[华華]人民共和[国國]|中[国國])?", text)
    start = country.end() if country else 0
    best = _best(_readings(text, start, ()))
    if not (best and len(best[0].divisions[-1].code) == 6):
        # Character for character, so that the rest is cut from what was written.
        simple = "".join(map(simplified, text[:_HEAD])) + text[_HEAD:]
        best = best if simple == text else _best([*best, *_readings(simple, start, ())])
    if not best:
        return None, None, None, text or None
    town, further = _past_town(text, best[0]) if len(best) == 1 else ("", [])
    best = further or best
    choices = [_levels(reading.divisions) for reading in best]
    province, city, district = (
        level[0] if len(set(level)) == 1 else None for level in zip(*choices, strict=True)
    )
    rest = text[_past_gap(text, best[0].end) :]
    rest = rest if town in rest else town + rest
    return province, city, district, f"{rest} {text[:6]}".strip() if text[:6].isdigit() else rest or None


def _settled(head: str) -> tuple[str | None, ...] | None:
    """The three levels, if they are the same whatever follows `head`."""
    last = [reading.divisions[-1] for reading in _readings(head, 0, ()) if reading.end == len(head)]
    may_go_on = any(head[start:] in _beginnings() for start in range(len(head) - 1))
    return None if may_go_on or {len(division.code) for division in last} != {6} else split(head)[:3]


def split_column(text: pl.Expr, work: Work) -> list[pl.Expr]:
    """Like `split`. Addresses differ, but few of their beginnings do, so each of those is read once."""
    text = work.hold(text)
    head = work.hold(text.str.extract(r"^\S{2,16}?[市州盟][^\s区县市旗]{1,12}[区县市旗]", 0))
    known = work.each(head, _settled, pl.List(pl.String))
    rest = text.str.strip_prefix(head).str.replace(f"^{_GAPS}", "").str.strip_chars_end().replace("", None)
    others = work.each(pl.when(known.is_null()).then(text), split, pl.List(pl.String))
    quick = [*(known.list.get(level) for level in range(3)), rest]
    return [
        pl.when(known.is_null()).then(others.list.get(at)).otherwise(part) for at, part in enumerate(quick)
    ]

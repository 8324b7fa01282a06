"""Finding a field's value after its label, as in "中标金额：128万元" or "中标人为青禾公司"."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from windrow.tables.prose.cells import is_label
from windrow.tables.prose.synonyms import KNOWN
from windrow.tables.prose.values import Found, Kind, Value, folded, unit_in, values_in
from windrow.tables.values import numbers
from windrow.tables.values.work import BadValue

_LONGEST_VALUE = 200
_UNIT_REACH = 1500  # how far above a sum a line such as "单位：万元" may stand
_ASIDE = r"(?:\([^()\n]{1,14}\))"
# Between a label's characters there may be padding, or an alternative as in 中标(成交)金额 and 中标/成交金额.
_GAP = rf" *+(?:(?:{_ASIDE}|/\w\w) *+)?"
_AFTER_LABEL = rf"(?P<of>{_GAP}(?:名 *称|全称|信息))?(?P<aside>(?: *+{_ASIDE}|/[万亿]?元){{0,2}})[\]】]? *+"
_SHARED_HEADING = r"(?:(?:[、和及][^\W\d]{2,6}?){1,2}(?= *[:\n]))?"  # as in 截止时间、开标时间和地点
_LINK = r"(?P<link>(?:为|是)? *:|(?<=[\]】])| *(?=\n)|(?P<verb>为|是|is |was |of ))?"
_NEGATED = re.compile(r"(?:原|未|非|拟|第[二三四五2-5]|候选|备选|保证金|[答质]疑|澄清|获取)\w{0,4}$")
_FILLER = re.compile(
    rf"(?:[ :(),]|约为?|共计?|合计|总计|"
    rf"[不]?含税价?|[大小]写|(?:投标|最终)?(?:总?报价|总价)|北京时间|即|由|{numbers.CURRENCY_BEFORE})*"
)
_NUMBERING = re.compile(r"\(?(?:[一二三四五六七八九十]{1,3}|\d{1,2})(?:[、)]|\.(?!\d))")
_NAME_LINE = re.compile(r"(?:单位)?名 *称 *: *")
_NEXT_LABEL = re.compile(r"[ ,]+(?:[^\W\d_][ ]?){1,10}(?:\([^()]{1,10}\))?:|\((?:[^\W\d_]){2,12}:")
_NOTHING = re.compile(
    r"[-—/\\*_. ]*|暂?无|空|略|待定|不详|"
    r"(?:详?见|同上|以|按).{0,12}(?:附件|文件|正文|下表|为准).*|n/?a|none|tbd",
    re.I,
)
_ORGANISATION = r"[\w()·&]{2,40}?(?:公司|集团|[厂院所局店社行处部站校]|中心|大学|联合体)"
_NAMED_BEFORE = re.compile(rf"确[定认](?P<name>{_ORGANISATION})为(?:[本该]\w{{1,4}}?的?)?$")
_SPAN = re.compile(r" ?(?:起?[至到]|[~—]+|to |--?) ?\d+ ?[年月日/.-]")  # of days, of which neither is the one
_LISTED = re.compile(rf" ?{_ASIDE}? ?[、,;/和及] ?(?:{numbers.CURRENCY_BEFORE})?")
_RESTATED = re.compile(rf"[整正]?(?:[ :(),;]|[大小]写|{numbers.CURRENCY_BEFORE})+")  # as 小写
_CHANGED = re.compile(rf" ?{_ASIDE}?[ ,;。]*现?(?:延[期长]|顺延|推迟|提前|变更|更正|调整|修?改)[至到为][ :]*")
_LOT_NUMBER = r"[一二三四五六七八九十]{1,3}|\d{1,3}|[A-Z]"
_LOT = re.compile(
    rf"(?:包[号件组]?|标段号?|标项|序号)[ :]?({_LOT_NUMBER})(?![\d.]|[个年批])|第?({_LOT_NUMBER})(?:标段|包)"
)
_PER_UNIT = re.compile(r"\)? ?/ ?[^\W\d]")


class Cited(NamedTuple):
    value: Value
    quote: str  # as it stands in the text
    lot: str = ""  # the number of the lot that was named last before it


class Source:
    """A text, and the form of it that is searched, in which each character has the same place."""

    def __init__(self, text: str) -> None:
        lines = "\n".join(filter(None, map(str.strip, text.splitlines())))
        self.text = re.sub(r"(?<=\d)\n(?=[(（]?[万亿萬億]元)", "", lines)  # a unit that was wrapped
        self.folded = folded(self.text)

    @cached_property
    def _lots(self) -> list[re.Match[str]]:
        return list(_LOT.finditer(self.folded))

    def lot_at(self, place: int) -> str:
        if not (count := bisect(self._lots, place, key=re.Match.start)):
            return ""
        lot = self._lots[count - 1]
        with suppress(BadValue):
            return str(numbers.read(lot[1] or lot[2]))
        return lot[1] or lot[2]

    def quote(self, start: int, end: int) -> str:
        return self.text[start:end].strip()

    def values_between(self, start: int, end: int, kind: Kind, lead: str = "") -> list[Found]:
        """With their places in the whole text. `lead` is read as if it stood before them."""
        # The amount reader tells a Chinese comma from one that groups digits.
        piece = "".join(
            "，" if written == "，" else folded
            for written, folded in zip(self.text[start:end], self.folded[start:end], strict=True)
        )
        shift = start - len(lead) + len(piece) - len(piece.lstrip())
        found = values_in(lead + piece.strip(), kind, self.folded[max(0, start - _UNIT_REACH) : start])
        return [
            Found(value, left + shift, right + shift) for value, left, right in found if left >= len(lead)
        ]


class LabelReader:
    def __init__(self, labels: Sequence[str], kind: Kind) -> None:
        """Of the `labels`, the earlier ones count first."""
        self.kind = kind
        self._labels = [folded(label).casefold() for label in labels]
        order = sorted(range(len(labels)), key=lambda index: -len(labels[index]))
        either = "|".join(f"{_pattern(self._labels[index])}(?P<l{index}>)" for index in order)
        shared = _SHARED_HEADING if kind in ("date", "datetime") else ""
        self._pattern = re.compile(f"(?:{either}){shared}{_AFTER_LABEL}{_LINK}", re.IGNORECASE)

    def read(self, source: Source) -> list[Cited]:
        """The values that the best of the labels has, in the order of the text. Each lot has its own best."""
        ranked = list(self._candidates(source))
        best = min((rank for rank, _ in ranked), default=None)
        chosen = [cited for rank, cited in ranked if rank == best]
        if best is None or "总" in self._labels[best[1]] or self.kind not in ("text", "amount"):
            return chosen
        if not all(each.lot for each in chosen):
            return chosen
        of_lot: dict[str, tuple[bool, int]] = {}
        for rank, cited in ranked:
            # A label inside a sentence does not vie with one that stands alone.
            if cited.lot and rank[0] == best[0]:
                of_lot[cited.lot] = min(rank, of_lot.get(cited.lot, rank))
        return [cited for rank, cited in ranked if rank == of_lot.get(cited.lot)]

    def _candidates(self, source: Source) -> Iterator[tuple[tuple[bool, int], Cited]]:
        text = source.folded
        for label in self._pattern.finditer(text):
            before = text[max(0, label.start() - 8) : label.start()]
            if _NEGATED.search(before):
                continue
            lot = source.lot_at(label.start())
            if self.kind == "text" and (
                named := _NAMED_BEFORE.search(text, max(0, label.start() - 60), label.start())
            ):
                name, quote = source.quote(*named.span("name")), source.quote(named.start(), label.end())
                yield (True, self._rank(label)), Cited(name, quote, lot)
                continue
            # In 代理机构联系电话 or 本项目的中标人, the words before may make it another thing.
            within_words = before[-1:].isalpha()
            start = _start_of_value(text, label, stands_alone=not within_words)
            for cited in self._values(source, label, start) if start is not None else ():
                yield (within_words or not label["link"], self._rank(label)), cited._replace(lot=lot)

    def _rank(self, label: re.Match[str]) -> int:
        return next(index for index in range(len(self._labels)) if label[f"l{index}"] is not None)

    def _values(self, source: Source, label: re.Match[str], start: int) -> Iterator[Cited]:
        """The one after the label, and any that are listed with it."""
        text = source.folded
        rest = text[start : start + _LONGEST_VALUE].partition("\n")[0]
        if self.kind == "text":
            end = start + _text_length(rest, label)
            if not _NOTHING.fullmatch(value := source.quote(start, end)):
                yield Cited(value, source.quote(label.start(), end))
            return
        if self.kind == "amount" and re.search("[%率]", label["aside"]):
            return
        unit = unit_in(label["aside"]) if self.kind == "amount" else None
        lead = f"({unit}元):" if unit else f"{label['aside'].strip()}:" if label["aside"] else ""
        # The usual labels name whole sums. One of the user's own may name a price by the ton.
        is_whole = self.kind == "amount" and self._labels[self._rank(label)] in KNOWN
        if is_whole and "元/" in label["aside"]:
            return
        reached, between, was_spelled = start, _FILLER, False
        for found, left, right in source.values_between(start, start + len(rest), self.kind, lead):
            gap, is_spelled = text[reached:left].rstrip("-"), not text[left].isdigit()
            if between is _LISTED and is_spelled != was_spelled and _RESTATED.fullmatch(gap):
                between = _RESTATED
            if not between.fullmatch(gap) or _SPAN.match(text, right):
                return
            if (is_whole and _PER_UNIT.match(text, right)) or (
                between is _LISTED and text[right : right + 1].isalpha()
            ):
                return
            reached, was_spelled = right, is_spelled
            between = _CHANGED if _CHANGED.match(text, right) else _LISTED
            if between is _LISTED:
                yield Cited(found, source.quote(label.start(), right))


def _pattern(label: str) -> str:
    if label.isascii():
        return rf"\b{re.escape(label)}\b"
    return _GAP.join(map(re.escape, label.replace(" ", "")))


def _start_of_value(text: str, label: re.Match[str], *, stands_alone: bool) -> int | None:
    """Right after the label, or on the next line if that does not begin something else."""
    start = label.end() + len(re.split("[^ \t]", text[label.end() : label.end() + 40], maxsplit=1)[0])
    if text[start : start + 1] != "\n":
        return start
    line = text[start + 1 : start + 1 + _LONGEST_VALUE].partition("\n")[0]
    if name := _NAME_LINE.match(line):
        return start + 1 + name.end()
    is_other = _NUMBERING.match(line) or re.search(r"[^\d\s] *:", line)
    # Labels on line after line are a table's headings, whose cells cannot be told apart any more.
    above = text[max(0, label.start() - 40) : label.start()].split("\n")[-2:-1]
    is_heading = ":" not in label[0] and any(map(is_label, above))
    return start + 1 if stands_alone and not (is_other or is_heading or is_label(line)) else None


def _text_length(rest: str, label: re.Match[str]) -> int:
    """A value ends with its sentence, or where the next label begins."""
    if (lot := _LOT.match(rest)) and rest[lot.end() :].lstrip().startswith(":"):
        return 0  # a list of lots
    if label["link"] is None:  # only a space parts them
        named = re.match(rf"(?=\S{{5}}){_ORGANISATION}(?=$|[ ,;。])", rest)
        return named.end() if named and label[0].endswith(" ") else 0
    if label["verb"] and not label[0].isascii():
        # In a sentence, only what looks like a name or a code is taken: not so in 中标人为小微企业的.
        named = re.match(rf"{_ORGANISATION}(?=$|[ ,;。(])", rest) or re.match(
            r"[A-Za-z0-9][\w()\[\]/-]*", rest, re.ASCII
        )
        return named.end() if named else 0
    # A comma is part of a title, unless the line goes on as a sentence does.
    is_title = not re.search(r"[。;:]|,$|,.*\d ?万?元", rest) and not re.match(f"{_ORGANISATION},", rest)
    ends = (
        re.search(r"[。;\t]| {3}", rest),
        _NEXT_LABEL.search(rest),
        None if is_title else re.search(",(?! )", rest),
    )
    value = rest[: min([len(rest), *(found.start() for found in ends if found)])]
    # A text that has lost its line breaks has the next label right after the value.
    if joined := re.search(r"(?<=[^\W\da-zA-Z_]|[)】]) *:", value):
        before = value[: joined.start()]
        end = _known_label_at_end().search(before) or re.search(
            rf"(?<=公司|集团)|{_NUMBERING.pattern}", before
        )
        return end.start() if end else 0
    return len(value)


@cache
def _known_label_at_end() -> re.Pattern[str]:
    either = "|".join(map(_pattern, sorted(KNOWN)))
    return re.compile(
        rf"(?:[一二三四五六七八九十]+、)?(?:{either}|供应商地址|地址|联系人)(?:名称|地址)?{_ASIDE}?$"
    )

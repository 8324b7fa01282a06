"""Finding a field's value after its label, as in "中标金额：128万元" or "中标人为青禾公司"."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from windrow.tables.prose.cells import is_label
from windrow.tables.prose.synonyms import KNOWN
from windrow.tables.prose.values import Found, Kind, Value, values_in
from windrow.tables.values import numbers

_LONGEST_VALUE = 200
_UNIT_REACH = 1500  # how far above a sum a line such as "单位：万元" may stand
_ASIDE = r"(?:\([^()\n]{1,14}\))"
# Between a label's characters there may be padding, or an alternative as in 中标(成交)金额 and 中标/成交金额.
_GAP = rf" *+(?:(?:{_ASIDE}|/\w\w) *+)?"
_AFTER_LABEL = rf"(?P<of>{_GAP}(?:名 *称|全称|信息))?(?P<aside>(?: *+{_ASIDE}){{0,2}})[\]】]? *+"
_LINK = r"(?P<link>(?:为|是)? *:|(?<=[\]】])| *(?=\n)|(?P<verb>为|是|is |was |of ))?"
_NEGATED = re.compile(r"(?:原|未|非|拟|第[二三四五2-5]|候选|备选)\w{0,4}$")
_FILLER = re.compile(
    rf"(?:[ :(),]|约为?|共计?|合计|总计|"
    rf"[不]?含税价?|[大小]写|(?:投标|最终)?(?:总?报价|总价)|北京时间|即|{numbers.CURRENCY_BEFORE})*"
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
_PER_UNIT = re.compile(r"\)? ?/ ?[^\W\d]")


class Cited(NamedTuple):
    value: Value
    quote: str  # as it stands in the text


class Source:
    """A text, and the form of it that is searched, in which each character has the same place."""

    def __init__(self, text: str) -> None:
        self.text = "\n".join(filter(None, map(str.strip, text.splitlines())))
        self.folded = numbers.folded(self.text)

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
        self._labels = [numbers.folded(label).casefold() for label in labels]
        order = sorted(range(len(labels)), key=lambda index: -len(labels[index]))
        either = "|".join(f"{_pattern(self._labels[index])}(?P<l{index}>)" for index in order)
        self._pattern = re.compile(f"(?:{either}){_AFTER_LABEL}{_LINK}", re.IGNORECASE)

    def read(self, source: Source) -> list[Cited]:
        """The values that the best of the labels has, in the order of the text."""
        ranked = list(self._candidates(source))
        best = min((rank for rank, _ in ranked), default=None)
        return [cited for rank, cited in ranked if rank == best]

    def _candidates(self, source: Source) -> Iterator[tuple[tuple[bool, int], Cited]]:
        text = source.folded
        for label in self._pattern.finditer(text):
            before = text[max(0, label.start() - 8) : label.start()]
            if _NEGATED.search(before):
                continue
            if self.kind == "text" and (
                named := _NAMED_BEFORE.search(text, max(0, label.start() - 60), label.start())
            ):
                name, quote = source.quote(*named.span("name")), source.quote(named.start(), label.end())
                yield (True, self._rank(label)), Cited(name, quote)
                continue
            # In 代理机构联系电话 or 本项目的中标人, the words before may make it another thing.
            within_words = before[-1:].isalpha()
            start = _start_of_value(text, label, stands_alone=not within_words)
            for cited in self._values(source, label, start) if start is not None else ():
                yield (within_words or not label["link"], self._rank(label)), cited

    def _rank(self, label: re.Match[str]) -> int:
        return next(index for index in range(len(self._labels)) if label[f"l{index}"] is not None)

    def _values(self, source: Source, label: re.Match[str], start: int) -> Iterator[Cited]:
        """The one after the label, and any that are listed with it."""
        text = source.folded
        rest = text[start : start + _LONGEST_VALUE].partition("\n")[0]
        if self.kind == "text":
            end = start + (_text_length(rest, label) if label["link"] is not None else 0)
            if not _NOTHING.fullmatch(value := source.quote(start, end)):
                yield Cited(value, source.quote(label.start(), end))
            return
        if self.kind == "amount" and re.search("[%率]", label["aside"]):
            return
        lead = f"{label['aside'].strip()}:" if label["aside"] else ""
        # The usual labels name whole sums. One of the user's own may name a price by the ton.
        is_whole = self.kind == "amount" and self._labels[self._rank(label)] in KNOWN
        reached, between = start, _FILLER
        for found, left, right in source.values_between(start, start + len(rest), self.kind, lead):
            if not between.fullmatch(text[reached:left].rstrip("-")) or _SPAN.match(text, right):
                return
            if (is_whole and _PER_UNIT.match(text, right)) or (
                between is _LISTED and text[right : right + 1].isalpha()
            ):
                return
            yield Cited(found, source.quote(label.start(), right))
            reached, between = right, _LISTED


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

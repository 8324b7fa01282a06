"""Labels and their values: after a colon, in the next cell, or under a heading."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from windrow.web.detect.blocks import CELLS, HEADINGS, Block, span_of
from windrow.web.detect.record.asides import is_heading
from windrow.web.detect.record.content import Content, Span
from windrow.web.detect.record.keys import PARTY, PARTY_ENDING, Keys, label_name
from windrow.web.parse.html import BLOCK_TAGS

_COLON = re.compile(r"：|︰|(?<!\d):(?!//)|:(?![\d/])")
# Chinese labels are padded to one width, as in "电　　话".
_LAST_WORD = re.compile(r"(?:(?<!\S)[\u4e00-\u9fff]\s+)*[^\s|｜,，;；。]+\s*$")
_LAST_PHRASE = re.compile(r"(?:\s{2}|[|｜·•\u3000] ?)([^\s|｜·•]+(?: [^\s|｜·•]+)* ?)$")
# What a site says around any subject.
_NOT_A_FIELD = re.compile(
    r".{0,4}(?:当前|现在|您|你)(?:所在)?的?位置|[上下]一?[篇条页个]|友情链接|分享[到至]?|字[体号](?:大小)?"
    r"|热门搜索|.*如下|各.*|(?:尊敬|亲爱)的.*"
    r"|(?:share|previous|next)(?: \w+)?|you are here|https?",
    re.IGNORECASE,
)
_BUTTONS = re.compile(r"(?:[【\[]\s*(?:打印|关闭|收藏|分享|纠错|字[体号]|大)[^】\]]{0,8}[】\]]\s*)+$")
_PARTY_HEADING = re.compile(rf"[^\n\t:：]{{0,12}}(?:{PARTY.pattern}){PARTY_ENDING.pattern}", re.MULTILINE)
_FLOWING = frozenset({"p", "ul", "ol", "table", "dl", "blockquote", "pre", "figure", "img", "span", "dd"})


# The ranks of what heads a section, below those of <h1> to <h6>.
_TITLE, _BOLD, _LABELLED, _NO_HEADING = range(7, 11)


class Pair(NamedTuple):
    name: str
    label: Span
    value: Span
    is_section: bool = False  # its label is a heading, or stands above several lines
    is_typed: bool = False  # that heading is only a line of a text, such as an editor types


def find_pairs(content: Content) -> list[Pair]:
    """In the order of the page. A label with nothing after it has an empty value."""
    finder = _Finder(content)
    return sorted(finder.pairs(), key=lambda pair: pair.label)


class _Finder:
    def __init__(self, content: Content) -> None:
        self.content, self.text, self.spans = content, content.text, content.spans
        self.labels: dict[Span, str] = {}
        for cell in content.lines(pattern=r"\S[^\n\t]*"):
            self.labels.update(self._before_colons(cell))
        with_colons = {label.start for label in self.labels}
        keys = Keys(content)
        self.captioned = {self.spans[label]: self.spans[value] for label, value in keys.captions()}
        figures = set(self.captioned.values())
        for span in (*(self.spans[block] for block in keys), *self.captioned):
            if (
                span.start not in with_colons
                and span not in figures
                and (name := label_name(content.of(span)))
            ):
                self.labels[span] = name
        self.starts = sorted(label.start for label in self.labels)

    def pairs(self) -> Iterator[Pair]:
        for label, name in self.labels.items():
            if not _NOT_A_FIELD.fullmatch(name):
                value, is_section = self._value_of(label)
                yield Pair(name, label, value, is_section, is_section and self._is_typed(label))
        taken = {*self.starts, *(value.start for value in self.captioned.values())}
        for block, span in self.spans.items():
            if span.start < span.end and span.start not in taken and self._is_heading(block):
                taken.add(span.start)
                text = self.content.of(span).rstrip(" ·•>»+")
                if (title := label_name(text)) and not re.search(r"\d|^.{1,3}、", text) and not block.links:
                    yield Pair(title, span, self._section(block), True, self._is_typed(span))

    def _is_typed(self, heading: Span) -> bool:
        block = self.content.outermost(self.content.holder(heading))
        is_plain = (
            block.tag == "p" or self.spans[block] != heading or not (block.classes or block.tag in CELLS)
        )
        return is_plain and self._rank(block) > _TITLE

    def _before_colons(self, line: Span) -> Iterator[tuple[Span, str]]:
        after = line.start
        for colon in _COLON.finditer(self.text, *line):
            for start in self._label_starts(after, colon.start(), is_first=after == line.start):
                label = self.content.trimmed(start, colon.end())
                name = label_name(self.text[start : colon.start()])
                if name and not self._is_in_title(label):
                    yield label, name
                    after = colon.end()
                    break

    def _label_starts(self, after: int, colon: int, *, is_first: bool) -> Iterator[int]:
        """Where a label may start, the likeliest first."""
        if colon <= after:
            return
        before = self.text[after:colon]
        own = None
        for block in self.content.block_at(after + len(before.rstrip()) - 1).lineage():
            if block not in self.spans or self.spans[block].start <= after:
                break
            own = self.spans[block]
        if own and len(self.text[own.start : colon].strip()) > 1:
            # Pasted text has an element for each piece of a word.
            is_piece = is_first and own.end <= colon + 1 and not self.text[own.start - 1].isspace()
            yield from (after, own.start) if is_piece else (own.start,)
        if is_first:
            yield after
        if before.rstrip()[-1:].isascii():
            if phrase := _LAST_PHRASE.search(before[-80:]):
                yield colon - len(phrase[1])
            if self.text[colon] != "：":
                return
        word = _LAST_WORD.search(before[-80:])
        if word and len(word[0]) < len(before) and (not is_first or before[: -len(word[0])][-1].isspace()):
            yield colon - len(word[0])

    def _is_in_title(self, label: Span) -> bool:
        """Headlines have colons too."""
        title = self.content.block_at(label.start).element.closest("a[href], h1, h2")
        text = "".join(title.text.split()) if title else ""
        return text.startswith("".join(self.text[slice(*label)].split())) and text[-1] not in ":："

    def _value_of(self, label: Span) -> tuple[Span, bool]:
        content = self.content
        if label in self.captioned:
            return self.captioned[label], False
        holder = content.outermost(content.holder(label))
        is_whole = self.spans[holder] == label
        if is_whole and holder.tag in CELLS:
            beside = next(content.following(holder), None)
            if beside is None or self.spans[beside] in self.labels:
                return Span(label.end, label.end), False
            return self._with_cells_below(holder, self.spans[beside]), False
        line_end = next(content.lines(Span(label.start, len(self.text)), r"[^\n\t]+")).end
        if line_end <= label.end:
            value = self._section(holder) if is_whole else self._lines_after(label, holder)
            if holder.tag != "dt" and _PARTY_HEADING.match(self.text, *value):  # the label was left blank
                return Span(label.end, label.end), False
            return value, holder.tag in HEADINGS or ("\n" in content.of(value) and holder.tag != "dt")
        box = content.holder(Span(label.start, content.trimmed(label.end, line_end).start + 1))
        end, following = self.spans[box].end, self._next_label(label)
        is_alone = self.spans[box].start == label.start and following >= end and box.size < 2000
        if not is_alone or any(each.tag in BLOCK_TAGS for each in box.children):
            end = min(end, line_end, following)
        text = _BUTTONS.sub("", self.text[label.end : end].rstrip()).rstrip("|｜/;；,，【[·")
        is_code = re.fullmatch(r"\s*[\w-]*\d[.。]|[^，,。]{1,30}。", text)
        return content.trimmed(label.end, label.end + len(text) - bool(is_code)), False

    def _with_cells_below(self, label: Block, value: Span) -> Span:
        """A label that spans rows has a value in each."""
        if label.parent is None or next(islice(self.content.following(label), 1, None), None):
            return value
        for row in islice(self.content.following(label.parent), span_of(label, "rowspan") - 1):
            if len(row.children) != 1:
                break
            value = self.content.trimmed(value.start, self.spans[row].end)
        return value

    def _starts_label(self, span: Span) -> bool:
        return self._next_label(Span(span.start, span.start)) == span.start

    def _next_label(self, label: Span) -> int:
        index = bisect_right(self.starts, label.end - 1)
        return self.starts[index] if index < len(self.starts) else len(self.text)

    def _lines_after(self, label: Span, holder: Block) -> Span:
        return self.content.trimmed(label.end, min(self.spans[holder].end, self._next_label(label)))

    def _is_heading(self, block: Block) -> bool:
        is_bold, is_marked = block.tag in ("b", "strong") and block.size <= 24, is_heading(block)
        if not (is_bold or is_marked):
            return False
        outer = self.content.outermost(block).tag
        return (is_bold and outer in ("p", "div")) or (is_marked and (outer in BLOCK_TAGS or outer in CELLS))

    def _rank(self, block: Block) -> int:
        """Of the heading that a block starts with. An <h2> has 2."""
        span = self.spans[block]
        if span.start == span.end:
            return _NO_HEADING
        inner = [each for each in self.content.block_at(span.start).lineage() if each in self.spans]
        inner = [each for each in inner if span.holds(self.spans[each])]
        if levels := [int(each.tag[1]) for each in inner if each.tag in HEADINGS]:
            return min(levels)
        if headings := [each for each in inner if self._is_heading(each)]:
            return _TITLE if any(map(is_heading, headings)) else _BOLD
        return _LABELLED if self._starts_label(span) and not self.text[span.start].isdigit() else _NO_HEADING

    def _section(self, heading: Block) -> Span:
        """All that follows a heading, up to the next of its rank."""
        content, rank = self.content, min(self._rank(heading), _LABELLED)
        block = content.outermost(heading)
        # A heading may share its bar with a link, or have a table's row to itself.
        while block is not content.root and block.parent and self._ends_bar(block):
            block = block.parent
        start = self.spans[block].end
        if block is content.root or block.parent is None:
            return Span(start, start)
        end = self.spans[block.parent].end
        parts = (each for each in content.following(block) if self.spans[each].start < self.spans[each].end)
        before = None
        for part in parts:
            goes_on = before is None or _continues(before, part) or self._rank(part) < _TITLE
            if not goes_on or self._rank(part) <= rank:
                end = self.spans[part].start
                break
            before = part
        lines = list(content.lines(Span(start, end)))
        while len(lines) > 1 and content.linked(lines[-1]) > 0.8:
            del lines[-1]
        return Span(lines[0].start, lines[-1].end) if lines else Span(start, start)

    def _ends_bar(self, block: Block) -> bool:
        assert block.parent
        own, bar = self.spans[block], self.spans[block.parent]
        rest = self.content.trimmed(own.end, bar.end)
        is_empty = rest.start == rest.end or (rest.end - rest.start < 8 and self.content.linked(rest) > 0.5)
        return bar.start == own.start and is_empty and block.parent.tag not in ("li", "p", "dl")


def _continues(before: Block, part: Block) -> bool:
    """Whether two neighbours are of one run of text, rather than a box and whatever comes after it."""
    if before.tag in _FLOWING or before.tag in HEADINGS:
        return part.tag in _FLOWING or not part.classes or before.tag in HEADINGS
    return (before.tag, before.classes) == (part.tag, part.classes) and part.tag != "tr"

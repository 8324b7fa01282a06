"""A record's running text: the part of the page that holds the paragraphs with no label of their own."""

import re
from collections import Counter

from windrow.web.detect.article import EDITED, find_date
from windrow.web.detect.blocks import Block
from windrow.web.detect.record.content import Content, Cover, Span, size_of
from windrow.web.detect.record.labels import Pair

_PARAGRAPH, _CHINESE_PARAGRAPH = 70, 40
_SHORTEST_TEXT = 120
_SENTENCE_END = re.compile(r"[。！？；.!?]")
_BOXES = frozenset({"div", "td", "article", "section", "main", "dd"})


def find_text(content: Content, title: Span, pairs: list[Pair]) -> Span | None:
    paragraphs = [
        line for line in content.lines(Span(title.end, len(content.text))) if _is_prose(content, line)
    ]
    named = Cover(Span(each.label.start, each.value.end) for each in pairs if not each.is_typed)
    loose = [line for line in paragraphs if line.start not in named]
    edited = set(content.root.element.select(EDITED))
    boxes = [block for block in content.spans if block.element in edited] if edited else []
    if boxes and content.of(whole := content.spans[max(boxes, key=lambda block: block.size)]):
        return whole if whole.start >= title.end else _trimmed(content, whole, title, loose, pairs)
    if not loose:
        return None
    span = content.spans[_box(content, loose)]
    # In a box of its own, the paragraphs under its subheadings belong to it too.
    counted = loose if span.holds(title) else filter(span.holds, paragraphs)
    if sum(size_of(content.of(line)) for line in counted) < _SHORTEST_TEXT:
        return None
    return _trimmed(content, span, title, loose, pairs)


def find_short_text(content: Content, title: Span, pairs: list[Pair]) -> Span | None:
    """For a notice of a line or two, or of just a table: what follows the headline and the byline."""
    if title.start == title.end or any(each.is_section and not each.is_typed for each in pairs):
        return None
    around = (content.spans[each] for each in content.holder(title).lineage())
    texts = (_trimmed(content, box, title, [], pairs) for box in around if box.end > title.end)
    return next(filter(None, texts), None)


def _is_prose(content: Content, line: Span) -> bool:
    text = content.of(line)
    if size_of(text) < (_CHINESE_PARAGRAPH if text.endswith("。") else _PARAGRAPH) or "\t" in text:
        return False
    return bool(_SENTENCE_END.search(text)) and content.linked(line) < 0.5


def _box(content: Content, paragraphs: list[Span]) -> Block:
    """The smallest that holds most of them."""
    weights: Counter[Block] = Counter()
    for line in paragraphs:
        weights.update(dict.fromkeys(content.holder(line).lineage(), size_of(content.of(line))))
    holders = (block for block, weight in weights.items() if weight >= 0.7 * weights[content.root])
    box = max(holders, key=lambda block: len(list(block.lineage())))
    return next((each for each in box.lineage() if each.tag in _BOXES), content.root)


def _trimmed(content: Content, box: Span, title: Span, loose: list[Span], pairs: list[Pair]) -> Span | None:
    """Less the headline and the byline, if the box holds them, and the links at its end."""

    def is_byline(line: Span) -> bool:
        is_labelled = any(line.holds(each.label) and not each.is_section for each in pairs)
        return is_labelled or content.linked(line) > 0.5 or bool(find_date(content.of(line)))

    lines = list(content.lines(Span(max(box.start, title.end), box.end)))
    while lines and box.start <= title.start and lines[0] not in loose and is_byline(lines[0]):
        del lines[0]
    while lines and lines[-1] not in loose and content.linked(lines[-1]) > 0.5:
        del lines[-1]
    return Span(lines[0].start, lines[-1].end) if lines else None

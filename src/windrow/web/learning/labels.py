"""The label that a value stands behind or under, and the paths that go by it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from windrow.web.detect.blocks import CELLS, HEADINGS
from windrow.web.detect.locate import tag_of
from windrow.web.detect.ranking import words_in
from windrow.web.detect.record.keys import label_name, names_a_label, unpadded
from windrow.web.learning.cuts import quoted, spelled, words_before
from windrow.web.learning.places import Place, Scope, likeliest, plain
from windrow.web.parse.cells import cells_of, column_of
from windrow.web.parse.html import Element, Node, Text, text_of

_LONGEST = 40
# A Chinese label is padded to its neighbours' width, as in "电　　话：".
_PADDED = r"(?:[^\W\d\x00-\x7f]\s+){1,3}[^\W\d\x00-\x7f]"
_LAST_LABEL = re.compile(
    rf"(?:(?<!\S){_PADDED}|[A-Za-z][A-Za-z ./-]{{0,29}}|[^\W\d][\w/()（）]{{0,15}})\s*[:：](?=\s*$)"
)


@dataclass(frozen=True)
class Label:
    text: str
    path: str  # from anywhere above the label to the value's text
    sure: bool  # it is marked as a label; otherwise it is a neighbour, which may be data
    paired: bool = False  # it and the value are all that their parent holds
    is_above: bool = False

    @property
    def name(self) -> str:
        words = unpadded(self.text).strip(":：【】[]*· ")
        return label_name(words) or words


def labels_of(place: Place, scope: Scope) -> list[Label]:
    """The surest first."""
    inline = [] if place.attribute or place.is_whole else list(_inline(place))
    if place.element.closest("head, script") is not None or any(label.sure for label in inline):
        return inline
    found = [*inline, *_beside(place, scope), *_above(place, scope)]
    return sorted(found, key=lambda label: not label.sure)


def sure_name(place: Place, scope: Scope) -> str:
    return next((label.name for label in labels_of(place, scope) if label.sure), "")


def of_one_label(places: Sequence[Place], scope: Scope, name: str) -> list[Place]:
    """Of two fields with the same value, the one that the column is named after is meant, or the first."""
    labels = {
        place: plain(sure_name(place, scope)) if place.is_seen else "" for place in likeliest(places)[:20]
    }
    found = [label for label in labels.values() if label]
    named = [label for label in found if label == plain(name)] or [
        label for label in found if plain(name) in label
    ]
    meant = next(iter(named or found), "")
    return [place for place, label in labels.items() if label == meant or not (label or named)]


def header_of(cell: Element) -> Element | None:
    """The cell that heads this one's column."""
    row, table = cell.parent, cell.closest("table")
    if cell.tag not in CELLS or not isinstance(row, Element) or table is None:
        return None
    above = [each for each in islice(row.previous_siblings, 400) if isinstance(each, Element)]
    rows = [*above, *reversed(table.select(":scope > thead > tr"))]
    width, column = len(cells_of(row)), column_of(cell)
    for each in rows:
        cells = cells_of(each)
        if len(cells) == width and all(one is None or _is_head(one) for one in cells):
            return cells[column]
    return None


def _is_head(cell: Element) -> bool:
    return cell.tag == "th" or cell.closest("thead") is not None


def _inline(place: Place) -> Iterator[Label]:
    before, tag = spelled(place.around()[0]), tag_of(place.element)
    found = _LAST_LABEL.search(before[-60:])
    words = found[0] if found else words_before(place)
    if not any(map(str.isalpha, words)):
        return
    # At the start of a line, 电话： is not mistaken for 联系电话：.
    test = "starts-with" if before.startswith(words) else "contains"
    condition = f"[{test}(normalize-space(), {quoted(words)})]"
    sure = found is not None and place.element.tag != "script"
    if place.line is not None:
        yield Label(words, f"{tag}/text(){condition}", sure, paired=True)
        return
    yield Label(words, tag + condition, sure, paired=True)
    yield Label(words, f"{tag}{condition}[not(.//{tag}{condition})]", sure, paired=True)


def _beside(place: Place, scope: Scope) -> Iterator[Label]:
    """The nearest text before the value, in its own parent or in one a little further out."""
    whole = place.node if place.attribute else _outermost(place.node, scope)
    yield from _before(whole, place, scope)
    if whole != place.node and place.line is None:  # on another page, what is around it may hold more
        yield from _before(place.node, place, scope)


def _before(value: Element | Text, place: Place, scope: Scope) -> Iterator[Label]:
    down, is_part = "", not place.is_whole or place.attribute is not None
    for _ in range(4):
        parent = value.parent
        if value == scope.record or not isinstance(parent, Element):
            return
        passed: list[Node] = [value]
        for node in value.previous_siblings:
            if _has_words(node):
                if len(node.text.strip()) <= _LONGEST or isinstance(node, Text):
                    yield from _from_sibling(node, passed, down, scope, is_part)
                return
            passed.append(node)
        down = f"/{_child_step(value)}{down}"
        value = parent


def _from_sibling(label: Node, passed: list[Node], down: str, scope: Scope, is_part: bool) -> Iterator[Label]:
    value, parent = passed[0], label.parent
    assert isinstance(parent, Element)
    if isinstance(value, Text):
        step = f"following-sibling::node()[{len(passed)}]"
    else:
        step = f"following-sibling::*[{sum(isinstance(each, Element) for each in passed)}]"
    text = spelled(label.text)
    if isinstance(label, Element):
        start = f"{tag_of(label)}[normalize-space() = {quoted(text)}]"
    elif (last := _LAST_LABEL.search(text[-60:])) and last[0] != text:
        text = last[0]
        start = f"{tag_of(parent)}/text()[contains(normalize-space(), {quoted(text)})]"
    else:
        start = f"{tag_of(parent)}/text()[normalize-space() = {quoted(text)}]"
    if len(text) > _LONGEST or not any(map(str.isalpha, text)):
        return
    colon = re.search(r"[:：]\s*$", text + "".join(each.text for each in passed[:0:-1])) is not None
    colon = colon or value.text.lstrip().startswith((":", "："))
    paired = sum(map(_has_words, parent.children)) == 2 and not any(map(str.isdigit, text))
    # A heading names all that follows it, and not one part of that.
    names_all = isinstance(label, Element) and label.tag in HEADINGS and not colon
    sure = colon or (isinstance(label, Element) and _is_marked(label, scope))
    sure = sure and not (names_all and (down or is_part))
    yield Label(text, f"{start}/{step}{down}", sure, paired and parent != scope.record)


def _is_marked(label: Element, scope: Scope) -> bool:
    """Whether an element with no colon is a label all the same."""
    if label.tag in CELLS:
        row = label.parent
        if row == scope.record or not isinstance(row, Element) or header_of(label) is not None:
            return False
        return label.tag == "th" or (len(cells_of(row)) % 2 == 0 and column_of(label) % 2 == 0)
    if label.select_one("a") is not None:
        return False
    if label.tag in HEADINGS or label.tag == "dt":  # in a record, these hold its title
        return label.tag != "h1" and (
            scope.record is None or (label.tag == "dt" and label.parent != scope.record)
        )
    return label.tag == "label" or names_a_label(words_in(label.attr("class")))


def _above(place: Place, scope: Scope) -> Iterator[Label]:
    cell = _outermost(place.node, scope)
    if scope.record is not None or not isinstance(cell, Element) or cell.tag not in CELLS:
        return
    row = cell.parent
    assert isinstance(row, Element)
    above = next((each for each in row.previous_siblings if isinstance(each, Element)), None)
    head = header_of(cell)
    sure = head is not None and above in (None, head.parent)
    if head is None and above is not None and len(cells_of(above)) == len(cells_of(row)):
        head = cells_of(above)[column_of(cell)]
    if head is not None and 0 < len(text := spelled(head.text)) <= _LONGEST:
        start = f"{head.tag}[normalize-space() = {quoted(text)}]"
        path = f"{start}/../following::tr[1]/*[count(//{start}/preceding-sibling::*) + 1]"
        yield Label(text, path, sure, is_above=True)


def _outermost(node: Element | Text, scope: Scope) -> Element | Text:
    """The largest element that holds nothing else, so that a value may be bold or a link, or not."""
    text = plain(node.text)
    while isinstance(parent := node.parent, Element) and parent != scope.record and node != scope.record:
        if (isinstance(node, Element) and node.tag in CELLS) or plain(text_of(parent)) != text:
            break
        node = parent
    return node


def _child_step(node: Element | Text) -> str:
    if isinstance(node, Text):
        return "text()[normalize-space()][1]"
    before = sum(isinstance(each, Element) and each.tag == node.tag for each in node.previous_siblings)
    return f"{tag_of(node)}[{before + 1}]"


def _has_words(node: Node) -> bool:
    if isinstance(node, Element) and node.tag in ("script", "style"):
        return False
    return isinstance(node, Element | Text) and any(map(str.isalnum, node.text))

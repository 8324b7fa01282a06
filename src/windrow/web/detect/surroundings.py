"""What stands just before and after a list on its page: where its count and its pager are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from windrow.web.parse.html import Element, Node, Text

_REACH = 700  # characters on each side
LEFT_OUT = (
    "script, style, template, noscript, select, svg, aside, .sidebar, #sidebar, .side, .widget, .cart, #cart,"
    " body > footer, body > .footer, #footer"
)


@dataclass
class Side:
    """One side of the list."""

    text: str = ""  # in reading order
    elements: list[Element] = field(default_factory=list)


def kind_of(element: Element) -> str:
    """Its tag and first class, without the digits by which one record differs from the next."""
    return f"{element.tag}.{(element.attr('class') or '').lstrip().partition(' ')[0].rstrip('0123456789')}"


def outermost(records: Sequence[Element]) -> tuple[Element, Element]:
    """The first and the last record, each with whatever wraps it alone."""
    first, last = records[0], records[-1]
    if first.parent == last.parent:
        return first, last
    around_last = {each.parent: each for each in (last, *last.ancestors) if isinstance(each, Element)}
    for each in (first, *first.ancestors):
        if isinstance(each, Element) and each.parent in around_last:
            return each, around_last[each.parent]
    return first, last


def looks_like(element: Node, record: Element) -> bool:
    """Whether it is another record of the same list, as a heading or a pager among them is not."""
    return (
        isinstance(element, Element)
        and element.tag == record.tag
        and kind_of(element) == kind_of(record)
        and _parts(element)[:2] == _parts(record)[:2]
    )


def _parts(element: Element) -> list[str]:
    return [each.tag for each in element.children if isinstance(each, Element)]


def surroundings(records: Sequence[Element]) -> tuple[Side, Side]:
    """What comes before the records, and what after."""
    first, last = outermost(records)
    return _side(first, backwards=True), _side(last, backwards=False)


def _side(record: Element, *, backwards: bool) -> Side:
    side, pieces, length = Side(), [], 0
    for node in _outwards(record, backwards):
        text = " ".join(readable(node).split())
        if isinstance(node, Element):
            side.elements.append(node)
        if text:
            pieces.append(text)
            length += len(text)
            if length > _REACH:
                break
    text = " ".join(reversed(pieces) if backwards else pieces)
    side.text = text[-_REACH:] if backwards else text[:_REACH]
    # A number at the edge may have been cut in two.
    if len(text) > _REACH:
        side.text = side.text.partition(" ")[2] if backwards else side.text.rpartition(" ")[0]
    return side


def _outwards(record: Element, backwards: bool) -> Iterator[Node]:
    for level in (record, *record.ancestors):
        if not isinstance(level, Element) or level.tag == "body":
            return
        for node in level.previous_siblings if backwards else level.next_siblings:
            if level is not record or not looks_like(node, record):
                yield node


def is_left_out(element: Element) -> bool:
    """Whether it lies in a side bar, the footer or the like."""
    return element.closest(LEFT_OUT) is not None


def readable(node: Node) -> str:
    """Its words, without scripts, menus of options and side bars."""
    if not isinstance(node, Element):
        return node.data if isinstance(node, Text) else ""
    if node.matches(LEFT_OUT):
        return ""
    if node.select_one(LEFT_OUT) is None:
        return " ".join(node.stripped_strings)
    return " ".join(map(readable, node.children))

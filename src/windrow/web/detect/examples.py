"""Selectors from what the user points at or types."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from windrow.web.detect.blocks import Block, measure
from windrow.web.detect.columns import find_columns
from windrow.web.detect.details import labelled_values
from windrow.web.detect.groups import Group, find_groups
from windrow.web.detect.locate import candidates, selector_for
from windrow.web.detect.paths import field_selector
from windrow.web.detect.ranking import Judge, rank
from windrow.web.pages import Page
from windrow.web.parse.html import Element, Text, text_of
from windrow.web.parse.pictures import picture_address
from windrow.web.parse.selectors import Extractor


@dataclass(frozen=True)
class Occurrence:
    element: Element
    attribute: str | None  # None if the text is the element's own
    selector: str  # of this place alone
    text: str  # all of the element's text, or the attribute's value


@dataclass(frozen=True)
class Likes:
    """How to extract all values like the examples."""

    each: str | None  # None if a page has one such value
    selector: str
    values: list[list[str | None]]  # for each page that was given


def find_text(page: Page, text: str, *, most: int = 20) -> list[Occurrence]:
    """Where a text occurs, whatever its case and spacing: the plainest places first."""
    found = []
    for element, attribute, value in _places(page, text)[:most]:
        selector = selector_for(page.document, [element]) + (f"::attr({attribute})" if attribute else "")
        found.append(Occurrence(element, attribute, selector, value))
    return found


def find_like(pages: Sequence[Page], examples: Sequence[str | Element]) -> Likes | None:
    """The selector for all that is like the examples, which are values or elements of any of the pages.

    Of the selectors that give every example, the one that finds something on the most pages wins.
    """
    places = [[_resolve(page, example) for example in examples] for page in pages]
    wanted = [
        next((found for page in places if (found := page[index])), None) for index in range(len(examples))
    ]
    if not examples or not all(wanted):
        return None
    home = next(index for index, page in enumerate(places) if page[0])
    best, most = None, 0
    for each, selector in _proposals(pages[home], [found for found in places[home] if found]):
        extractor = Extractor(each, {"value": selector})
        values = [[row[0] for row in extractor.rows(page)] for page in pages]
        given = {_plain(value) for page in values for value in page if value}
        covered = all(
            any(_plain(spelling) in given for spelling in (found[0][2], example) if isinstance(spelling, str))
            for found, example in zip(wanted, examples, strict=True)
            if found
        )
        if covered and (reached := sum(map(any, values))) > most:
            best, most = Likes(each, selector, values), reached
            if most == len(pages):
                break
    return best


_Place = tuple[Element, str | None, str]


def _plain(text: str) -> str:
    return "".join(text.split()).casefold()


def _resolve(page: Page, example: str | Element) -> list[_Place]:
    if isinstance(example, str):
        return _places(page, example)[:8]
    if page.document not in example.ancestors:
        return []
    if example.tag == "img":
        return [(example, "src", page.link(picture_address(example) or ""))]
    return [(example, None, text_of(example))]


def _places(page: Page, text: str) -> list[_Place]:
    wanted = _plain(text)
    if not wanted:
        return []
    places: list[_Place] = []
    pending = page.document.select("html")
    while pending:
        element = pending.pop()
        inner = [c for c in element.children if isinstance(c, Element) and wanted in _plain(c.text)]
        own = "".join(node.data for node in element.children if isinstance(node, Text))
        if wanted in _plain(own) or (not inner and wanted in _plain(element.text)):
            places.append((element, None, text_of(element)))
        pending += reversed(inner)
    for element in page.document.iter_elements():
        for name in element.attrs:
            value = element.attr(name) or ""
            value = page.link(value) if name in ("href", "src") else value
            if name not in ("class", "style") and wanted in _plain(value):
                places.append((element, name, value))

    def order(place: _Place) -> tuple[bool, bool, bool]:
        element, attribute, value = place
        return (
            element.closest("head, script, style") is not None,
            _plain(value) != wanted,
            attribute is not None,
        )

    return sorted(places, key=order)


def _proposals(page: Page, places: list[list[_Place]]) -> Iterator[tuple[str | None, str]]:
    body = measure(page.document)
    groups = [group for _, group in rank(Judge(body, None), find_groups(body), most=20)]
    labelled = [selector for _, selector in labelled_values(page)]
    # Of the places where a text occurs, the one in the main list is most likely meant.
    main = {head.element for group in groups[:1] for head in group.heads}

    def nearness(place: _Place) -> tuple[bool, bool, bool]:
        in_main = not main.isdisjoint((place[0], *place[0].ancestors))
        return _plain(place[2]) != _plain(places[0][0][2]), place[1] is not None, not in_main

    for element, attribute, _ in sorted(places[0], key=nearness):
        ancestors = {element, *element.ancestors}
        holding = [
            (group, sample)
            for group in groups
            for head in group.heads
            if any(part.element in ancestors for part in group.parts(head))
            and (sample := list(dict.fromkeys([head, *group.sample(50)])))
        ]
        in_lists = (
            (selector_for(page.document, [head.element for head in group.heads]), selector)
            for group, sample in holding
            for selector in _in_records(group, sample, element, attribute)
        )
        # A row of a details table is like the same row on other pages, not like the rows around it.
        is_list = len(places) > 1 or any(
            all(head.links for head in sample) or group.header for group, sample in holding
        )
        if is_list:
            yield from in_lists
        yield from ((None, selector) for selector in labelled)
        yield from in_lists
        suffix = f"::attr({attribute})" if attribute else ""
        if len(places) > 1:
            for selector in islice(candidates([found[0][0] for found in places]), 20):
                yield selector, f"@{attribute}" if attribute else "."
        yield None, selector_for(page.document, [element]) + suffix
        yield from ((None, selector + suffix) for selector in islice(candidates([element]), 20))


def _in_records(group: Group, sample: list[Block], element: Element, attribute: str | None) -> Iterator[str]:
    """The selectors of the columns that the element is in, or that hold nothing but it."""
    text = _plain(element.text)
    for column in find_columns(group, sample):
        block = column.blocks.get(sample[0])
        if block is None:
            continue
        wraps = not attribute and block.element in element.ancestors and _plain(block.element.text) == text
        if block.element == element or wraps:
            yield field_selector(
                [head.element for head in sample],
                {head.element: each.element for head, each in column.blocks.items()},
                label=column.slot.label,
                beside=column.slot.beside,
                attribute=attribute or "",
                own_text=column.kind == "own" and not attribute,
            )

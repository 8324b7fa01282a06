"""Whether an example stands in a record of a list, and the records that a field is then learned from."""

from collections.abc import Iterator, Sequence
from itertools import islice

from windrow.web.detect.blocks import measure
from windrow.web.detect.groups import find_groups
from windrow.web.detect.lists import find_main
from windrow.web.detect.locate import candidates, selector_for
from windrow.web.detect.ranking import Judge, rank
from windrow.web.detect.record.attachments import is_attachment
from windrow.web.learning.fields import Example
from windrow.web.learning.labels import header_of, labels_of, sure_name
from windrow.web.learning.places import Place, Scope, plain
from windrow.web.pages import Page
from windrow.web.parse.cells import cells_of
from windrow.web.parse.html import Element, Node
from windrow.web.parse.selectors import compile_selector

_MOST_RECORDS = 300


def scopes_of(pages: Sequence[Page], each: str | None) -> list[Scope]:
    if each is None:
        return [Scope(page) for page in pages]
    selector = compile_selector(each)
    found = ((page, node) for page in pages for node in selector.nodes(page.document))
    return [Scope(page, node) for page, node in found if isinstance(node, Element)]


def sample_of(scopes: Sequence[Scope], examples: Sequence[Example] = ()) -> list[Scope]:
    """Enough to learn from, from all over."""
    spread = scopes[:: len(scopes) // _MOST_RECORDS + 1]
    return list(dict.fromkeys([*spread, *(example.scope for example in examples)]))


def example_in(scopes: Sequence[Scope], places: Sequence[Place], *, beside: bool = False) -> Example | None:
    """The first place that is in a scope, with the other places there.

    With `beside`, a record reaches over the siblings that follow it, as a dt does over its dd.
    """
    by_node: dict[Node, Scope] = {scope.node: scope for scope in scopes}

    def scope_of(place: Place) -> Scope | None:
        lineage = [place.element, *place.element.ancestors]
        before = (node for each in lineage for node in islice(each.previous_siblings, 8)) if beside else ()
        return next((by_node[node] for nodes in (lineage, before) for node in nodes if node in by_node), None)

    found = [(scope_of(place), place) for place in places]
    scope = next((scope for scope, _ in found if scope), None)
    return Example(scope, [place for each, place in found if each is scope]) if scope else None


def lists_around(page: Page, examples: Sequence[Sequence[Place]]) -> Iterator[str]:
    """Selectors of the lists that the examples, all of one field, may be meant to stand for."""
    body = measure(page.document)
    several = len(examples) > 1
    for _, group in rank(Judge(body, None), find_groups(body), most=20):
        parts = {part.element for head in group.heads for part in group.parts(head)}
        inside = (
            (place, part)
            for place in examples[0]
            for part in (place.element, *place.element.ancestors)
            if part in parts
        )
        if (found := next(inside, None)) is None:
            continue
        cell = found[0].element.closest("td")
        has_header = group.header is not None or (cell is not None and header_of(cell) is not None)
        has_records = has_header or all(head.links for head in group.sample(50))
        if several or (has_records and not _is_labelled_line(page, *found)):
            yield selector_for(page.document, [head.element for head in group.heads])
    if several:
        yield from islice(candidates([places[0].element for places in examples]), 20)


def meant_list(page: Page, place: Place) -> str | None:
    """The list that a first click means. A page about one thing has only its tables and its files."""
    each = next(lists_around(page, [[place]]), None)
    if each is None or (main := find_main(page)) is None or main.each is not None:
        return each
    link, cell = place.element.closest("a[href]"), place.element.closest("td")
    is_file = link is not None and is_attachment(link)
    row = None if cell is None else cell.closest("tr")
    # In a table of two columns, or one with labels between its values, a row is one field.
    is_row = row is not None and len(cells_of(row)) > 2 and not _follows_label(page, place)
    return each if is_file or is_row else None


def _follows_label(page: Page, place: Place) -> bool:
    return any(label.sure and not label.is_above for label in labels_of(place, Scope(page)))


def _is_labelled_line(page: Page, place: Place, line: Node) -> bool:
    """A row of a details table is like the same row on other pages, not like the rows around it."""
    label = plain(sure_name(place, Scope(page)))
    return bool(label) and plain(line.text).replace(":", "") == label + plain(place.value).replace(":", "")

"""Writes the selector that leads from each record to one of its fields."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from windrow.web.detect.blocks import CELLS
from windrow.web.detect.kinds import KINDS, value_kind
from windrow.web.detect.locate import position, shared_classes, steps_for, tag_of
from windrow.web.parse.cells import column_of
from windrow.web.parse.html import Element
from windrow.web.parse.selectors import compile_selector, is_xpath


def field_selector(
    records: Sequence[Element],
    targets: Mapping[Element, Element],
    *,
    label: str = "",
    beside: bool = False,
    attribute: str = "",
    own_text: bool = False,
) -> str:
    """The selector whose first match is the target in the most records, and nothing in those without.

    `label` is the text that each target starts with or, if `beside`, that stands in the element before it.
    """
    best, fewest = "", len(records) + 1
    by_label = _by_label(list(targets.values()), label, beside) if label else []
    for text in chain(by_label, _once(field_candidates(targets, xpath_only=own_text))):
        selector = compile_selector(text, within_record=True)
        wrong = 0
        for record in records:
            wrong += next(iter(selector.nodes(record)), None) != targets.get(record)
            if wrong >= fewest:
                break
        else:
            best, fewest = text, wrong
            if not wrong:
                break
    if own_text:
        return f"{best}/text()"
    if not attribute:
        return best
    if best == ".":
        return f"@{attribute}"
    return f"{best}/@{attribute}" if is_xpath(best) else f"{best}::attr({attribute})"


def after_label(path: str, colon: str) -> str:
    """An XPath for the text of `path` that follows its label."""
    return f'(substring-after({path}, "{colon}"))'


def labelled(element: Element, label: str, *, beside: bool) -> str:
    """An XPath step to the element that starts with a label, or to the one after it."""
    step = f'{tag_of(element)}[starts-with(normalize-space(), "{label}")]'
    return f"{step}/following-sibling::*[1]" if beside else step


def _by_label(elements: list[Element], label: str, beside: bool) -> list[str]:
    holder = elements[0]
    if beside:
        holder = next(each for each in holder.previous_siblings if isinstance(each, Element))
    step = labelled(holder, label, beside=beside)
    return [f".//{step}", f"(.//{step})[last()]"]


def _once(selectors: Iterator[str]) -> Iterator[str]:
    seen = set()
    for selector in selectors:
        if selector not in seen:
            seen.add(selector)
            yield selector


def field_candidates(targets: Mapping[Element, Element], *, xpath_only: bool = False) -> Iterator[str]:
    """Selectors from each record to its target, the likeliest to last first."""
    if all(record == target for record, target in targets.items()):
        yield "."
        return
    routes = [_route(record, target) for record, target in targets.items()]
    inside = [
        route for record, route in zip(targets, routes, strict=True) if route and route[0].parent == record
    ]
    if len(inside) < len(routes) or xpath_only:
        yield from _xpaths(targets)
        return
    elements = list(targets.values())
    own = steps_for(elements)
    yield from own[:-1]
    # A bare tag would also match whatever a later page adds, so a named ancestor comes first.
    shortest = min(map(len, routes))
    for up in range(2, shortest + 1):
        for scope in steps_for([route[-up] for route in routes])[:-1]:
            yield f"{scope} {own[0]}"
            if up == 2:
                yield f"{scope} > {own[0]}"
    if (cell := routes[0][0]).tag in CELLS:
        # Not :nth-child, which a cell that spans rows or columns would shift, on this page or a later one.
        place = f":nth-col({column_of(cell) + 1})" + ("" if shortest == 1 else f" {own[0]}")
        yield from (cell.tag + place, place)
    if shortest > 1 and (parent := steps_for([route[-2] for route in routes])[-1]).startswith("h"):
        yield f"{parent} {own[0]}"
    yield own[-1]
    if len(own) > 1:
        yield f"{own[0]} ~ {own[0]}"
    kinds = dict.fromkeys(steps_for([element])[0] for element in elements)
    if 1 < len(kinds) <= 3:
        yield ", ".join(kinds)
    if own[-1] != "*":
        yield f"{own[-1]}:not([class])"
    if elements[0].tag == "a":
        yield "a:not(:has(img))"
    exact: dict[str, None] = {}
    for route in _distinct(routes):
        loose = [steps_for([element])[0] for element in route]
        counted = [_counted(element, step) for element, step in zip(route, loose, strict=True)]
        for path in (loose, counted):
            for length in range(1, len(path) + 1):
                yield " > ".join(path[-length:])
            yield "> " + " > ".join(path)
        yield " > ".join([*loose[-2:-1], f"{loose[-1]}:last-of-type"])
        yield from _among_gaps(route[-1], " > ".join(loose[-2:]))
        exact[":scope > " + " > ".join(counted)] = None
    kind, *others = {value_kind(element.text) for element in elements}
    # Only kinds with few spellings, since a value that the pattern lacks would be lost.
    if kind in ("experience", "degree") and not others and routes[0][0].tag not in CELLS:
        yield f'.//{xpath_step(elements)}[re:test(normalize-space(), "^(?:{KINDS[kind]})$")]'
    yield ", ".join(exact)


def _among_gaps(element: Element, path: str) -> Iterator[str]:
    """For one of like siblings, some of which a record may lack: counted from the end, or from both ends."""
    later = sum(isinstance(each, Element) and each.tag == element.tag for each in element.next_siblings)
    yield f"{path}:nth-last-of-type({later + 1})"
    yield f"{path}:nth-of-type({position(element)}):nth-last-of-type({later + 1})"


def _distinct(routes: list[list[Element]]) -> list[list[Element]]:
    """A few routes, one for each kind of markup."""
    return list({tuple(element.tag for element in route): route for route in reversed(routes)}.values())[:3]


def _counted(element: Element, step: str) -> str:
    alone = element.parent is None or len(element.parent.select(f":scope > {step}")) == 1
    return step if alone else f"{tag_of(element)}:nth-of-type({position(element)})"


def _route(record: Element, target: Element) -> list[Element]:
    """The elements down to the target, from a child of the record or from a sibling that follows it."""
    route = []
    for element in (target, *target.ancestors):
        if element in (record, record.parent) or not isinstance(element, Element):
            break
        route.append(element)
    return route[::-1]


def _xpaths(targets: Mapping[Element, Element]) -> Iterator[str]:
    leaf = xpath_step(list(targets.values()))
    for record, target in list(targets.items())[:4]:
        route = _route(record, target)
        starts = ["."]
        if route and route[0].parent != record:
            starts = _hops(record, route[0])
            route = route[1:]
        for start in starts:
            if not route:
                yield start
                continue
            yield f"{start}//{leaf}"
            if len(route) > 1:
                yield f"{start}//{xpath_step(route[-2:-1])}/{leaf}"
                yield f"{start}//{xpath_step(route[-2:-1])}/{tag_of(target)}[{position(target)}]"
            yield start + "".join(f"/{tag_of(element)}[{position(element)}]" for element in route)


def _hops(record: Element, sibling: Element) -> list[str]:
    """Paths to a following sibling that find nothing, rather than the next record's, where it is missing."""
    between = []
    for node in record.next_siblings:
        if isinstance(node, Element):
            between.append(node)
        if node == sibling:
            break
    step = xpath_step([sibling])
    if len(between) == 1:
        near = f"./following-sibling::*[1][self::{step}]"
    else:
        near = "." + "".join(f"/following-sibling::*[1][self::{tag_of(each)}]" for each in between)
    # For a sibling whose place varies: the first of its kind, unless the next record comes before it.
    head = xpath_step([record])
    return [near, f"./following-sibling::*[self::{step} or self::{head}][1][self::{step}]"]


def xpath_step(elements: list[Element]) -> str:
    tag = tag_of(elements[0]) if len({element.tag for element in elements}) == 1 else "*"
    classes = shared_classes(elements)
    return f'{tag}[contains(@class, "{classes[0]}")]' if classes else tag

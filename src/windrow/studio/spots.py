"""The place on a kept page from which a value was taken."""

import re
from collections.abc import Iterator
from typing import Any

from windrow.studio.models import Model, Origin
from windrow.studio.page_view import View
from windrow.web.detect.lists import is_json
from windrow.web.learning.cuts import holders
from windrow.web.learning.places import Scope, find_places
from windrow.web.parse.html import Element
from windrow.web.parse.selectors import compile_selector, json_cell

_MOST_LINES = 40
_DAY = re.compile(r"(\d{4})-(\d\d)-(\d\d)")

Keys = list[str | int]


class Spot(Model):
    """Elements by their numbers or, in JSON, the keys that lead to the value."""

    record: int | None = None
    elements: list[int] = []
    keys: Keys | None = None


def spot_of(view: View, origin: Origin) -> Spot:
    page = view.page
    if is_json(page):
        return Spot(keys=_in_json(page.data, origin))
    records = view.records(origin.each)[origin.record : origin.record + 1]
    if not records:
        return Spot()
    scope = Scope(page, records[0] if isinstance(records[0], Element) else None)
    found = holders(origin.selector, scope) if origin.selector else []
    if not found or ("\n" in (origin.value or "") and (origin.selector or "").startswith("::")):
        found = _holding(scope, origin.value or "") or found
    elif not (origin.selector or "").endswith("::all"):
        found = found[:1]
    return Spot(record=view.numbers.get(records[0]), elements=[view.numbers[each] for each in found])


def _holding(scope: Scope, value: str) -> list[Element]:
    """An element for each line of the value."""
    found = []
    for line in value.splitlines()[:_MOST_LINES]:
        places = (place for text in _spellings(line) for place in find_places(scope, text))
        found += [place.element for place in places if place.is_seen][:1]
    return list(dict.fromkeys(found))


def _spellings(line: str) -> list[str]:
    if not (day := _DAY.fullmatch(line)):
        return [line]
    forms = ("{}-{}-{}", "{}年{}月{}日", "{}/{}/{}", "{}.{}.{}")
    return [form.format(*parts) for form in forms for parts in (day.groups(), map(int, day.groups()))]


def _in_json(data: Any, origin: Origin) -> Keys | None:
    records = compile_selector(origin.each).nodes(data) if origin.each else [data]
    if origin.record >= len(records):
        return None
    record = records[origin.record]
    start = next((keys for keys, node in _walk(data, []) if node is record), None)
    if start is None:
        return None
    alike = [keys for keys, node in _walk(record, []) if json_cell(node) == origin.value]
    named = re.findall(r"\w+", origin.selector or "")
    # Several keys may have this value.
    best = max(alike, key=lambda keys: sum(1 if str(key) in named else -1 for key in keys), default=[])
    return [*start, *best]


def _walk(node: Any, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    yield keys, node
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        yield from _walk(child, [*keys, key])

"""The columns of several pages, from values that the first one shows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.web.detect.data import json_record
from windrow.web.detect.listing import Listing
from windrow.web.detect.lists import find_lists, find_main, is_json
from windrow.web.learning.fields import Example, Learner
from windrow.web.learning.labels import of_one_label, sure_name
from windrow.web.learning.lists import example_in, sample_of, scopes_of
from windrow.web.learning.places import Place, Scope, find_places, likeliest, plain
from windrow.web.pages import Page
from windrow.web.parse.html import text_of

_MOST_LISTS = 4


def learn_examples(pages: Sequence[Page], examples: Mapping[str, str]) -> Listing:
    """A row for each page, or for each record if the examples are one of a list. Raises WindrowError."""
    if is_json(pages[0]):
        return _from_json(pages[0], examples)
    scopes = scopes_of(pages, None)
    places = {name: find_places(scopes[0], value) for name, value in examples.items()}
    for name, found in places.items():
        if not found:
            raise _not_found(name, examples[name])
    if listing := _list_of(pages, places):
        return listing
    given = {name: Example(scopes[0], found) for name, found in places.items()}
    return Listing(None, _fields(scopes, given))


def _fields(scopes: Sequence[Scope], examples: Mapping[str, Example]) -> dict[str, str]:
    learner, fields = Learner(sample_of(scopes, list(examples.values()))), {}
    for name, example in examples.items():
        meant = replace(example, name=name, places=of_one_label(example.places, example.scope, name))
        if (learned := learner.learn([meant])) is None:
            value = example.places[0].value
            raise WindrowError(
                tr(
                    f'{name}: "{value}" cannot be told from the text around it. Give all of that text.',
                    f"{name}：无法把“{value}”与它前后的文字分开。请给出完整的那段文字。",
                )
            )
        fields[name] = learned.selector
    return fields


def _list_of(pages: Sequence[Page], places: Mapping[str, list[Place]]) -> Listing | None:
    first = pages[0]
    if any(_is_the_pages_own(place, pages) for found in places.values() for place in likeliest(found)[:3]):
        return None
    if (main := find_main(first)) is None or main.each is None or main.script:
        return None
    for listing in islice(find_lists(first), _MOST_LISTS):
        if listing.marginal or (len(pages) > 1 and not listing.link and listing.each != main.each):
            continue
        scopes = scopes_of(pages, listing.each)
        if examples := _in_one_record(scopes, places, alone=len(pages) > 1):
            return Listing(listing.each, _fields(scopes, examples))
    return None


def _is_the_pages_own(place: Place, pages: Sequence[Page]) -> bool:
    """It is the headline, or has a label that a list would repeat."""
    if not place.is_seen:
        return False
    label = plain(sure_name(place, Scope(pages[0]))) if len(pages) > 1 else ""
    is_headline = place.is_whole and place.element.closest("h1") is not None
    headlines = len(pages[0].document.select("h1"))
    return (is_headline and headlines < 3) or (
        bool(label) and plain(text_of(pages[0].document)).count(label) == 1
    )


def _in_one_record(
    scopes: Sequence[Scope], places: Mapping[str, list[Place]], *, alone: bool
) -> dict[str, Example] | None:
    """With `alone`, one value must stand nowhere else: a suggested thing may have the page's price."""
    inside = {
        name: [found for place in some if (found := example_in(scopes, [place], beside=True))]
        for name, some in places.items()
    }
    seen = {name: sum(place.is_seen for place in some) for name, some in places.items()}
    seen_inside = {name: sum(each.places[0].is_seen for each in some) for name, some in inside.items()}
    if alone and not any(0 < seen[name] == seen_inside[name] for name in places):
        return None
    for scope in dict.fromkeys(each.scope for each in next(iter(inside.values()))):
        there = {
            name: [each.places[0] for each in some if each.scope is scope] for name, some in inside.items()
        }
        if all(there.values()):
            return {name: Example(scope, some) for name, some in there.items()}
    return None


def _from_json(page: Page, examples: Mapping[str, str]) -> Listing:
    """JSON names its values, so the examples only choose among them."""
    missing = next(iter(examples))
    for listing in filter(None, (json_record(page), *find_lists(page))):
        for row in listing.rows:
            paths = {plain(value): listing.fields[name] for name, value in reversed(row.items()) if value}
            lacking = [name for name, value in examples.items() if plain(value) not in paths]
            if not lacking:
                fields = {name: paths[plain(value)] for name, value in examples.items()}
                return replace(listing, fields=fields, link=None)
            missing = lacking[0] if len(lacking) < len(examples) else missing
    raise _not_found(missing, examples[missing])


def _not_found(name: str, value: str) -> WindrowError:
    return WindrowError(
        tr(
            f'{name}: "{value}" is not on the first page. Copy the value as that page shows it.',
            f"{name}：第一个页面上没有“{value}”。请照该页面显示的内容复制。",
        )
    )

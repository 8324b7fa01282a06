"""Selectors from what the user points at or types."""

from collections.abc import Sequence
from dataclasses import dataclass

from windrow.web.detect.locate import selector_for
from windrow.web.learning.fields import Learner
from windrow.web.learning.lists import example_in, lists_around, sample_of, scopes_of
from windrow.web.learning.places import Place, Scope, find_places, plain, pointed_at
from windrow.web.pages import Page
from windrow.web.parse.html import Element, text_of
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
    for place in find_places(Scope(page), text, anywhere=True)[:most]:
        element, attribute = place.element, place.attribute
        selector = selector_for(page.document, [element]) + (f"::attr({attribute})" if attribute else "")
        found.append(Occurrence(element, attribute, selector, place.text if attribute else text_of(element)))
    return found


def find_like(pages: Sequence[Page], examples: Sequence[str | Element]) -> Likes | None:
    """The selector for all that is like the examples, which are values or elements of any of the pages."""
    located = [found for example in examples if (found := _locate(pages, example))]
    if not examples or len(located) < len(examples):
        return None
    home = located[0][0]
    for each in (*lists_around(home, [places for page, places in located if page is home]), None):
        scopes = scopes_of(pages, each)
        given = [one for _, places in located if (one := example_in(scopes, places, beside=True))]
        learned = Learner(sample_of(scopes, given)).learn(given) if len(given) == len(located) else None
        if learned is None:
            continue
        extractor = Extractor(each, {"value": learned.selector})
        values = [[row[0] for row in extractor.rows(page)] for page in pages]
        found_values = {plain(value) for page in values for value in page if value}
        if all(plain(example.places[0].value) in found_values for example in given):
            return Likes(each, learned.selector, values)
    return None


def _locate(pages: Sequence[Page], example: str | Element) -> tuple[Page, list[Place]] | None:
    for page in pages:
        if isinstance(example, str):
            if places := find_places(Scope(page), example):
                return page, places
        elif page.document in example.ancestors:
            return page, [pointed_at(page, example)]
    return None

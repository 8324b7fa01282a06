"""Where on a page a value stands."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from windrow.web.detect.columns import LABEL
from windrow.web.pages import Page
from windrow.web.parse.html import Document, Element, Text, text_of
from windrow.web.parse.selectors import compile_selector

_UNSEEN = "head, script, style, template, noscript, [hidden]"
_MARGINS = "nav, footer, aside, [role=navigation], [class*=footer], [id*=footer], [class*=sidebar]"
_ROUND_NUMBER = re.compile(r"(\d+)[.,]00?")
_LONGEST_UNIT = 6
_MOST_PLACES = 200


@dataclass(frozen=True, eq=False)
class Scope:
    """What gives one row: a whole page, or one record of a list."""

    page: Page
    record: Element | None = None

    @property
    def node(self) -> Document | Element:
        return self.page.document if self.record is None else self.record


@dataclass(frozen=True)
class Place:
    element: Element
    text: str  # all of the element's text, of the line, or of the attribute
    value: str  # the part of the text that is wanted
    attribute: str | None = None
    line: Text | None = None  # set if the text is one piece of the element's own

    @property
    def node(self) -> Element | Text:
        return self.element if self.line is None else self.line

    @property
    def is_whole(self) -> bool:
        return self.value == self.text

    @property
    def is_seen(self) -> bool:
        return self.attribute is None and self.element.closest(_UNSEEN) is None

    @property
    def is_marginal(self) -> bool:
        margin = self.element.closest(_MARGINS)
        return margin is not None and margin.select_one("h1, main") is None

    @property
    def follows_colon(self) -> bool:
        return self.around()[0].rstrip().endswith((":", "："))

    def around(self) -> tuple[str, str]:
        """The text before the value, and after it."""
        found = _occurrence(self.text, self.value)
        return (self.text[: found.start()], self.text[found.end() :]) if found else ("", "")


def plain(text: str) -> str:
    """For comparing: without spacing, case or full-width forms."""
    return "".join(unicodedata.normalize("NFKC", text).split()).casefold()


def comparable(value: str) -> str:
    """As `plain`, and 26.00 is 26."""
    text = plain(value)
    return round_number[1] if (round_number := _ROUND_NUMBER.fullmatch(text)) else text


def pointed_at(page: Page, element: Element, attribute: str | None = None) -> Place:
    """What a click on an element means: a picture's address, or a text less its label."""
    if attribute := attribute or ("src" if element.tag == "img" else None):
        address = compile_selector(f"::attr({attribute})").first(element, page) or ""
        return Place(element, address, address, attribute)
    text = text_of(element)
    label = LABEL.match(text)
    rest = text[label.end() :].strip() if label else ""
    # A headline may have a colon too, and a block may hold several labelled lines.
    if not rest or "\n" in rest or element.closest("a, h1, h2, h3, h4") is not None:
        return Place(element, text, text)
    return Place(element, text, rest)


def find_places(scope: Scope, text: str, *, anywhere: bool = False) -> list[Place]:
    """Where a text occurs, whatever its case and spacing: whole and visible ones first.

    Only with `anywhere` may it be in the middle of a number or a word, as 99 is in 1999.
    """
    wanted = plain(text)
    if not wanted:
        return []
    found = chain(_in_texts(scope, text), _in_attributes(scope, text))
    places = list(islice((each for each in found if anywhere or _stands_apart(each)), _MOST_PLACES))

    def order(place: Place) -> tuple[bool, bool, bool, bool]:
        hidden = place.element.closest(_UNSEEN) is not None
        return hidden, not place.is_whole, place.attribute is not None, place.is_marginal

    return sorted(places, key=order)


def likeliest(places: Sequence[Place]) -> list[Place]:
    """Where a value is shown on its own, its mentions in longer texts say nothing more."""
    apart = [each for each in places if each.is_whole or (each.is_seen and _is_on_its_own(each))]
    if any(each.is_seen for each in apart):
        return apart
    return list(dict.fromkeys([*apart[:3], *(each for each in places if each.is_seen), *places]))


def _is_on_its_own(place: Place) -> bool:
    """But for a label, a currency or a unit."""
    return place.follows_colon or len(plain(place.text)) - len(plain(place.value)) <= _LONGEST_UNIT


def place_in(element: Element, value: str) -> Place | None:
    """The narrowest place of a value in an element's own text."""
    for line in element.children:
        if isinstance(line, Text) and (place := _place(element, line.data.strip(), value, line=line)):
            whole = text_of(element)
            return Place(element, whole, place.value) if plain(whole) == plain(place.text) else place
    return _place(element, text_of(element), value)


def _in_texts(scope: Scope, text: str) -> Iterator[Place]:
    wanted = plain(text)
    pending = scope.page.document.select(":root") if scope.record is None else [scope.record]
    while pending:
        element = pending.pop()
        inner = [each for each in element.children if isinstance(each, Element) and _holds(each, wanted)]
        own = any(isinstance(each, Text) and wanted in plain(each.data) for each in element.children)
        if (own or not inner) and (place := place_in(element, text)):
            yield place
        pending += reversed(inner)


def _holds(element: Element, wanted: str) -> bool:
    text = plain(element.text)
    # Hidden text may stand in the middle of what a reader sees as one value.
    return wanted in text or (_is_spread_over(wanted, text) and wanted in plain(text_of(element)))


def _is_spread_over(letters: str, text: str) -> bool:
    rest = iter(text)
    return all(letter in rest for letter in letters)


def _in_attributes(scope: Scope, text: str) -> Iterator[Place]:
    wanted = plain(text)
    is_address = "/" in wanted
    for element in scope.node.iter_elements():
        for name in element.attrs:
            if name in ("class", "style", "d", "srcset"):
                continue
            value = (element.attr(name) or "").strip()
            if is_address and name in ("href", "src"):
                link = compile_selector(f"::attr({name})").first(element, scope.page) or ""
                if wanted in (plain(value), plain(link)):
                    yield Place(element, link, link, name)
                    continue
            if wanted in plain(value) and (place := _place(element, value, text, attribute=name)):
                yield place


def _place(
    element: Element, text: str, value: str, attribute: str | None = None, line: Text | None = None
) -> Place | None:
    if plain(text) == plain(value):
        return Place(element, text, text, attribute, line)
    found = _occurrence(text, value)
    return Place(element, text, found[0], attribute, line) if found else None


def _occurrence(text: str, value: str) -> re.Match[str] | None:
    """The first that stands apart, or else the first."""
    pattern = r"\s*".join(map(re.escape, "".join(value.split())))
    if value.isdigit():  # to cut a number off at its point would cost other pages their cents
        pattern += r"(?:[.,]00?(?!\d))?"
    found = list(islice(re.finditer(pattern, text, re.IGNORECASE), 50))
    return min(found, key=_is_inside_word, default=None)


def _is_inside_word(found: re.Match[str]) -> bool:
    text, start, end = found.string, found.start(), found.end()
    opening, closing = text[max(start - 2, 0) : start + 1], text[end - 1 : end + 2]
    joined = r"\d[.,]?\d|[A-Za-z]{2}"
    return bool(re.search(f"(?:{joined})$", opening) or re.match(joined, closing))


def _stands_apart(place: Place) -> bool:
    found = None if place.is_whole else _occurrence(place.text, place.value)
    return found is None or not _is_inside_word(found)

"""Tells a notice, such as a captcha or an outage page, from the pages that it stands among.

A sparse record lacks parts of its siblings. A stranger also has parts that none of them has.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeGuard
from urllib.parse import parse_qsl, urlsplit

from windrow.web.detect import outline
from windrow.web.detect.surroundings import kind_of
from windrow.web.failure import PageFault
from windrow.web.pages import Page
from windrow.web.parse import blocks
from windrow.web.parse.html import Element
from windrow.web.parse.selectors import Selector

_SHORT_TEXT = 600
_ENVELOPE_FIELDS = 4
_DIGITS = re.compile(r"\d+")


class Portrait:
    """What is compared of a page. Each part is worked out when it is first asked for."""

    def __init__(self, page: Page, each: Selector | None, fields: Sequence[Selector]) -> None:
        self.page, self._each, self._fields = page, each, fields

    @cached_property
    def is_json(self) -> bool:
        with suppress(PageFault):
            return isinstance(self.page.data, dict | list)
        return False

    @cached_property
    def parts(self) -> set[str]:
        if not self.is_json:
            return set(outline.markup_outline(self.page.document))
        # A record's own status is no part of its shape.
        return {
            each for each in outline.json_outline(self.page.data) if self._each or not outline.is_value(each)
        }

    @cached_property
    def frame(self) -> set[str]:
        """The outermost parts."""
        if self.is_json:
            return self.parts
        return set(outline.frame_of(self.page.document, self._elements(self._each) if self._each else []))

    @cached_property
    def places(self) -> set[tuple[int, str]]:
        """For each field that is found in the body, its number and the kinds of the elements around it."""
        return {
            (number, " ".join(kind_of(each) for each in (node, *node.ancestors) if _is_in_body(each)))
            for number, field in enumerate(() if self._each else self._fields)
            for node in self._elements(field)[:1]
            if _is_in_body(node)
        }

    @cached_property
    def text(self) -> str:
        return blocks.visible(self.page)

    @cached_property
    def gist(self) -> str:
        """Its words, without the numbers that a notice changes each time. Those in its headings stay."""
        headings = " ".join(each.text for each in self.page.document.select("title, h1, h2"))
        return self.text if self.is_json else headings + _DIGITS.sub("", self.text)

    def _elements(self, selector: Selector) -> list[Element]:
        with suppress(PageFault):
            return [each for each in selector.nodes(selector.root(self.page)) if isinstance(each, Element)]
        return []


def _is_in_body(node: object) -> TypeGuard[Element]:
    return isinstance(node, Element) and node.matches("body *")


class Norm:
    """What some pages of one step and site share."""

    def __init__(self, siblings: Sequence[Portrait]) -> None:
        self.siblings = siblings

    @cached_property
    def frame(self) -> set[str]:
        return self._shared(each.frame for each in self.siblings)

    @cached_property
    def core(self) -> set[str]:
        return self._shared(each.parts for each in self.siblings)

    @cached_property
    def known(self) -> set[str]:
        return set().union(*(each.parts for each in self.siblings))

    def foreign(self, page: Portrait) -> set[str]:
        """The parts that the page has in place of some that its siblings share."""
        return page.parts - self.known if self.core - page.parts else set()

    def is_unframed(self, page: Portrait) -> bool:
        """Whether it is not even built like the site's other pages."""
        lost = outline.has_lost(self.frame, page.parts)
        return lost and bool(self.foreign(page)) and (not page.places or self.is_misplaced(page))

    def is_misplaced(self, page: Portrait) -> bool:
        """Whether all that was found on it is somewhere else than on its siblings."""
        return bool(page.places) and not any(page.places & each.places for each in self.siblings)

    def asks(self, page: Portrait) -> bool:
        """Whether it has a form field in place of some of their content."""
        return any(map(outline.is_control, self.foreign(page)))

    def is_no_list(self, page: Portrait) -> bool:
        """For a page with no records: whether it is something else than the list with nothing in it."""
        if page.is_json:
            # Among many fields that are all there, a status is the record's own and not the request's.
            fields = {each for each in self.core if not outline.is_value(each)}
            is_record = len(fields & page.parts) > max(_ENVELOPE_FIELDS, len(fields) // 2)
            strange = outline.compare_answers(self.known, page.parts)[1] and not is_record
        else:
            strange = self.is_unframed(page) or self.asks(page)
        return strange and not blocks.says_no_more(page.page)

    def is_same_address(self, one: str, other: str) -> bool:
        """Whether two addresses agree in a part that tells each of the siblings from the others."""
        first, second = _address_parts(one), _address_parts(other)
        theirs = [_address_parts(each.page.url) for each in self.siblings]
        return first == second or any(
            second.get(name) == value and len({each.get(name) for each in theirs}) == len(theirs) > 1
            for name, value in first.items()
        )

    def _shared(self, sets: Iterable[Collection[str]]) -> set[str]:
        counts = Counter(part for each in sets for part in each)
        return {part for part, count in counts.items() if 3 * count > 2 * len(self.siblings)}


def is_short(page: Portrait) -> bool:
    return len(page.text) <= _SHORT_TEXT


def _address_parts(url: str) -> dict[str, str]:
    """Its query's values, and its path's segments counted from the end."""
    parts = urlsplit(url)
    segments = reversed(parts.path.strip("/").split("/"))
    return dict(parse_qsl(parts.query)) | {f"/{place}": each for place, each in enumerate(segments)}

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

from windrow.web import landings
from windrow.web.detect import outline
from windrow.web.detect.article import find_headline
from windrow.web.detect.surroundings import kind_of
from windrow.web.failure import PageFault
from windrow.web.pages import Page
from windrow.web.parse import blocks
from windrow.web.parse.html import Element, Text
from windrow.web.parse.paging import digest
from windrow.web.parse.selectors import Selector

_SHORT_TEXT = 600
_ENVELOPE_FIELDS = 4
# What a notice changes each time: ids, numbers, times and addresses. A heading's number may be a record's.
_TOKEN = re.compile(r"[A-Za-z0-9_+/=%.:-]+")
_ID = re.compile(r"(?=[\d-]*[a-f])[a-f\d-]{12,}|\d\d:\d\d:\d\d", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d]+")
# The letters in which two servings of one notice may differ besides, as by a code to copy.
_STRAY_LETTERS = 16
# The most that a notice says, in bytes of UTF-8, which weigh Chinese and English about alike.
_BRIEF, _WORDY = 400, 1200
_PLAYER = re.compile(r">(?:video|audio|embed|object)\.")
_HEADLINE = -1


class Portrait:
    """What is compared of a page. Each part is worked out when it is first asked for."""

    def __init__(self, page: Page, each: Selector | None, fields: Sequence[Selector]) -> None:
        self.page, self._each, self._fields = page, each, fields

    @cached_property
    def is_json(self) -> bool:
        """A value in a page's scripts counts only if that is what may be read."""
        selectors = [self._each] if self._each else self._fields
        reads_markup = selectors and not any(each.text.startswith("$") for each in selectors)
        if reads_markup and self.page.text.lstrip().startswith("<"):
            return False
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
    def places(self) -> dict[tuple[int, str], str]:
        """The text of each field that is found in the body, by its number and the elements around it."""
        if self._each or self.is_json:
            return {}
        found = [
            (number, node) for number, field in enumerate(self._fields) for node in self._elements(field)[:1]
        ]
        return {
            (
                number,
                " ".join(kind_of(each) for each in (node, *node.ancestors) if _is_in_body(each)),
            ): node.text
            for number, node in (*found, (_HEADLINE, find_headline(self.page.document)))
            if _is_in_body(node)
        }

    @cached_property
    def prose(self) -> list[str]:
        """The pieces of its text that are no links."""
        holders = self.page.document.select("body, body :not(a, a *, script, style, noscript, option)")
        return [child.text.strip() for each in holders for child in each.children if isinstance(child, Text)]

    @cached_property
    def text(self) -> str:
        return blocks.visible(self.page)

    @cached_property
    def headings(self) -> str:
        return _ID.sub("", " ".join(each.text for each in self.page.document.select("title, h1, h2")))

    @cached_property
    def gist(self) -> str:
        """Its words, without the ids and numbers that a notice changes each time. Those in headings stay."""
        if self.is_json:
            return self.text
        return self.headings + _TOKEN.sub(lambda found: found[0] * found[0].strip(".:").isalpha(), self.text)

    @cached_property
    def build(self) -> int:
        """The same for each serving of one notice, whatever its text."""
        return digest([self.headings, sorted(self.parts)])

    def echoes(self, other: "Portrait") -> bool:
        """Whether the two say the same, and so are no evidence for each other."""
        if self.is_json:
            return self.gist == other.gist
        if self.headings != other.headings:
            return False
        stray = set(_WORD.findall(self.gist)) ^ set(_WORD.findall(other.gist))
        return len("".join(stray).encode()) <= _STRAY_LETTERS and self.parts == other.parts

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
        return lost and bool(self.foreign(page)) and (not self._own_places(page) or self.is_misplaced(page))

    def is_misplaced(self, page: Portrait) -> bool:
        """Whether all that was found on it is somewhere else than on its siblings."""
        places = self._own_places(page)
        return bool(places) and not any(places & each.places.keys() for each in self.siblings)

    def is_notice(self, page: Portrait, landing: str, *, thin: bool) -> bool:
        """Whether a page in a record's place is none, however many others are like it."""
        if landing.startswith(landings.UPWARD) and self.is_elsewhere(landing):
            return landing == landings.HOME or bool(self.foreign(page))
        if self.is_unframed(page) and (thin or is_short(page)):
            return True
        differs = self.foreign(page) if thin else self.asks(page)
        return bool(differs) and blocks.is_headed_as_block(page.page)

    def is_odd(self, page: Portrait, landing: str) -> bool:
        """Whether it has something else where its siblings have their record."""
        if not self.foreign(page):
            return False
        has_lost_all = not self._own_places(page) and all(map(self._own_places, self.siblings))
        return self.asks(page) or self.is_misplaced(page) or has_lost_all or self.is_elsewhere(landing)

    def is_elsewhere(self, landing: str) -> bool:
        """Whether a redirect led to an address of a kind that no sibling has."""
        shapes = {landings.shape_of(each.page.url) for each in self.siblings}
        return bool(landing) and landing.removeprefix(landings.UPWARD) not in shapes

    def has_substance(self, page: Portrait, landing: str) -> bool:
        """Whether it has more of its own than a notice would: a text of some length, or a player."""
        theirs = {piece for each in self.siblings for piece in each.prose}
        said = sum(len(piece.encode()) for piece in page.prose if piece not in theirs)
        if self.asks(page) or self.is_elsewhere(landing):
            return said > _WORDY
        return said > _BRIEF or any(map(_PLAYER.search, self.foreign(page)))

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

    def _own_places(self, page: Portrait) -> set[tuple[int, str]]:
        """Of its fields, or else of its headline. What every sibling says too belongs to the frame."""
        own = {
            place
            for place, text in page.places.items()
            if any(each.places.get(place) != text for each in self.siblings)
        }
        return {place for place in own if place[0] != _HEADLINE} or own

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

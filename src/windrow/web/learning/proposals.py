"""The selectors that might lead to a place, each with how far it is trusted before it has been tried."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from windrow.web.detect.blocks import is_lasting
from windrow.web.detect.locate import LOOKS, candidates, position, steps_for, tag_of
from windrow.web.detect.paths import field_candidates, xpath_step
from windrow.web.learning.cuts import as_xpath, cuts, quoted
from windrow.web.learning.labels import Label, labels_of
from windrow.web.learning.places import Place, Scope
from windrow.web.parse.html import Element, Text
from windrow.web.parse.selectors import is_xpath

BY_LABEL = 1.0
BY_DECLARATION = 0.7
BY_MARK = 0.8
BY_SURROUNDINGS = 0.65
BY_NEIGHBOUR = 0.6
BY_KIND = 0.55
BY_WORDING = 0.5
BY_TAG = 0.45
BY_POSITION = 0.3

_COUNTED = re.compile(r":nth-(?!col)|:(?:first|last)-|\[(?:\d+|last\(\)[^\]]*)\]|[+~] ")
_MARK = re.compile(
    r"[#.]([^\W\d][\w-]*)|\bh1\b|@class"
    r"|\[(?!class\]|width|height|v?align|bgcolor|cell|colspan)[\w-]+[*^]?="
)
_MARK_VALUE = re.compile(r"[^\W\d][\w:. -]{1,40}")
_MOST_SCOPES = 3


@dataclass(frozen=True)
class Proposal:
    selector: str
    trust: float
    label: Label | None = None

    @property
    def is_guess(self) -> bool:
        """Whether it goes by words that may be data."""
        return not self.label.sure if self.label else self.trust == BY_WORDING


def propose(place: Place, scope: Scope) -> Iterator[Proposal]:
    for label in labels_of(place, scope):
        for rank, start in enumerate(islice(_starts(place.element, scope), None if label.sure else 2)):
            trust = (BY_LABEL if label.sure else BY_NEIGHBOUR) - 0.02 * rank
            for selector in _finished(f"{start}//{label.path}", place, scope, at_line=True):
                yield Proposal(selector, trust, label)
    for rank, path in enumerate(dict.fromkeys(_paths(place.element, scope))):
        for selector in _finished(path, place, scope):
            yield Proposal(selector, trust_in(path) - 0.0005 * rank)
    for path in _by_wording(place, scope):
        yield from (Proposal(selector, BY_WORDING) for selector in _finished(path, place, scope))


def trust_in(selector: str) -> float:
    """By how it is written."""
    if re.search(r"normalize-space\(\)|contains\(\.|\. ?= ?[\"']|:nth-col|^::(?:label|record)", selector):
        return BY_LABEL
    if _COUNTED.search(selector):
        return BY_POSITION
    last = re.split(r"[ /](?![^\[]*\])", selector)[-1]
    if _is_marked(last) or selector in (".", ""):
        return BY_MARK
    if _is_marked(selector):
        return BY_SURROUNDINGS
    # A badge that a later page adds has a class. So may a link or a picture, and still be the same field.
    return BY_KIND if ":not([class])" in last and not last.startswith(("a:", "img:")) else BY_TAG


def _is_marked(selector: str) -> bool:
    return any(not (mark[1] and LOOKS.fullmatch(mark[1])) for mark in _MARK.finditer(selector))


def _finished(path: str, place: Place, scope: Scope, *, at_line: bool = False) -> Iterator[str]:
    """From the path of an element to selectors of the value in it."""
    attribute = place.attribute
    if attribute and not re.fullmatch(r"[a-z][\w-]*", attribute):
        return
    if place.is_whole and (at_line or place.line is None) and not is_xpath(path):
        yield f"{path}::attr({attribute})" if attribute else path
        return
    if (xpath := as_xpath(path, within_record=scope.record is not None)) is None:
        return
    if attribute:
        xpath = f"@{attribute}" if xpath == "." else f"{xpath}/@{attribute}"
    elif place.line is not None and not at_line:
        lines = [each for each in place.element.children if isinstance(each, Text) and each.data.strip()]
        xpath += f"/text()[normalize-space()][{lines.index(place.line) + 1}]"
    if place.is_whole:
        yield xpath
    else:
        yield from (start + xpath + end for start, end in cuts(place))


def _lineage(element: Element, scope: Scope) -> list[Element]:
    """Its ancestors inside the scope, the nearest first."""
    found = []
    for each in element.ancestors if element != scope.record else ():
        if each == scope.record or not isinstance(each, Element) or each.tag == "html":
            break
        found.append(each)
    return found


def _starts(element: Element, scope: Scope) -> Iterator[str]:
    """Where to look for a label: anywhere, or only in the part of the page that has it now."""
    start = "" if scope.record is None else "."
    yield start
    named = (each for each in _lineage(element, scope) if each.attr("id") or each.attr("class"))
    for ancestor in islice(named, _MOST_SCOPES + 1):
        id_ = ancestor.attr("id") or ""
        yield f"{start}//" + (f'*[@id = "{id_}"]' if is_lasting(id_) else xpath_step([ancestor]))


def _paths(element: Element, scope: Scope) -> Iterator[str]:
    if scope.record is not None and scope.record not in element.ancestors:
        yield from field_candidates(
            {scope.record: element}
        )  # the record itself, or a sibling that follows it
        return
    marks = _marks(element, scope)
    yield from marks
    if scope.record is None:
        yield from islice(candidates([element]), 16)
    else:
        yield from field_candidates({scope.record: element})
    own = marks[0] if marks else tag_of(element) + ("" if element.attr("class") else ":not([class])")
    lineage = _lineage(element, scope)
    anchors = [(depth, mark) for depth, each in enumerate(lineage) for mark in _marks(each, scope)[:2]]
    top = (len(lineage), "" if scope.record is not None else "html")
    for depth, anchor in [*anchors[: _MOST_SCOPES + 1], top]:
        route = [*reversed(lineage[:depth]), element]
        if anchor:
            yield f"{anchor} {own}"
        yield " > ".join([anchor, *(steps_for([each])[0] for each in route[:-1]), own]).strip()
        for from_end in (False, True):
            yield " > ".join([anchor, *(_counted(each, from_end) for each in route)]).strip()
    if scope.record is not None and (rivals := _later_rivals(element)) and element.parent != scope.record:
        # The second of three is not the second of two.
        step = f"{tag_of(element)}[{position(element)}][following-sibling::{tag_of(element)}[{rivals}]]"
        yield f".//{xpath_step(lineage[:1])}/{step}"


def _marks(element: Element, scope: Scope) -> list[str]:
    """Simple selectors that say what an element is."""
    tag = tag_of(element)
    found = [step for step in steps_for([element]) if _is_marked(step)]
    if scope.record is not None:  # there, other attributes are data that only this page's records may share
        return found
    for name in element.attrs:
        value = element.attr(name) or ""
        names_it = name in ("property", "rel") or re.fullmatch(r"data-[\w-]+", name)
        if names_it and _MARK_VALUE.fullmatch(value) and not re.search(r"\d\d", value):
            found.append(f'{tag}[{name}="{value}"]')
    if folder := re.match(r"(?:\w+://[^/]+)?(/[a-z_-]{2,30}/)", element.attr("href") or ""):
        found.append(f'{tag}[href*="{folder[1]}"]')
    return found[:6]


def _later_rivals(element: Element) -> int:
    return sum(isinstance(each, Element) and each.tag == element.tag for each in element.next_siblings)


def _counted(element: Element, from_end: bool) -> str:
    before, after = position(element), _later_rivals(element) + 1
    if before == after == 1:
        return tag_of(element)
    return tag_of(element) + (f":nth-last-of-type({after})" if from_end else f":nth-of-type({before})")


def wording_of(value: str) -> list[str]:
    """The words between a value's numbers, such as 人付款, which its like may share. The last comes first."""
    pieces = [piece.strip() for piece in re.split(r"[\d.,]*\d", value)]
    return [piece for piece in pieces[:0:-1] + pieces[:1] if 0 < len(piece) <= 20] if len(pieces) > 1 else []


def _by_wording(place: Place, scope: Scope) -> Iterator[str]:
    parent = place.element.parent
    if place.attribute or place.element == scope.record or not isinstance(parent, Element):
        return
    start = (
        "." if parent == scope.record else f"{'' if scope.record is None else '.'}//{xpath_step([parent])}"
    )
    for words in wording_of(place.text)[:3]:
        yield f"{start}/{tag_of(place.element)}[contains(., {quoted(words)})]"

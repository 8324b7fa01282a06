"""A list's selectors, which were chosen on its first page, tried on the pages that follow."""

import re
from collections.abc import Sequence

from windrow.flow.escaping import literal
from windrow.web.detect.bare_titles import or_own_text
from windrow.web.learning.cuts import compiled, holders
from windrow.web.learning.fields import Example, Learner
from windrow.web.learning.lists import sample_of, scopes_of
from windrow.web.learning.places import Scope, pointed_at
from windrow.web.pages import Page
from windrow.web.parse.html import text_of

_STRUCK = "del, s, strike"
# Addresses, values by their labels and a table's columns do not shift.
_STEADY = re.compile(r"::|@href|@src|starts-with\(|:nth-col\(|\$\{")


def refined(pages: Sequence[Page], each: str, fields: dict[str, str]) -> dict[str, str]:
    """A selector changes only for one that gives the same on the first page, and no fewer values later."""
    scopes = sample_of(scopes_of(pages, each))
    records = [(scope.record, scope.page) for scope in scopes if scope.record is not None]
    better = {}
    for name, selector in fields.items():
        if records and not _STEADY.search(selector):
            selector = _relearned(selector, scopes) or selector
        is_link = re.search(r"(?:^|\s)a(?:[.:]\S+)?$", selector) and not re.search("href|::link", selector)
        better[name] = or_own_text(selector, records) if is_link else selector
    return better


def _relearned(selector: str, scopes: list[Scope]) -> str | None:
    old = _values(selector, scopes)
    first = next((scope for scope, value in zip(scopes, old, strict=True) if value), None)
    if first is None or not (found := holders(selector, first)):
        return None
    element = found[0]
    if any(each.select_one(_STRUCK) for scope in scopes for each in holders(selector, scope)[:1]):
        # A former price has come to stand beside the price.
        inner = (each for each in element.select("*") if text_of(each) == text_of(element))
        element = next(inner, element)
    examples = [Example(first, [pointed_at(first.page, element)])]
    learned = Learner(scopes).learn(examples)
    if learned is None:
        return None
    changes = [
        (scope, before, after)
        for scope, before, after in zip(scopes, old, _values(learned.selector, scopes), strict=True)
        if before != after
    ]
    loses = any(
        scope.page is scopes[0].page or not after or (element is found[0] and after in (before or ""))
        for scope, before, after in changes
    )
    return literal(learned.selector) if changes and not loses else None


def _values(selector: str, scopes: list[Scope]) -> list[str | None]:
    return [compiled(selector, True).first(scope.node, scope.page) for scope in scopes]

"""What a page says of itself by labels, JSON-LD and the like, as a second opinion on where a value stands."""

import re

from windrow.web.detect.kinds import JOB_KINDS
from windrow.web.detect.record.reading import facts_in, labels_in, reading_of
from windrow.web.learning.cuts import compiled
from windrow.web.learning.likeness import Sighting
from windrow.web.learning.places import Scope, plain
from windrow.web.parse.html import Element

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def statements(scope: Scope) -> dict[str, Sighting]:
    """By the selectors that give them."""
    values = {f"::label({name})": value for name, value in labels_in(scope.node).items()}
    if scope.record is None:
        values |= {f"::record({name})": value for name, value in facts_in(scope.node).items()}
    root = scope.record or scope.page.document.root
    assert isinstance(root, Element)
    found = {}
    for selector, value in values.items():
        text = compiled(selector, False).first(scope.node, scope.page) if value.is_address else value.text
        if text:
            found[selector] = Sighting(scope, value.element or root, text)
    return found


def label_in(selector: str) -> str:
    return selector.removeprefix("::label(")[:-1] if selector.startswith("::label(") else ""


def names_field(selector: str) -> bool:
    """Whether a statement says which field its value is, so that it is no other."""
    return bool(label_in(selector)) or selector in (f"::record({kind})" for kind in JOB_KINDS)


def is_set_aside(found: Sighting) -> bool:
    """Whether it stands in its page's frame, comments or suggestions."""
    if found.scope.record is not None:
        return False
    around = {found.element, *found.element.ancestors}
    return any(block.element in around for block in reading_of(found.scope.page.document).asides.blocks)


def bears_out(statement: str, shown: str) -> bool:
    """Whether a shown value is the stated one, perhaps with a label, a unit or another number format."""
    stated, text = plain(statement), plain(shown)
    if stated == text:
        return True
    if _NUMBER.fullmatch(stated):
        return _digits(stated) in map(_digits, _NUMBER.findall(text)) and len(text) < len(stated) + 20
    return len(stated) > 1 and stated in text and len(text) <= len(stated) + 15


def _digits(number: str) -> str:
    return re.sub(r"\D", "", re.sub(r"[.,]0{1,2}$|(?<=[.,]\d)0$", "", number))

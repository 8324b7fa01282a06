"""How like an example a value is that a selector found elsewhere."""

import re
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import islice, pairwise

from windrow.web.detect.blocks import lasting_classes
from windrow.web.detect.locate import LOOKS
from windrow.web.learning.labels import sure_name
from windrow.web.learning.places import Place, Scope, place_in, plain
from windrow.web.parse.html import Element, text_of

_RUN = re.compile(r"(\d+)|([\u2e80-\u9fff]+)|([^\W\d]+(?:\s+[^\W\d]+)*)|\S")
_MOST_RIVALS = 30


class Sighting:
    """A value, with what surrounds it."""

    def __init__(self, scope: Scope, element: Element, value: str, place: Place | None = None) -> None:
        self.scope, self.element, self.value, self._place = scope, element, value, place

    @cached_property
    def label(self) -> str:
        place = self._place or place_in(self.element, self.value) or Place(self.element, "", "", "src")
        return plain(sure_name(place, self.scope))

    @cached_property
    def classes(self) -> set[str]:
        """Those that say what it is."""
        return {name for name in lasting_classes(self.element.attr("class")) if not LOOKS.fullmatch(name)}

    @cached_property
    def surroundings(self) -> set[tuple[int, str]]:
        marks = set()
        for level, each in enumerate((self.element, *islice(self.element.ancestors, 4))):
            if isinstance(each, Element):
                names = (each.tag, each.attr("itemprop") or "", *lasting_classes(each.attr("class")))
                marks |= {(level, name) for name in names if name}
        return marks

    @cached_property
    def rivals(self) -> list[str]:
        """The texts of its siblings that only position tells from it."""
        element, kind = self.element, self.element.attr("class")
        while isinstance(parent := element.parent, Element) and element != self.scope.record:
            alike = [
                each
                for each in parent.children
                if isinstance(each, Element) and (each.tag, each.attr("class")) == (element.tag, kind)
            ]
            if len(alike) > 1 or plain(parent.text) != plain(element.text):
                return [text_of(each) for each in alike[:_MOST_RIVALS] if each != element]
            element, kind = parent, parent.attr("class")
        return []

    def stands_beside_one_like(self, other: "Sighting") -> bool:
        """Whether the other is of another kind, which this one's own page or record has as well."""
        kind, parent = (other.element.tag, other.element.attr("class")), self.element.parent
        if parent is None or self.element == self.scope.record or other.classes == self.classes:
            return False
        siblings = (each for each in parent.children if isinstance(each, Element) and each != self.element)
        return any((each.tag, each.attr("class")) == kind for each in siblings)

    def shared_surroundings(self, other: "Sighting") -> float:
        return len(self.surroundings & other.surroundings) / len(self.surroundings | other.surroundings)


@lru_cache(maxsize=4096)
def likeness(one: str, other: str) -> float:
    """From 0 to 1, by the order of digits, letters and signs, by length, and by shared wording."""
    shape = SequenceMatcher(None, _shape(one), _shape(other), autojunk=False).ratio()
    length = min(len(one), len(other)) / max(len(one), len(other), 1)
    pairs, others = (set(pairwise(re.sub(r"\d+", "0", f" {text[:200]} "))) for text in (one, other))
    return 0.5 * shape + 0.2 * length + 0.3 * len(pairs & others) / len(pairs | others)


def _shape(text: str) -> str:
    return "".join(
        "09中a"[run.lastindex] if run.lastindex else run[0] for run in islice(_RUN.finditer(text), 16)
    )

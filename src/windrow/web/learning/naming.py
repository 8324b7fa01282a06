"""A name for the column of a value that has no label."""

import re

from windrow.web.detect.locate import LOOKS, shared_classes
from windrow.web.detect.names import kind_of
from windrow.web.learning.labels import header_of
from windrow.web.learning.places import Place
from windrow.web.parse.html import text_of

# In "13人付款", the words say what is counted.
_COUNTED = re.compile(r"[\d.,]+[万亿]?\+?\s*([^\W\d]{3,12})")


def counted_thing(value: str) -> str:
    return counted[1] if (counted := _COUNTED.fullmatch(value)) else ""


def name_of(place: Place) -> str:
    element = place.element
    if place.attribute:
        return {"href": "link", "src": "image"}.get(place.attribute, place.attribute)
    cell = element.closest("td")
    header = None if cell is None else header_of(cell)
    if header is not None and (words := text_of(header).split()):
        return " ".join(words)
    if element.closest("h1") is not None:
        return "title"
    classes = (re.sub(r"\W+", "_", name) for name in shared_classes([element]) if not LOOKS.fullmatch(name))
    names = [kind_of(place.value), counted_thing(place.value), *classes, "text"]
    return next(name for name in names if len(name) > 2)

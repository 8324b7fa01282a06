"""The labelled values of a page that earn a column, and all that ::label can ask for."""

from collections.abc import Iterator
from typing import NamedTuple

from windrow.web.detect.record.content import Value
from windrow.web.detect.record.parties import OF, in_need_of_party
from windrow.web.detect.record.reading import Reading, labels_in, reading_of
from windrow.web.parse.html import Document, Element


class Labelled(NamedTuple):
    names: tuple[str, ...]  # by which ::label finds it, the surest first
    value: Value
    is_in_prose: bool  # another column holds it already


def column_name(label: str) -> str:
    """A party and its label are joined as stacked headers are."""
    return label.replace(OF, " ")


def labelled_columns(reading: Reading) -> Iterator[Labelled]:
    """In the order of the page, with its tables last."""
    owned = {pair: name for name, pair in reading.owned.items()}
    needed = in_need_of_party(reading.owned)
    numbered = {pair: name for name, pair in reading.pairs.items()}
    for pair in sorted({*numbered, *needed}, key=lambda each: each.label):
        names = dict.fromkeys(filter(None, (needed.get(pair), numbered.get(pair), owned.get(pair))))
        yield Labelled(tuple(names), reading.content.value(pair.value), reading.is_in_prose(pair.label))
    for name, (value, table) in reading.tables.items():
        if name not in reading.pairs and not reading.is_in_prose(table):
            yield Labelled((name,), value, is_in_prose=False)


def value_of_label(scope: Document | Element, name: str) -> Value | None:
    if (found := labels_in(scope).get(name)) or not isinstance(scope, Document):
        return found
    reading = reading_of(scope)
    if OF in name:
        return reading.content.value(reading.owned[name].value) if name in reading.owned else None
    return reading.tables[name][0] if name in reading.tables else None

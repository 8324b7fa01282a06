"""Learns a value whose label stands once for each party of a notice, such as the buyer's phone."""

from collections.abc import Sequence

from windrow.web.detect.record.columns import column_name, value_of_label
from windrow.web.detect.record.parties import OF, in_need_of_party
from windrow.web.detect.record.reading import reading_of
from windrow.web.learning.labels import sure_name
from windrow.web.learning.places import Place, Scope, likeliest, plain


def learn_by_party(
    scopes: Sequence[Scope], examples: Sequence[tuple[Scope, Sequence[Place]]]
) -> tuple[str, str, list[str]] | None:
    """The selector, its name and its values. None unless the examples are of a party that most pages name."""
    names = {_name_of(scope, places) for scope, places in examples}
    if len(names) > 1 or not (name := names.pop()):
        return None
    party = name.partition(OF)[0] + OF
    owned = (reading_of(scope.page.document).owned for scope in scopes)
    if 2 * sum(any(each.startswith(party) for each in some) for some in owned) <= len(scopes):
        return None
    values = [found.text for scope in scopes if (found := value_of_label(scope.node, name))]
    return f"::label({name})", column_name(name), values


def _name_of(scope: Scope, places: Sequence[Place]) -> str:
    place = likeliest(places)[0]
    if scope.record is not None or not sure_name(place, scope):
        return ""
    reading = reading_of(scope.page.document)
    for pair, name in in_need_of_party(reading.owned).items():
        text, element, _ = reading.content.value(pair.value)
        is_there = element == place.element or (element is not None and place.element in element.ancestors)
        if is_there and plain(text) == plain(place.value):
            return name
    return ""

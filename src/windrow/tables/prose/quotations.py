"""Whether a text bears out what a model says of it."""

import re
from collections.abc import Sequence
from contextlib import suppress

from windrow.tables.prose.labels import Cited, LabelReader, Source
from windrow.tables.prose.synonyms import GROUPS
from windrow.tables.prose.values import Found, Kind, folded, values_in
from windrow.tables.values import numbers
from windrow.tables.values.work import BadValue

_LONGEST_QUOTE = 500
_AROUND = 40  # characters that may change what a quoted number means, as a unit does


def borne_out(source: Source, kind: Kind, value: str, quote: str) -> Cited | None:
    """The value as the text has it, if the quotation is in the text and the value is in the quotation."""
    if not (value.strip() and quote.strip()) or len(quote) > _LONGEST_QUOTE:
        return None
    for place in _loosely(quote).finditer(source.folded):
        if kind == "text":
            whole = (each for each in _loosely(value).finditer(source.folded, *place.span()))
            spans = [each.span() for each in whole if not _cuts_a_word(source.folded, *each.span())]
            found = [Found(source.quote(*span), *span) for span in spans]
        else:
            found = [
                each
                for each in _values_at(source, kind, *place.span())
                if _is_meant(source, each, kind, value)
            ]
        if found:
            return Cited(found[0].value, source.quote(place.start(), max(place.end(), found[0].end)))
    return None


def belongs_elsewhere(cited: Cited, kind: Kind, labels: Sequence[str]) -> bool:
    """Whether the quotation gives the value to another usual field only: 预算200万元 is no award."""
    if not any(label in group for group in GROUPS for label in labels):
        return False  # a field of the user's own may mean any of them
    others = [label for group in GROUPS if not {*group} & {*labels} for label in group]
    names_it = any(folded(label).casefold() in folded(cited.quote).casefold() for label in labels)
    labelled = LabelReader(others, kind).read(Source(cited.quote))
    return not names_it and any(each.value == cited.value for each in labelled)


def _loosely(text: str) -> re.Pattern[str]:
    """Models change spaces, case and the width of marks."""
    return re.compile(r"\s*".join(map(re.escape, "".join(folded(text).split()))), re.IGNORECASE)


def _cuts_a_word(text: str, start: int, end: int) -> bool:
    edges = (text[max(0, at - 1) : at + 1] for at in (start, end))
    return any(len(edge) == 2 and edge.isascii() and edge.isalnum() for edge in edges)


def _values_at(source: Source, kind: Kind, start: int, end: int) -> list[Found]:
    """Those that begin in the quotation, read with what stands around it: 28.5 may be cut from 128.5万."""
    left = max(source.folded.rfind("\n", 0, start) + 1, start - _AROUND)
    right = end + len(source.folded[end : end + _AROUND].partition("\n")[0])
    return [each for each in source.values_between(left, right, kind) if start <= each.start < end]


def _is_meant(source: Source, found: Found, kind: Kind, value: str) -> bool:
    """The model may have copied the value, with or without its unit, or worked it out."""
    said = folded(value)
    if kind in ("date", "datetime"):
        days = values_in(source.folded[found.start : found.end], "date")
        moments = [each.value for each in values_in(said, kind)]
        has_no_time = not re.search("[:点时]", said)
        same_day = [each.value for each in values_in(said, "date")] == [each.value for each in days]
        return moments == [found.value] or (has_no_time and same_day)
    if [each.value for each in values_in(said, kind)] == [found.value]:
        return True
    figure = re.match(r"[\d,.]*\d", source.folded[found.start : found.end])
    with suppress(BadValue):
        return figure is not None and numbers.read(said) == numbers.read(figure[0])
    return False

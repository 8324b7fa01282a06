"""A page about one thing as one row."""

from collections import Counter
from collections.abc import Collection, Sequence

from windrow.web.detect.listing import Listing
from windrow.web.detect.names import unique
from windrow.web.detect.record.columns import column_name, labelled_columns
from windrow.web.detect.record.reading import reading_of
from windrow.web.pages import Page
from windrow.web.parse.selectors import name_meant

_MOST_FIELDS = 200
_FIRST = ("title", "price", "date")
_LAST = ("text", "attachments", "attachment_names")


def find_record(page: Page) -> Listing | None:
    """The page as one row, whatever else it holds. Its selectors hold on the site's other pages."""
    fields = record_fields([page])
    return Listing(None, fields, known=known_by(fields)).on(page) if fields else None


def record_fields(pages: Sequence[Page], known: Collection[str] = ()) -> dict[str, str]:
    """A selector for each value that the pages have, but for the `known` labels.

    A label in a text must be on more than one of them.
    """
    facts: dict[str, None] = {}
    labels: Counter[str] = Counter()
    for page in pages:
        reading = reading_of(page.document)
        facts |= dict.fromkeys(name for name in reading.facts if not reading.is_spare(name))
        for each in labelled_columns(reading):
            if not any(name in known for name in each.names):
                labels[next(filter(labels.get, each.names), each.names[0])] += 1 if each.is_in_prose else 2
    steady = [name for name, weight in labels.items() if weight > 1 or len(pages) == 1]
    rest = sorted((name for name in facts if name not in _FIRST), key=_LAST.__contains__)
    fields: dict[str, str] = {}
    for kind, names in (("record", filter(facts.__contains__, _FIRST)), ("label", steady), ("record", rest)):
        for name in list(names)[:_MOST_FIELDS]:
            fields[unique(column_name(name), fields)] = f"::{kind}({name})"
    return fields


def known_by(fields: dict[str, str]) -> list[str]:
    """The names that the fields' ::label and ::record selectors ask for."""
    return list(dict.fromkeys(filter(None, map(name_meant, fields.values()))))

"""A page about one thing as one row."""

from collections.abc import Iterable, Sequence

from windrow.web.detect.listing import Listing
from windrow.web.detect.names import unique
from windrow.web.detect.record.reading import Reading, reading_of
from windrow.web.pages import Page

_MOST_FIELDS = 200
_LAST = ("text", "attachments", "attachment_names")


def find_record(page: Page) -> Listing | None:
    """The page as one row, whatever else it holds. Its selectors hold on the site's other pages."""
    fields = record_fields([page])
    return Listing(None, fields).on(page) if fields else None


def record_fields(pages: Sequence[Page]) -> dict[str, str]:
    """A selector for each value that any of the pages has."""
    facts: dict[str, None] = {}
    labels: dict[str, None] = {}
    for page in pages:
        reading = reading_of(page.document)
        facts |= dict.fromkeys(_new_facts(reading))
        labels |= dict.fromkeys(reading.pairs)
    first = [name for name in facts if name in ("title", "price", "date")]
    selectors = [
        *((name, f"::record({name})") for name in first),
        *((name, f"::label({name})") for name in list(labels)[:_MOST_FIELDS]),
        *((name, f"::record({name})") for name in sorted(facts, key=_LAST.__contains__) if name not in first),
    ]
    fields: dict[str, str] = {}
    for name, selector in selectors:
        fields[unique(name, fields)] = selector
    return fields


def _new_facts(reading: Reading) -> Iterable[str]:
    """Those that do not repeat the title or a labelled value."""
    facts = reading.facts
    values = [each.value for each in reading.pairs.values() if not each.is_section]
    repeated = {
        "name": "title" in facts and "name" in facts and facts["name"].text == facts["title"].text,
        "price": reading.price in values,
    }
    return [
        name for name in facts if not repeated.get(name) or name in reading.declared.values.keys() - {"name"}
    ][:_MOST_FIELDS]

"""A page about one thing as one row, and whether a page is one."""

from collections.abc import Iterable, Iterator, Sequence

from windrow.web.detect.blocks import Block
from windrow.web.detect.listing import Listing
from windrow.web.detect.names import unique
from windrow.web.detect.record.content import Span, size_of
from windrow.web.detect.record.reading import Reading, reading_of
from windrow.web.pages import Page
from windrow.web.parse.selectors import compile_selector

_MOST_FIELDS = 200
_LONG_LIST = 10
_MOST_ROWS_OF_LABELS = 40  # a glossary has more
_SLIGHT = 12  # a list's score
# Measures of substance.
_SOME, _MUCH = 3, 5
_DECLARED = {"thing": 8, "article": 3, "": 0}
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
        "price": reading.price and any(value == reading.price for value in values),
    }
    return [
        name for name in facts if not repeated.get(name) or name in reading.declared.values.keys() - {"name"}
    ][:_MOST_FIELDS]


def is_record(page: Page, lists: Iterable[Listing]) -> bool:
    """Whether the page is about one thing, and not there for the likeliest of its `lists`."""
    reading = reading_of(page.document)
    if not reading.headline and not reading.declared.kind:
        return False
    substance = _substance(reading, reading.content.spans[reading.body])
    if substance < _SOME:
        return False
    blocks = {block.element: block for block in reading.body.walk()}
    listing = next((each for each in lists if not each.marginal), None)
    if listing is None or listing.each is None:
        return True
    heads = [blocks[each] for each in compile_selector(listing.each).nodes(page.document) if each in blocks]
    return not heads or _yields(reading, listing, heads)


def _yields(reading: Reading, listing: Listing, heads: list[Block]) -> bool:
    """Whether a list is only a part of the record, or stands beside it."""
    content, is_thing = reading.content, reading.declared.kind == "thing"
    shown = [content.spans[head] for head in heads if head in content.spans]
    # What follows a list's first record may be the other records' values.
    start = next(span.end for span in _spans_before(reading, heads[0]))
    above = _substance(reading, Span(0, start))
    if 2 * sum(map(reading.asides.is_about_others, heads)) > len(heads):
        return above >= (_MUCH if listing.paged else _SOME)
    if is_thing and not reading.asides.spine.isdisjoint(heads):
        return True  # they are the parts of the page
    if listing.paged and (listing.link or len(heads) >= _LONG_LIST):
        return is_thing and above >= _DECLARED["thing"] + _SOME
    if is_thing:
        return above > _DECLARED["thing"] or len(heads) < _LONG_LIST or not listing.link
    size = sum(head.size for head in heads)
    labels = [each.label for each in reading.pairs.values()]
    if not listing.link and sum(any(map(span.holds, labels)) for span in shown) >= 0.6 * len(heads):
        return len(heads) <= _MOST_ROWS_OF_LABELS and not any(name.endswith("_3") for name in reading.pairs)
    own = size_of(content.of(Span(reading.title.start, len(content.text)))) - sum(
        size_of(content.of(each)) for each in shown
    )
    is_labelled = sum(label.start < start for label in labels) >= _MUCH
    if len(heads) >= _LONG_LIST and size > own * (2 if is_labelled or reading.declared.kind else 0.5):
        return False  # the rest only introduces it
    if reading.text and all(map(reading.text.holds, shown)) and shown and not listing.link:
        return (above >= 1 and (own > size / 2 or len(listing.fields) < 3)) or bool(reading.declared.kind)
    if listing.link:
        return above >= _MUCH
    return above >= (_MUCH if len(listing.fields) > 2 else _SOME) or listing.score < _SLIGHT


def _spans_before(reading: Reading, head: Block) -> Iterator[Span]:
    """The text that the record's content has before a block, the nearest first."""
    spans = reading.content.spans
    for block in head.lineage():
        earlier = block.parent.children[: block.parent.children.index(block)] if block.parent else []
        yield from (spans[each] for each in reversed(earlier) if each in spans and each.size)
    yield Span(0, 0)


def _substance(reading: Reading, within: Span) -> float:
    """How much a part of the page says about its subject. A labelled value counts one."""
    content, score = reading.content, float(_DECLARED[reading.declared.kind])
    for pair in reading.pairs.values():
        # A row of links after a label is a list's filter.
        is_filter = content.linked(pair.value) > 0.6 and content.holder(pair.value).links > 2
        if within.holds(pair.label) and not is_filter:
            score += min(3, size_of(content.of(pair.value)) / 80) if pair.is_section else 1
    if reading.text and reading.text.start < within.end:
        score += min(
            6, size_of(content.of(Span(reading.text.start, min(within.end, reading.text.end)))) / 120
        )
    return score + (3 if reading.price and within.holds(reading.price) else 0)

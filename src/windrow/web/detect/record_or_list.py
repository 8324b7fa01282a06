"""Tells a page about one thing from a page that is there for its list. Most pages have some of both."""

from collections.abc import Iterable

from windrow.web.detect.blocks import Block
from windrow.web.detect.listing import Listing
from windrow.web.detect.record.content import Span, size_of
from windrow.web.detect.record.reading import Reading, reading_of
from windrow.web.pages import Page
from windrow.web.parse.selectors import compile_selector

_FEW, _LONG_LIST = 4, 10
_ENDLESS_LIST = 300  # a page with one need not be read a second time
# A glossary or a list of questions has more, or longer ones.
_MOST_ROWS_OF_LABELS, _LONGEST_ROW_OF_LABELS = 40, 100
# Measures of substance, in which a labelled value counts one.
_SOME, _MUCH = 3, 5
_DECLARED = {"thing": 8, "article": 3, "": 0}


def is_record(page: Page, lists: Iterable[Listing]) -> bool:
    """`lists` are the page's own, the likeliest first."""
    listing = next((each for each in lists if not each.marginal), None)
    may_declare = page.document.select_one('[itemscope], script[type*="ld+json" i]')
    if listing and len(listing.rows) >= _ENDLESS_LIST and not may_declare:
        return False
    reading = reading_of(page.document)
    if not (reading.headline or reading.declared.kind):
        return False
    if _DECLARED[reading.declared.kind] + sum(_substance(reading, len(reading.content.text))) < _SOME:
        return False
    if listing is None or listing.each is None:
        return True
    blocks = {block.element: block for block in reading.body.walk()}
    heads = [blocks[each] for each in compile_selector(listing.each).nodes(page.document) if each in blocks]
    return not heads or _Rivalry(reading, listing, heads).record_wins()


class _Rivalry:
    def __init__(self, reading: Reading, listing: Listing, heads: list[Block]) -> None:
        self.reading, self.listing, self.heads = reading, listing, heads
        content = reading.content
        self.shown = [content.spans[head] for head in heads if head in content.spans]
        self.is_long = len(heads) >= _LONG_LIST
        self.is_above = reading.headline is not None and heads[-1].start < reading.headline.start
        # What follows a list's first record may be the values of its other records.
        self.values, self.prose = _substance(reading, len(content.text) if self.is_above else self._start())
        self.substance = self.values + self.prose + _DECLARED[reading.declared.kind]
        self.size = sum(head.size for head in heads)
        below = Span(reading.title.start, len(content.text))
        self.own = size_of(content.of(below)) - sum(size_of(content.of(each)) for each in self.shown)

    def record_wins(self) -> bool:
        reading, listing = self.reading, self.listing
        if 2 * sum(map(reading.asides.is_about_others, self.heads)) > len(self.heads):
            return self.substance >= (_MUCH if listing.paged else _SOME)
        is_thing = reading.declared.kind == "thing"
        if is_thing and not reading.asides.spine.isdisjoint(self.heads):
            return True  # they are the parts of the page
        sections = [each.label for each in reading.pairs.values() if each.is_section]
        if (
            len(self.heads) < _FEW
            and self.substance
            and any(span.holds(each) for span in self.shown for each in sections)
        ):
            return not any(name.endswith("_2") for name in reading.pairs)  # they are its sections
        if listing.paged and (listing.link or self.is_long):
            return is_thing and self.values + self.prose >= _SOME
        if is_thing:
            # A range of products is declared with its highest price, or with none.
            is_one = "price" in reading.declared.values and "highPrice" not in reading.declared.values
            return is_one or self.values + self.prose > 0 or not (self.is_long and listing.link)
        return self._beats_links() if listing.link else self._beats_plain_rows()

    def _beats_links(self) -> bool:
        """Against other pages' headlines or cards."""
        has_byline = "date" in self.reading.facts or self.values >= 2 or bool(self.reading.declared.kind)
        is_article = self.prose >= 1.5 and has_byline and self.reading.text is not None
        is_data = self.heads[0].tag == "tr" and len(self.listing.fields) > 4
        if (self.values >= _MUCH or is_article) and not (is_data and self.is_long):
            return True
        return self.substance >= _MUCH and not self._only_introduces()

    def _beats_plain_rows(self) -> bool:
        """Against rows that may well be the record's own labels, paragraphs or small table."""
        reading, count = self.reading, len(self.heads)
        labels = [each.label for each in reading.pairs.values()]
        if sum(any(map(span.holds, labels)) for span in self.shown) >= 0.6 * count:
            repeated = sum(name.endswith("_2") for name in reading.pairs)
            is_glossary = count > _MOST_ROWS_OF_LABELS or self.size > _LONGEST_ROW_OF_LABELS * count
            return self.substance >= _SOME or not (is_glossary or 4 * repeated >= len(labels))
        if self._only_introduces():
            return False
        is_table = len(self.listing.fields) > 2
        if reading.text and self.shown and all(map(reading.text.holds, self.shown)):
            return self.substance >= 1 and (not is_table or 2 * self.own > self.size)
        return self.substance >= (_MUCH if is_table else _SOME)

    def _only_introduces(self) -> bool:
        is_firm = self.values >= _MUCH or bool(self.reading.declared.kind)
        if self.values < 2 and not self.reading.declared.kind and "date" not in self.reading.facts:
            is_paragraphs = len(self.listing.fields) < 3 and not self.listing.link
            return len(self.heads) >= _FEW and 4 * self.size > self.own and not is_paragraphs
        return self.is_long and self.size > self.own * (2 if is_firm else 1)

    def _start(self) -> int:
        """Where in the record's content the list stands, or would if it were not left out."""
        spans = self.reading.content.spans
        for block in self.heads[0].lineage():
            earlier = block.parent.children[: block.parent.children.index(block)] if block.parent else []
            if ends := [spans[each].end for each in earlier if each in spans and each.size]:
                return ends[-1]
        return 0


def _substance(reading: Reading, end: int) -> tuple[float, float]:
    """How much the page says about its subject up to a place: in values, and in prose."""
    content, values, prose = reading.content, 0.0, 0.0
    for pair in (each for each in reading.pairs.values() if each.label.start < end):
        if pair.is_section:
            prose += min(3, size_of(content.of(Span(pair.value.start, min(end, pair.value.end)))) / 80)
        elif content.linked(pair.value) < 0.6 or content.holder(pair.value).links < 3:  # else a list's filter
            values += 1
    if reading.text:
        prose += min(6, size_of(content.of(Span(reading.text.start, min(end, reading.text.end)))) / 120)
    return values + (3 if reading.price and reading.price.end <= end else 0), prose

"""Tells a page about one thing from a page that is there for its list. Most pages have some of both."""

import re
from collections import Counter
from collections.abc import Iterable
from statistics import median

from windrow.web.detect.blocks import Block
from windrow.web.detect.kinds import TEXT, value_kind
from windrow.web.detect.listing import Listing
from windrow.web.detect.record.content import Content, Cover, Span, size_of
from windrow.web.detect.record.labels import Pair
from windrow.web.detect.record.reading import Reading, reading_of
from windrow.web.pages import Page
from windrow.web.parse.selectors import compile_selector

_PART = re.compile(
    r"第\s*[\d零〇一二两三四五六七八九十百千]+\s*[章回节集话課课讲]|(?i:chapter|episode|lesson) \d"
)
_FEW, _SERIES, _LONG_LIST, _INDEX = 4, 6, 10, 100
_ENDLESS_LIST = 300  # a page with one need not be read a second time
# A glossary or a list of questions has more, or longer ones.
_MOST_ROWS_OF_LABELS, _LONGEST_USUAL_VALUE = 40, 80
_LONGEST_CHOICE, _LONGEST_MENU_ITEM = 10, 20
# Measures of substance, in which a labelled value counts one.
_SOME, _MUCH = 3, 5
_DECLARED = {"thing": 8, "article": 3, "": 0}


def is_record(page: Page, lists: Iterable[Listing]) -> bool:
    """`lists` are the page's own, the likeliest first."""
    listing = next((each for each in lists if not each.marginal), None)
    may_declare = page.document.select_one('[itemscope], script[type*="ld+json" i]')
    is_endless = listing and len(listing.rows) >= _ENDLESS_LIST
    if listing and is_endless and not (may_declare or _is_contents(listing) or _may_be_menu(listing)):
        return False
    reading = reading_of(page.document)
    values, prose = _substance(reading, len(reading.content.text))
    substance = values + _DECLARED[reading.declared.kind] + (prose if reading.headline else 0)
    if listing is None or listing.each is None or substance < 2:
        return substance >= _SOME
    blocks = {block.element: block for block in reading.body.walk()}
    heads = [blocks[each] for each in compile_selector(listing.each).nodes(page.document) if each in blocks]
    return not heads or _Rivalry(reading, listing, heads).record_wins()


class _Rivalry:
    def __init__(self, reading: Reading, listing: Listing, heads: list[Block]) -> None:
        self.reading, self.listing, self.heads = reading, listing, heads
        content = reading.content
        self.shown = [content.spans[head] for head in heads if head in content.spans]
        self.is_long = len(heads) >= _LONG_LIST
        self.is_dated = reading.text is not None and "date" in reading.facts
        self.is_above = reading.headline is not None and heads[-1].start < reading.headline.start
        self.header = self._header()
        # What follows a list's first record may be the values of its other records.
        end = len(content.text) if self.is_above else self._start()
        if self.header in content.spans and self._is_series():
            end = min(end, content.spans[self.header].start)
        self.values, self.prose = _substance(reading, end)
        # Above the headline stands the site's contact box as often as a notice's index.
        self.values -= _substance(reading, min(end, reading.title.start))[0]
        self.prose *= bool(reading.headline)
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
        if self._are_sections():
            return True
        if listing.paged and (listing.link or self.is_long):
            return is_thing and self.values + self.prose >= _SOME
        if is_thing:
            # A range of products is declared with its highest price, or with none.
            is_one = "price" in reading.declared.values and "highPrice" not in reading.declared.values
            return is_one or self.values + self.prose > 0 or not (self.is_long and listing.link)
        return self._beats_links() if listing.link else self._beats_plain_rows()

    def _are_sections(self) -> bool:
        pairs = self.reading.pairs
        if len(self.heads) >= _FEW or not self.substance or any(name.endswith("_2") for name in pairs):
            return False
        return any(
            span.holds(each.label) for span in self.shown for each in pairs.values() if each.is_section
        )

    def _beats_links(self) -> bool:
        """Against other pages' headlines or cards."""
        reading = self.reading
        is_data = self.heads[0].tag == "tr" and len(self.listing.fields) > 4 and self.is_long
        if self.values >= _SOME and _is_contents(self.listing):
            return True
        if self.is_above and self.values >= _SOME and _may_be_menu(self.listing):
            return True
        if is_data or len(self.heads) >= _INDEX:
            return self._is_well_described() or (self.substance >= _MUCH and not self._only_introduces())
        has_byline = self.is_dated or self.values >= 2 or bool(reading.declared.kind)
        is_article = self.prose >= 1.5 and has_byline and reading.text is not None
        has_sections = self.prose >= 2 and sum(each.is_section for each in reading.pairs.values()) > 1
        if self.values >= _MUCH or is_article or has_sections:
            return True
        return self.substance >= _MUCH and not self._only_introduces()

    def _beats_plain_rows(self) -> bool:
        """Against rows that may well be the record's own labels, paragraphs or small table."""
        reading = self.reading
        rows = Cover(self.shown)
        labelled = [each for each in reading.pairs.values() if each.label.start in rows]
        is_series = self._is_series()
        if not is_series and len(labelled) >= 0.6 * len(self.heads) and self._have_one_label_each(labelled):
            return self.substance >= _SOME or not self._is_glossary(labelled)
        is_table = is_series or len(self.listing.fields) > 2
        sections = Cover(each.value for each in reading.pairs.values() if each.is_section)
        is_section = not is_table and self.values >= 2 and all(span.start in sections for span in self.shown)
        if is_section or self._is_well_described():
            return True
        if self._only_introduces():
            return False
        if reading.text and self.shown and all(map(reading.text.holds, self.shown)):
            return self.substance >= 1 and (not is_table or 2 * self.own > self.size)
        return self.substance >= (_MUCH if is_table else _SOME)

    def _is_series(self) -> bool:
        """Whether it is a table of two columns with a header, and with one measure of many things."""
        rows = [[cell.text() for cell in head.children] for head in self.heads]
        if self.header is None or len(rows) < _SERIES or any(len(row) != 2 for row in rows):
            return False
        if any(name.endswith((":", "：")) for name, _ in rows):
            return False
        ((_, count),) = Counter(_form_of(value) for _, value in rows).most_common(1)
        return count >= 0.85 * len(rows) and any(map(str.isdigit, rows[0][1] + rows[-1][1]))

    def _header(self) -> Block | None:
        """The row that the list's columns are named after. One that holds the headline is a value."""
        first, title = self.heads[0], self.reading.content.of(self.reading.title)
        table = next((block for block in first.lineage() if block.tag == "table"), None)
        above = (
            [row for part in table.children for row in part.children if row.start < first.start]
            if table
            else []
        )
        names = [cell.text() for cell in above[-1].children] if above else []
        is_named = any(name in self.listing.fields for name in names) and title not in names
        return above[-1] if first.tag == "tr" and is_named else None

    def _have_one_label_each(self, labelled: list[Pair]) -> bool:
        """Rather than the same labels each, as records have."""
        return 4 * sum(f"{each.name}_2" in self.reading.pairs for each in labelled) < len(labelled)

    def _is_glossary(self, labelled: list[Pair]) -> bool:
        """Whether the labels are data too, as terms, questions or cities are: their values are all alike."""
        values = [self.reading.content.of(each.value) for each in labelled]
        if len(self.heads) > _MOST_ROWS_OF_LABELS or median(map(size_of, values)) > _LONGEST_USUAL_VALUE:
            return True
        is_marked = any(self.reading.content.of(each.label).endswith((":", "：")) for each in labelled)
        ((kind, count),) = Counter(map(value_kind, values)).most_common(1)
        is_alike = kind != TEXT or not any(map(str.isdigit, "".join(values)))
        return len(self.heads) >= _LONG_LIST and not is_marked and is_alike and count >= 0.9 * len(values)

    def _is_well_described(self) -> bool:
        """By more values than any byline has."""
        return self.values > _MUCH and len(self.heads) < _INDEX / 2

    def _only_introduces(self) -> bool:
        is_firm = self.values >= _MUCH or bool(self.reading.declared.kind)
        if self.values < 2 and not self.reading.declared.kind and not self.is_dated:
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


def _is_contents(listing: Listing) -> bool:
    """Whether it lists the numbered parts of one work, as a book's chapters or a series' episodes are."""
    titles = [row.get("title") or "" for row in listing.rows]
    return 2 * sum(bool(_PART.match(title)) for title in titles) > len(titles)


def _may_be_menu(listing: Listing) -> bool:
    """Whether it is nothing but short links."""
    texts = [name for name in listing.fields if name not in (listing.link, "group")]
    if not listing.link or listing.paged or len(texts) != 1:
        return False
    return median(size_of(row[texts[0]] or "") for row in listing.rows) < _LONGEST_MENU_ITEM


def _form_of(value: str) -> str:
    """Its kind, or the words around its numbers."""
    kind = value_kind(value)
    return re.sub(r"\d[\d.,]*", "0", value) if kind == TEXT else kind


def _is_filter(content: Content, pair: Pair) -> bool:
    """Whether a label stands before the choices that narrow a list."""
    sizes = [size_of(line) for line in content.of(pair.value).split("\n")]
    if len(sizes) > 3 and median(sizes) < _LONGEST_CHOICE:
        return True
    return content.linked(pair.value) > 0.6 and content.holder(pair.value).links > 2


def _opens_with_form(reading: Reading, text: Span) -> bool:
    """Then the text tells how to search or to apply. Some sites put the whole page in a form."""
    form = reading.content.block_at(text.start).element.closest("form:has(input[type=text])")
    return form is not None and all(block.element != form for block in reading.asides.spine)


def _substance(reading: Reading, end: int) -> tuple[float, float]:
    """How much the page says about its subject up to a place: in values, and in prose."""
    content, values, prose = reading.content, 0.0, 0.0
    for pair in (each for each in reading.pairs.values() if each.label.start < end):
        if _is_filter(content, pair):
            continue
        if pair.is_section:
            prose += min(3, size_of(content.of(Span(pair.value.start, min(end, pair.value.end)))) / 80)
        else:
            values += 1
    values += sum(span.end <= end for span in reading.job_terms.values())
    if reading.text and not _opens_with_form(reading, reading.text):
        prose += min(6, size_of(content.of(Span(reading.text.start, min(end, reading.text.end)))) / 120)
    return values + (3 if reading.price and reading.price.end <= end else 0), prose

"""All the values of a page about one thing."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, lru_cache

from windrow.web.detect.article import find_date, find_headline
from windrow.web.detect.blocks import Block, measure
from windrow.web.detect.kinds import JOB_KINDS, job_kind
from windrow.web.detect.names import unique
from windrow.web.detect.ranking import names_of
from windrow.web.detect.record.asides import Asides
from windrow.web.detect.record.attachments import is_attachment
from windrow.web.detect.record.content import Content, Cover, Span, Value, size_of
from windrow.web.detect.record.declared import Declared, find_declared
from windrow.web.detect.record.labels import Pair, find_pairs
from windrow.web.detect.record.parties import by_party
from windrow.web.detect.record.price import find_price
from windrow.web.detect.record.small_tables import table_columns
from windrow.web.detect.record.text import find_short_text, find_text
from windrow.web.parse.html import Document, Element

_SHORTEST_SECTION = 12
_MOST_IN_BYLINE = 5
# A label that stands more often than this belongs to the records of a list.
_MOST_REPEATS = 3
_SENTENCE = re.compile(r"[。！？!?”]|\w\w\.$")
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+")
_MARK = re.compile(r"\b(author|brand|sku|salary|company|address|location|subtitle)(?: name| link)?\s*$")


class Reading:
    """Each part is worked out when it is first asked for."""

    def __init__(self, document: Document) -> None:
        self.document, self.body = document, measure(document)
        element = _headline(document)
        self.headline = next((each for each in self.body.walk() if each.element == element), None)
        self.asides = Asides(self.body, self.headline)
        self.content = Content(self.body, self.asides.blocks)
        self.title = self.content.spans[self.headline] if self.headline else Span(0, 0)

    @cached_property
    def declared(self) -> Declared:
        window = self.document.select_one("title")
        return find_declared(self.document, [self.content.of(self.title), window.text if window else ""])

    @cached_property
    def _all(self) -> list[Pair]:
        found = find_pairs(self.content)
        return [each for each in found if each.label.start != self.title.start or not self.headline]

    @cached_property
    def owned(self) -> dict[str, Pair]:
        return by_party(self.content, self._all)

    @cached_property
    def tables(self) -> dict[str, tuple[Value, Span]]:
        """The columns of its small tables by their headers, each with its table's place."""
        labels = Cover(each.label for each in self._all if not each.is_section)
        found: dict[str, tuple[Value, Span]] = {}
        for name, value, table in table_columns(self.content, labels):
            found[unique(name, found)] = value, table
        return found

    @cached_property
    def _found(self) -> list[Pair]:
        """Less the headings over labelled values, links and files."""
        content = self.content
        pairs = self._all
        plain = [each for each in pairs if not each.is_section]
        starts, kept = [each.label.start for each in plain], []
        for pair in (each for each in pairs if each.value.start < each.value.end):
            link = content.block_at(pair.value.start).element.closest("a")
            if link and is_attachment(link):
                continue
            if pair.is_section:
                inner = plain[bisect_left(starts, pair.value.start) : bisect_left(starts, pair.value.end)]
                labelled = sum(len(content.of(Span(each.label.start, each.value.end))) for each in inner)
                is_navigation = content.linked(pair.value) > 0.6 or pair.value.holds(self.title)
                if (
                    is_navigation
                    or pair.name == content.of(self.title)
                    or labelled > 0.6 * len(content.of(pair.value))
                ):
                    continue
            kept.append(pair)
        return kept

    @cached_property
    def text(self) -> Span | None:
        return find_text(self.content, self.title, self._found)

    @cached_property
    def pairs(self) -> dict[str, Pair]:
        sections = Cover(each.value for each in self._found if each.is_section and not each.is_typed)
        pairs = []
        for pair in self._found:
            value = self.content.of(pair.value)
            in_section = pair.label.start in sections
            in_text = self.text is not None and self.text.holds(pair.label)
            if pair.is_section:
                is_kept = not in_section and (not in_text or self._stands_out(pair))
                is_kept &= not pair.is_typed or size_of(value) > _SHORTEST_SECTION
            else:  # in running text, a colon may also open a quotation
                is_kept = not (in_text or in_section) or (
                    size_of(value) < 160 and not _SENTENCE.search(value)
                )
            if is_kept:
                pairs.append(pair)
        return named(pairs, self.content)

    def _stands_out(self, section: Pair) -> bool:
        """Whether a heading in the text names a field, as "Requirements:" does."""
        assert self.text
        label = self.content.of(section.label)
        if (
            len(section.name.split()) > 2
            or size_of(section.name) > 16
            or not label.startswith(section.name[0])
        ):
            return False
        if section.is_typed:
            return label.endswith((":", "："))
        box = self.content.holder(self.text)
        return self.declared.kind != "article" and self.content.spans[box].holds(self.title)

    def is_in_prose(self, span: Span) -> bool:
        """Whether another value holds it already."""
        return span.start in self._values

    @cached_property
    def _values(self) -> Cover:
        return Cover(filter(None, [self.text, *(each.value for each in self.pairs.values())]))

    @cached_property
    def price(self) -> Span | None:
        found = find_price(self.content, self.title) if self.headline else None
        if found and self.text and self.text.holds(found) and self._is_labelled(found):
            return None  # a sum that the text names
        return found

    def _is_labelled(self, span: Span) -> bool:
        return span.start in self._labelled or span.end - 1 in self._labelled

    @cached_property
    def _labelled(self) -> Cover:
        return Cover(Span(each.label.start, each.value.end) for each in self._found if not each.is_section)

    @cached_property
    def facts(self) -> dict[str, Value]:
        """What the page tells without a label."""
        content, facts = self.content, {}
        if self.headline:
            labelled = (each.label.start for each in self._found if self.title.holds(each.label))
            title = content.of(Span(self.title.start, min(labelled, default=self.title.end)))
            facts["title"] = Value(" ".join(title.split()), self.headline.element)
        if self.price:
            facts["price"] = content.value(self.price)
        facts |= {kind: content.value(span) for kind, span in self.job_terms.items()}
        facts |= self._marked() | self.declared.values
        names = (facts[name] for name in ("title", "name", "itemOffered") if name in facts)
        echoed = next((each for each in names if _is_in_window(self.document, each.text)), None)
        if echoed and echoed.text not in content.of(self.title):
            facts["title"] = echoed  # rather than a banner's heading
        is_notice = not self.price and len(self.pairs) <= _MOST_IN_BYLINE and self.declared.kind != "thing"
        if text := self.text or (find_short_text(content, self.title, self._found) if is_notice else None):
            if date := find_date(content.text[self.title.end : text.start][:300]):
                facts["date"] = Value(date)
            facts["text"] = content.value(text)
        links = [each.element for each in content.spans if each.tag == "a" and is_attachment(each.element)]
        if files := {(link.attr("href") or "").strip(): " ".join(link.text.split()) for link in links}:
            facts["attachments"] = Value("\n".join(files), links[0], is_address=True)
            facts["attachment_names"] = Value("\n".join(name or url for url, name in files.items()), links[0])
        return facts

    def is_spare(self, fact: str) -> bool:
        """Whether a fact earns no column: it repeats another value, or is only a scrap of text."""
        if fact in ("text", "date"):
            return self.text is None
        if fact == "name":
            return "title" in self.facts and self.facts["name"].text == self.facts["title"].text
        if fact == "price" and fact not in self.declared.values:
            return any(each.value == self.price for each in self.pairs.values() if not each.is_section)
        return False

    @cached_property
    def job_terms(self) -> dict[str, Span]:
        """Job boards put these under the headline with no label, since the values speak for themselves."""
        near = Span(self.title.end, self.title.end + 200 * bool(self.headline))
        pieces = (span for span in self.content.lines(near, r"[^\s|｜]+") if not self._is_labelled(span))
        kinds = {job_kind(self.content.of(span)): span for span in reversed(list(pieces))}
        found = {kind: kinds[kind] for kind in JOB_KINDS if kind in kinds}
        return found if len(found) > 1 else {}

    def _marked(self) -> dict[str, Value]:
        """Short values near the headline, with a class in place of a label."""
        content, found = self.content, {}
        near = Span(self.title.start - 100, self.title.end + 1000)
        for block, span in content.spans.items() if self.headline else ():
            if not (block.size < 80 and near.start <= span.start < span.end and block.classes):
                continue
            mark = _MARK.search(names_of(block))
            if mark and mark[1] != "author" and span.end > near.end:  # an article may be signed at its end
                continue
            is_free = (
                mark and mark[1] not in found and not (span.holds(self.title) or self._is_labelled(span))
            )
            if mark and is_free and "\n" not in content.of(span):
                found[mark[1]] = content.value(span)
        return found


def named(pairs: list[Pair], content: Content) -> dict[str, Pair]:
    """A label that comes again with another value is numbered."""
    alike: dict[str, dict[str, Pair]] = {}
    for pair in pairs:
        alike.setdefault(pair.name, {}).setdefault(content.of(pair.value), pair)
    numbered = (
        (name if number == 1 else f"{name}_{number}", pair)
        for name, by_value in alike.items()
        if len(by_value) <= _MOST_REPEATS
        for number, pair in enumerate(by_value.values(), 1)
    )
    return dict(sorted(numbered, key=lambda each: each[1].label))


_kept: ContextVar[dict[Document, Reading] | None] = ContextVar("kept", default=None)
_latest = lru_cache(maxsize=2)(Reading)  # each field of a step asks for the same page


def reading_of(document: Document) -> Reading:
    kept = _kept.get()
    if kept is None:
        return _latest(document)
    if document not in kept:
        kept[document] = _latest(document)
    return kept[document]


@contextmanager
def keeping_readings() -> Iterator[None]:
    """For work that goes through the same few pages more than once."""
    token = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(token)


@lru_cache(maxsize=2)
def labels_in(scope: Document | Element) -> dict[str, Value]:
    """The labelled values of a page, or of one record of a list."""
    if isinstance(scope, Document):
        content, pairs = reading_of(scope).content, reading_of(scope).pairs
    else:
        root = Block(scope, None, 0, 0)
        content = Content(root, {each for each in root.walk() if each.hidden})
        pairs = named([each for each in find_pairs(content) if content.of(each.value)], content)
    return {name: content.value(pair.value) for name, pair in pairs.items()}


def facts_in(scope: Document | Element) -> dict[str, Value]:
    """Those of the whole page, whichever part of it asks."""
    return reading_of(next(each for each in (scope, *scope.ancestors) if isinstance(each, Document))).facts


def _headline(document: Document) -> Element | None:
    """An <h1> if the window's title has its words, since a suggestion's card may have some of them too."""
    found = find_headline(document)
    if found is not None and found.tag == "h1" and _is_in_window(document, found.text):
        return found
    for heading in document.select("h1"):
        is_logo = heading.select_one("a[href], img") or heading.closest("a, [class*=logo i]:not(body)")
        if len(heading.text.split()) > 1 and not is_logo and _is_in_window(document, heading.text):
            return heading
    # A person's name is too short to make up half of the window's title.
    window = document.select_one("title")
    first = re.split(r"[-_|｜–—]", window.text)[0].strip() if window else ""
    named_so = (each for each in document.select("h2, h3") if first and each.text.strip() == first)
    return found or next(named_so, None) or document.select_one(":is(h1, h2) [itemprop=name]:not(a, a *)")


def _is_in_window(document: Document, text: str) -> bool:
    """Whether the page's <title> has half of its words, or of its Chinese characters."""
    window = document.select_one("title")
    shown, words = (_WORD.findall(each.casefold()) for each in (window.text if window else "", text))
    return bool(words) and 2 * sum(word in shown for word in words) >= len(words)

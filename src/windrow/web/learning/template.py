"""The columns of several pages of one site, with no example: what differs among them is data."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from statistics import fmean

from windrow.web.detect.listing import Listing
from windrow.web.detect.lists import find_main, is_json
from windrow.web.detect.names import unique
from windrow.web.detect.record.content import Span
from windrow.web.detect.record.reading import reading_of
from windrow.web.detect.records import known_by, record_fields
from windrow.web.learning.fields import Example, Learned, Learner
from windrow.web.learning.likeness import likeness
from windrow.web.learning.lists import scopes_of
from windrow.web.learning.naming import name_of
from windrow.web.learning.places import Place, plain, pointed_at
from windrow.web.pages import Page

_JUDGED_PAGES = 3
_MOST_UNLABELLED = 6
_LONGEST_VALUE = 200
_ALIKE = 0.6


def learn_template(pages: Sequence[Page]) -> Listing | None:
    """A row for each page, unless they are all lists."""
    if is_json(pages[0]):
        return _json_template(pages)
    first = find_main(pages[0])
    if first and _is_on_all(first, pages[1:_JUDGED_PAGES]):
        return first
    learner = Learner(scopes_of(pages, None))
    fields: dict[str, str] = {}
    texts = []
    for scope in learner.scopes:  # one page at a time, so that each is read once
        for name, selector in record_fields([scope.page], known_by(fields)).items():
            if selector not in fields.values():
                fields[unique(name, fields)] = selector
        learner.statements(scope)
        texts.append(plain(reading_of(scope.page.document).content.text))
    known = {plain(each.value) for each in learner.statements(learner.scopes[0]).values()}
    changing = (each for each in _unlabelled(pages[0], texts[1:]) if plain(each.value) not in known)
    for place in islice(changing, _MOST_UNLABELLED):
        learned = learner.learn([Example(learner.scopes[0], [place])])
        if learned and _is_a_field(learned, len(pages)) and plain(place.value) not in known:
            fields[unique(learned.label or name_of(place), fields)] = learned.selector
            known.add(plain(place.value))
    return Listing(None, fields, known=known_by(fields)) if fields else None


def _is_a_field(learned: Learned, pages: int) -> bool:
    """Whether nearly all pages have it, with values that differ and yet are of one kind."""
    values = learned.values
    if len(values) < 0.8 * pages or len(set(values)) < 2:
        return False
    return fmean(likeness(one, other) for one, other in pairwise(values)) > _ALIKE


def _is_on_all(listing: Listing, others: Sequence[Page]) -> bool:
    """Whether the other pages are there for this list too. One that is the same on all of them is a menu."""
    if listing.each is None or not all((main := find_main(page)) and main.each for page in others):
        return False
    rows = [listing.on(page).rows for page in others]
    return all(rows) and any(each != listing.rows for each in rows)


def _unlabelled(page: Page, others: list[str]) -> Iterator[Place]:
    """The page's short lines that have no label, and that most of the other pages lack."""
    reading = reading_of(page.document)
    content = reading.content
    pairs = (Span(each.label.start, each.value.end) for each in reading.pairs.values())
    taken = [*pairs, *filter(None, (reading.title, reading.text, reading.price))]
    for line in content.lines(Span(reading.title.start, len(content.text))):
        text = content.of(line)
        if len(text) > _LONGEST_VALUE or "\t" in text or content.linked(line) > 0.5:
            continue
        if any(span.start < line.end and line.start < span.end for span in taken):
            continue
        holder = content.holder(line)
        if holder.element.closest("li, dl, h2, h3, h4") is not None:  # one of many, or what heads them
            continue
        if content.spans[holder] == line and 4 * sum(plain(text) in each for each in others) <= len(others):
            yield pointed_at(page, holder.element)


def _json_template(pages: Sequence[Page]) -> Listing | None:
    found = [each for each in map(find_main, pages) if each]
    alike = [each for each in found if each.each == found[0].each]
    fields = {name: path for each in alike for name, path in each.fields.items()}
    return Listing(found[0].each, fields, found[0].link, known=list(fields.values())) if found else None

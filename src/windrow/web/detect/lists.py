"""The lists on a page, and the one that a reader most likely wants."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, tee

from windrow.web.detect.blocks import measure
from windrow.web.detect.data import find_embedded_lists, find_json_lists, json_record
from windrow.web.detect.fields import find_fields
from windrow.web.detect.groups import find_groups
from windrow.web.detect.listing import Listing
from windrow.web.detect.newcomers import covered_labels
from windrow.web.detect.no_results import are_stand_ins, counts_none
from windrow.web.detect.pager import find_next_link
from windrow.web.detect.ranking import Judge, rank
from windrow.web.detect.record.reading import reading_of
from windrow.web.detect.record_or_list import is_record
from windrow.web.detect.records import find_record
from windrow.web.detect.row_selectors import rows_selector
from windrow.web.detect.tables import whole_lists
from windrow.web.failure import PageFault
from windrow.web.pages import Page
from windrow.web.parse.selectors import compile_selector

# Menus and footers score below this; three dated headlines score above it.
_CONVINCING = 12


def find_lists(page: Page) -> Iterator[Listing]:
    """Up to ten lists of an HTML or JSON page, the likeliest first. Each is worked out when asked for."""
    if is_json(page):
        yield from find_json_lists(page)
        return
    body = measure(page.document)
    following = find_next_link(page.document, page.url)
    judge = Judge(body, following[1] if following else None)
    inexact, seen = [], []
    ranked = rank(judge, find_groups(body), most=10)
    for score, group in ((score, each) for score, part in ranked for each in whole_lists(part)):
        if group.heads in seen:
            continue
        seen.append(group.heads)
        fields, link = find_fields(group, page)
        if not fields:
            continue
        each = rows_selector(page.document, group)
        marginal, paged = judge.is_marginal(group), judge.by_pager(group)
        listing = Listing(each, fields, link, score=score, marginal=marginal, paged=paged).on(page)
        listing = replace(listing, known=covered_labels([head.element for head in group.heads], listing))
        if len(listing.rows) > 1.5 * len(group.heads):
            inexact.append(listing)  # no selector tells its records from their neighbours
        else:
            yield listing
    yield from inexact


def find_main(page: Page) -> Listing | None:
    """The one row of a page about one thing. Else its main list, or failing that a list in its scripts."""
    lists = find_lists(page)
    best = next(lists, None)
    if is_json(page):
        return best or json_record(page)
    lists, rest = tee(lists)
    if is_record(page, filter(_is_rival, chain(filter(None, [best]), rest))):
        return find_record(page)
    if best and best.score >= _CONVINCING and (best.link or len(best.fields) > 4):
        return best
    if best is None or best.score < _CONVINCING:
        if best and best.marginal and not best.fields.keys() & {"date", "price"}:
            best = next((each for each in lists if not each.marginal and _has_data(each)), None)
        embedded = (each for each in find_embedded_lists(page) if len(each.fields) > 1 and not each.marginal)
        if (listing := next(embedded, None)) and len(listing.rows) > (len(best.rows) if best else 2):
            return listing
    record = None if best and not _is_suggestions(page, best) else find_record(page)
    return record if record and len(record.fields) > 2 else best


def _is_suggestions(page: Page, listing: Listing) -> bool:
    """Whether a list only stands in the margin of a page that has a price or a job's terms."""
    if not listing.marginal or listing.paged or listing.score >= _CONVINCING:
        return False
    reading = reading_of(page.document)
    return reading.headline is not None and bool(reading.price or reading.job_terms)


def _is_rival(listing: Listing) -> bool:
    return listing.score >= _CONVINCING or len(listing.fields) > 3 or _has_data(listing)


def _has_data(listing: Listing) -> bool:
    """Whether a list has more to it than a menu does."""
    values = [name for name in listing.fields if not re.search(r"link(_\d+)?$|^group$", name)]
    return len(listing.rows) > 2 and len(values) > 1


def is_json(page: Page) -> bool:
    """By its content, since servers label JSON as anything. JSONP counts."""
    if not re.match(r"\s*(?:/\*\*/\s*)?(?:[\w$.]+\s*\(\s*|var \w+\s*=\s*)?[\[{]", page.text):
        return False
    try:
        return isinstance(page.data, dict | list)
    except PageFault:
        return False


def is_empty_search(page: Page) -> bool:
    """Whether a first page says that it has no records, and shows none."""
    if is_json(page) or not counts_none(page):
        return False
    main = find_main(page)
    return not (main and main.each and not main.marginal) or has_stand_ins(page, main)


def has_stand_ins(page: Page, listing: Listing) -> bool:
    """Whether its rows only stand in for results that were not found."""
    if not listing.each or listing.script or is_json(page):
        return False
    return are_stand_ins(page, compile_selector(listing.each).nodes(page.document))

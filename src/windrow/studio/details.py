"""The step that reads a list's detail pages, in one of several ways."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal

from windrow.flow.escaping import literal
from windrow.language import tr
from windrow.studio.edits import NewStep
from windrow.studio.picking import found_in, local_name
from windrow.web.detect.article import Article
from windrow.web.detect.data import json_record
from windrow.web.detect.listing import Listing
from windrow.web.detect.lists import find_lists, is_json
from windrow.web.detect.names import unique
from windrow.web.detect.records import known_by, record_fields
from windrow.web.pages import Page
from windrow.web.parse.html import Element
from windrow.web.parse.readers import is_file
from windrow.web.parse.selectors import compile_selector

Reading = Literal["labels", "article", "table"]


def reader_for(pages: list[Page], taken: list[str], reading: Reading = "labels") -> NewStep | None:
    """None if the pages hold nothing of that kind. `taken` are the list's columns, which must stay."""
    pages = [page for page in pages if not is_file(page)]
    # The fetch adds page_url, which would only repeat the link.
    options: dict[str, Any] = {"omit": ["page_url"]}
    if reading == "article":
        names = [tr(name, "正文") if name == "text" else local_name(name) for name in Article._fields]
        return NewStep(name="article", options={"into": _free(names, taken), **options})
    listing = _table(pages) if reading == "table" else _record(pages)
    if listing is None or len(listing.fields) < 2:
        return None
    found = found_in(listing)
    fields = dict(zip(_free(found.fields, taken), found.fields.values(), strict=True))
    if found.each:
        own = {"each": found.each, "fields": fields, "keep_unmatched": True}
    else:
        own = {"fields": fields, "add_new_except": literal(listing.known)}
    return NewStep(name="extract", options=own | options)


def _free(names: Iterable[str], taken: list[str]) -> list[str]:
    free: list[str] = []
    for name in names:
        free.append(unique(tr("detail_", "详情_") + name if name in taken else name, [*taken, *free]))
    return free


def _record(pages: list[Page]) -> Listing | None:
    if pages and all(map(is_json, pages)):
        return json_record(pages[0])
    fields = record_fields([page for page in pages if not is_json(page)])
    return Listing(None, fields, known=known_by(fields))


def _table(pages: list[Page]) -> Listing | None:
    """The one whose header most pages have: the first row of a table of labels differs on each."""
    found = [each for page in pages for each in find_lists(page) if _is_table(page, each)]
    headers = Counter(tuple(each.fields) for each in found)
    best = max(found, key=lambda each: (headers[tuple(each.fields)], len(each.rows)), default=None)
    return best if best and (headers[tuple(best.fields)] > 1 or len(best.fields) > 2) else None


def _is_table(page: Page, listing: Listing) -> bool:
    if is_json(page) or listing.marginal or not listing.each:
        return is_json(page)
    return all(
        isinstance(row, Element) and row.tag == "tr"
        for row in compile_selector(listing.each).nodes(page.document)
    )

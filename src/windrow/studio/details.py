"""The step that reads a list's detail pages, each as one record."""

from windrow.flow.escaping import literal
from windrow.language import tr
from windrow.studio.edits import NewStep
from windrow.studio.models import Model
from windrow.studio.picking import found_in
from windrow.web.detect.data import json_record
from windrow.web.detect.listing import Listing
from windrow.web.detect.lists import is_json
from windrow.web.detect.names import unique
from windrow.web.detect.records import known_by, record_fields
from windrow.web.pages import Page


class Readers(Model):
    before: list[NewStep] = []  # the fetch
    after: list[NewStep] = []


def readers_for(pages: list[Page], taken: list[str]) -> Readers:
    """`taken` are the list's columns, which must not be overwritten."""
    listing = _listing(pages)
    if listing is None or len(listing.fields) < 2:
        return Readers()
    fields: dict[str, str] = {}
    for name, selector in found_in(listing).fields.items():
        own = tr("detail_", "详情_") + name if name in taken else name
        fields[unique(own, [*taken, *fields])] = selector
    options = {"fields": fields, "add_new_except": literal(listing.known)}
    # The fetch adds page_url, which would only repeat the link.
    return Readers(after=[NewStep(name="extract", options=options | {"omit": ["page_url"]})])


def _listing(pages: list[Page]) -> Listing | None:
    if pages and all(map(is_json, pages)):
        return json_record(pages[0])
    fields = record_fields([page for page in pages if not is_json(page)])
    return Listing(None, fields, known=known_by(fields))

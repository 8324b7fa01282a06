"""The labelled values of a page about one thing."""

from windrow.web.detect.listing import Listing
from windrow.web.detect.records import record_fields
from windrow.web.pages import Page


def find_details(page: Page) -> Listing | None:
    """Of the page's record, only the title and a field for each label."""
    fields = record_fields([page])
    labelled = {name: selector for name, selector in fields.items() if selector.startswith("::label(")}
    title = {"title": fields["title"]} if "title" in fields else {}
    return Listing(None, title | labelled).on(page) if labelled else None

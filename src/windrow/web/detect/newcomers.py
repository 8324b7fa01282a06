"""The labels and JSON keys that a page has, and that the pages from which the fields were chosen had not."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import orjson

from windrow.language import tr
from windrow.web.detect.blocks import HEADINGS
from windrow.web.detect.json_fields import leaves_of, name_of
from windrow.web.detect.listing import Listing
from windrow.web.detect.record.columns import column_name, labelled_columns
from windrow.web.detect.record.reading import labels_in, reading_of
from windrow.web.failure import PageFault
from windrow.web.pages import Page
from windrow.web.parse import blocks
from windrow.web.parse.html import Document, Element
from windrow.web.parse.readers import FieldReader
from windrow.web.parse.selectors import compile_selector, json_cell, name_meant

# Such a key is an id or a date: data, and not the name of a field.
_DATA_KEY = re.compile(r"\d{3}|^\d+$")
_LONGEST_IN_LIST = 80
_SAMPLE = 200


def newcomers(record: Any, page: Page, known: Collection[str]) -> dict[str, str]:
    """Their values by name. `known` holds labels, or JSON paths."""
    if isinstance(record, Document):
        return _of_page(record, page, known)
    if isinstance(record, Element):
        return _of_listed(record, known)
    return {
        name_of(keys): cell
        for path, keys, value in leaves_of(record)
        if path not in known and not any(map(_DATA_KEY.search, keys)) and (cell := json_cell(value))
    }


def covered_labels(records: list[Element], listing: Listing) -> list[str]:
    """The labels whose values a list's rows have. None at all unless a column is named after one."""
    if len(records) != len(listing.rows) or not any(
        "starts-with(" in each for each in listing.fields.values()
    ):
        return []
    covered: dict[str, None] = {}
    for record, row in zip(records[:_SAMPLE], listing.rows, strict=False):
        cells = "".join("".join(filter(None, row.values())).split())
        labels = labels_in(record).items()
        covered |= {name: None for name, each in labels if "".join(each.text.split()) in cells}
    return list(covered) if covered.keys() & listing.fields.keys() else []


def _of_page(document: Document, page: Page, known: Collection[str]) -> dict[str, str]:
    reading = reading_of(document)
    found = {
        name: compile_selector(f"::record({name})").first(document, page)
        for name in reading.facts
        if name not in known and not reading.is_spare(name)
    }
    # What stands in a text is in that text's column already, and its colons are often no labels.
    return found | {
        column_name(each.names[0]): each.value.text
        for each in labelled_columns(reading)
        if not each.is_in_prose and not any(name in known for name in each.names)
    }


def _of_listed(record: Element, known: Collection[str]) -> dict[str, str]:
    """A title or a summary may have a colon too, so a new label must be marked up as the known ones are."""
    labels = labels_in(record)
    tags = {each.element.tag for name, each in labels.items() if name in known and each.element} - HEADINGS
    return {
        name: each.text
        for name, each in labels.items()
        if name not in known and len(each.text) <= _LONGEST_IN_LIST and "。" not in each.text
        if each.element and (each.element.tag in tags or not tags)
    }


class GrowingReader(FieldReader):
    """`extract` with `add_new_except`. A row with newcomers ends in one more cell: them, as JSON."""

    def __init__(self, each: str | None, fields: Mapping[str, str], *options: Any) -> None:
        *rest, known = options
        super().__init__(each, fields, *rest)
        chosen = (name_meant(text) or text for text in fields.values())
        self.known = frozenset((*known, *fields, *chosen))
        # A block page has a title and a text too.
        self.reads_text = each is None and not self.allow_empty and "::record(text)" in fields.values()

    def rows(self, page: Page) -> list[list[Any]]:
        rows = super().rows(page)
        if self.reads_text and page.fetched and not labels_in(page.document) and blocks.blocked(page):
            raise PageFault(blocks.describe(page, tr("only a notice was found", "只提取到一条提示")))
        for row, record in zip(rows, self.extractor.records(page), strict=False):
            if found := newcomers(record, page, self.known):
                row.append(orjson.dumps(found).decode())
        return rows

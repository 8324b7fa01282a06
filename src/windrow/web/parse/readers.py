"""Readers turn a page into rows. They run in the worker that fetched it, so it is parsed once."""

from collections.abc import Mapping
from typing import Any, Protocol

from windrow.language import tr
from windrow.web.detect.no_results import are_stand_ins, counts_none, may_have_stand_ins
from windrow.web.failure import PageFault
from windrow.web.pages import Page
from windrow.web.parse import blocks
from windrow.web.parse.selectors import Extractor, compile_selector
from windrow.web.parse.tailored import TailoredExtractor

# In place of a page's rows: the row stays, and gets no values.
NOTHING_TO_READ: list[list[Any]] = [[]]
# PDF, Office and other archives, and pictures.
_FILE_STARTS = (
    b"%PDF-",
    b"PK\x03\x04",
    b"\xd0\xcf\x11\xe0",
    b"Rar!\x1a",
    b"7z\xbc\xaf",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"GIF8",
)


class PageReader(Protocol):
    def rows(self, page: Page) -> list[list[Any]]:
        """Each row has a text, or None, per field. Raises PageFault."""


def is_file(page: Page) -> bool:
    return isinstance(page.body, bytes) and page.body.startswith(_FILE_STARTS)


def rows_of(reader: PageReader, page: Page) -> list[list[Any]]:
    """A record whose link leads to a file, and not to a page, keeps its row. Raises PageFault."""
    try:
        return reader.rows(page)
    except PageFault:
        if page.number == 1 and is_file(page):
            return NOTHING_TO_READ
        raise


class FieldReader:
    """`extract`: selectors, and the rules for when finding nothing is a failure."""

    def __init__(
        self, each: str | None, fields: Mapping[str, str], allow_empty: bool, *tailoring: Any
    ) -> None:
        self.extractor = (
            TailoredExtractor(each, fields, *tailoring) if any(tailoring) else Extractor(each, fields)
        )
        self.each = each
        self.allow_empty = allow_empty
        self._records = compile_selector(each) if each and not each.lstrip().startswith("$") else None

    def found_nothing(self, page: Page) -> bool:
        """Whether a first page counts no records and has none, so that its pager leads nowhere."""
        if self._records is None:
            return False
        nodes = self._records.nodes(self._records.root(page))
        return (not nodes or are_stand_ins(page, nodes)) and counts_none(page)

    def rows(self, page: Page) -> list[list[Any]]:
        rows = self.extractor.rows(page)
        records = self._records if rows and page.number == 1 and page.fetched else None
        if (
            records
            and may_have_stand_ins(page, len(rows))
            and are_stand_ins(page, records.nodes(records.root(page)))
        ):
            rows = []
        if self.allow_empty or not page.fetched:
            return rows
        if any(map(any, rows)):
            if self.each is None and blocks.passes_for_data(page, rows[0]):
                raise PageFault(blocks.describe(page, tr("only a notice was found", "只提取到一条提示")))
            return rows
        if rows:
            raise PageFault(blocks.describe(page, tr("every field is empty", "所有字段均为空")))
        # A search with no results is no failure, but a hole in a pager is.
        notices = (blocks.blocked, blocks.asks_for_login, blocks.api_error)
        if page.number > 1 or page.has_next or any(notice(page) for notice in notices):
            finding = tr(f'"{self.each}" matches nothing', f"“{self.each}”没有匹配到任何内容")
            raise PageFault(blocks.describe(page, finding))
        return rows

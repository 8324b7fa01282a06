"""The title of a record that has plain text where the others have a link."""

from collections.abc import Sequence

from windrow.web.pages import Page
from windrow.web.parse.html import Element
from windrow.web.parse.selectors import OR, compile_selector

_OWN_TEXT = "./text()[normalize-space()]"


def or_own_text(selector: str, records: Sequence[tuple[Element, Page]]) -> str:
    """The selector of a linked title, made to take the bare text of the records that have no link."""
    title, own = (compile_selector(each, within_record=True) for each in (selector, _OWN_TEXT))
    lacking = [(record, page) for record, page in records if title.first(record, page) is None]
    is_bare = all(not record.select_one("a") and own.first(record, page) for record, page in lacking)
    return selector + OR + _OWN_TEXT if is_bare and 0 < len(lacking) < len(records) / 2 else selector

"""Finds what opens each record of a list whose records have no link, but a script."""

import re
from collections.abc import Mapping, Sequence

from windrow.web.detect.buttons import code_of
from windrow.web.detect.paths import field_selector
from windrow.web.pages import Page
from windrow.web.parse.html import Element
from windrow.web.scripts.links import link_of, undefined_calls

_SCRIPTED = "[onclick], a[href^=javascript i]"
# Any other button may delete or buy, and its address must not be taken for the record's.
_SAYS_VIEW = re.compile(
    r"\W*(?:查看.{0,2}|详情|详细|浏览|view(?: \w+)?|details?|open|(?:read )?more)\W*", re.I
)
_TRIED = 5


def opener_selector(records: Sequence[Element], titles: Mapping[Element, Element], page: Page) -> str | None:
    """The selector of each record's address. `titles` has the element with a record's title."""
    openers = {record: found for record in records if (found := _opener(record, titles.get(record)))}
    if 2 * len(openers) <= len(records):
        return None
    links = {link_of(opener, page) for opener in list(openers.values())[:_TRIED]}
    # What a script file defines can be had once the flow runs. A POST, or a pop-up layer, cannot.
    in_file = (
        page.fetched and not page.notes and undefined_calls(page) and page.document.select_one("script[src]")
    )
    usable = {link for link in links if link and (in_file or not link.startswith("javascript:"))}
    if len(usable) < min(2, len(openers)):
        return None
    path = field_selector(records, openers)
    return "::link" if path == "." else f"{path}::link"


def _opener(record: Element, title: Element | None) -> Element | None:
    controls = [each for each in record.select(_SCRIPTED) if code_of(each)]
    around = [title, *title.ancestors] if title else []
    of_title = (each for each in controls if each in around or (title and title in each.ancestors))
    viewing = (each for each in controls if _SAYS_VIEW.fullmatch(each.text or each.attr("value") or ""))
    return next(of_title, None) or (record if code_of(record) else next(viewing, None))

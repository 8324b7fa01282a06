"""Finds the response that carries a text, and the list in it."""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from itertools import islice
from typing import Any

from windrow.web.detect.listing import Listing
from windrow.web.detect.lists import find_lists, find_main, is_json
from windrow.web.http.exchange import Exchange
from windrow.web.pages import Page
from windrow.web.parse import html

_NOT_DATA = re.compile(r"^(?:image|font|audio|video)/|css|wasm|pdf|zip")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def find_carrier(exchanges: Iterable[Exchange], text: str | None) -> tuple[Exchange, Listing | None] | None:
    """Of those that carry the text, the first with the fullest list. Without a text, any JSON qualifies."""
    found = [
        (exchange, listing_with(page, text))
        for exchange in exchanges
        if (page := exchange.response) and _is_data(page) and (carries(page, text) if text else is_json(page))
    ]
    best = max(found, key=lambda each: _merit(each[1], text), default=None)
    if best and not text:  # the earliest page of that list
        same = _endpoint(best[0]), best[1] and best[1].each
        return next(each for each in found if (_endpoint(each[0]), each[1] and each[1].each) == same)
    return best


def carries(page: Page, text: str) -> bool:
    """However JSON escapes it, and whatever tags highlight a part of it."""
    return _holds(_texts(page.data) if is_json(page) else [html.all_text(page.document), page.text], text)


def listing_with(page: Page, text: str | None) -> Listing | None:
    """The list that has the text, or else the page's main one."""
    lists = islice(find_lists(page), 10 if text else 0)
    return next((each for each in lists if _has(each, text)), None) or find_main(page)


def _endpoint(exchange: Exchange) -> str:
    return exchange.url.partition("?")[0]


def _is_data(page: Page) -> bool:
    if not 200 <= page.status < 300 or _NOT_DATA.search(page.content_type):
        return False
    return "script" not in page.content_type or is_json(page)


def _merit(listing: Listing | None, text: str | None) -> tuple[bool, bool, bool, float]:
    if listing is None:
        return False, False, False, 0
    in_json = all(selector.startswith("$") for selector in listing.fields.values())
    size = len(listing.rows) * len(listing.fields) if text else listing.score
    return _has(listing, text), listing.each is not None, in_json, size


def _has(listing: Listing, text: str | None) -> bool:
    return not text or _holds((value for row in listing.rows for value in row.values() if value), text)


def _holds(values: Iterable[str], text: str) -> bool:
    wanted = _squeezed(text)
    return any(
        wanted in _squeezed(value) or wanted in _squeezed(unescape(_TAG.sub("", value))) for value in values
    )


def _squeezed(text: str) -> str:
    """Style sheets change spacing and letter case."""
    return "".join(text.split()).casefold()


def _texts(data: Any) -> Iterator[str]:
    pending = [data]
    while pending:
        node = pending.pop()
        if isinstance(node, dict | list):
            pending += node.values() if isinstance(node, dict) else node
        elif node is not None:
            yield str(node)

"""Tells a page that was cut off from one that is written without an end.

HTTP cannot where a server just hangs up, states too short a length, or fails halfway. The page itself must.
"""

import re

from windrow.language import tr
from windrow.web.failure import FetchFailure
from windrow.web.http.causes import cut_short

_END = re.compile(rb"</(?:body|html)", re.IGNORECASE)
_DOCUMENT = re.compile(rb"\s*(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.IGNORECASE)
_IN_A_TAG = re.compile(rb"</?[a-z][^<>\n]*\Z", re.IGNORECASE)
# Elements whose end tag HTML does not let a page omit.
_CONTAINER = re.compile(rb"<(/?)(?:div|table|[uod]l|main|section|article|form|script)[\s>]", re.IGNORECASE)
_TAIL = 512


def is_closed(body: bytes) -> bool:
    return _END.search(body, max(0, len(body) - _TAIL)) is not None


def stops_in_a_tag(body: bytes) -> bool:
    return _IN_A_TAG.search(body, max(0, len(body) - _TAIL)) is not None and _lacks_an_end(body)


def stops_in_an_element(body: bytes) -> bool:
    return _lacks_an_end(body) and sum(-1 if slash else 1 for slash in _CONTAINER.findall(body)) > 0


def stops_in_text(body: bytes) -> bool:
    return not body[-_TAIL:].rstrip().endswith(b">")


def end_alike(one: bytes, other: bytes) -> bool:
    """But for digits, since a page may end with the time."""
    return len({re.sub(rb"\d+", b"", body[-_TAIL:])[-64:] for body in (one, other)}) == 1


def cut_off() -> FetchFailure:
    return cut_short(tr("the page stops in the middle", "页面在中途结束"))


def _lacks_an_end(body: bytes) -> bool:
    return _DOCUMENT.match(body) is not None and not is_closed(body) and not _END.search(body)

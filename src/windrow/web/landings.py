"""Where a redirect led, in a form by which a record's new address can be told from an error page's."""

import re
from urllib.parse import urlsplit

_INDEX_FILE = re.compile(r"/(?:index|default)\.\w+$", re.IGNORECASE)
# Before the shape of an address that is a folder above the one that was asked for.
UPWARD = "^"
HOME = f"{UPWARD}0"


def shape_of(url: str) -> str:
    """What the addresses of one kind of page share: their depth, and having a number or a query."""
    path, query = _place(url)
    return f"{len(path)}{'#' * any(map(str.isdigit, ''.join(path)))}{'?' * bool(query)}"


def landing(asked: str, final: str) -> str:
    """The shape of the final address, or nothing if it is only another spelling of the one asked for."""
    if asked == final or (start := _place(asked)) == (end := _place(final)):
        return ""
    above = [start[0][:depth] for depth in range(len(start[0]))]
    return UPWARD * (end[0] in above or end == ([], "")) + shape_of(final)


def _place(url: str) -> tuple[list[str], str]:
    parts = urlsplit(url)
    return [each for each in _INDEX_FILE.sub("", parts.path).split("/") if each], parts.query

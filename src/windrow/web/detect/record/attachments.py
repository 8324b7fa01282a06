"""Tells a link to a file from a link to a page."""

import re
from itertools import islice

from windrow.web.parse.html import Element, Node, Text

_FILE = re.compile(
    r"\.(?:pdf|docx?|xlsx?|pptx?|wps|et|ofd|csv|txt|rtf|zip|rar|7z)\s*(?:$|[?#&(（])", re.IGNORECASE
)
_SENDS_FILES = re.compile(r"(?:down|attach|file)[^?]*\?.|[?&][^=&]*(?:attach|file)[^=&]*=", re.IGNORECASE)
_LABEL = re.compile(r"(?:附\s*件(?:下载|列表)?|attachments?)[\W\d]*$", re.IGNORECASE)
_NEAR = 40  # nodes between a label and the last of its files


def is_attachment(link: Element) -> bool:
    """Where a script on the server sends the file, only the link's words name it, or the label above it."""
    address = link.attr("href") or "#"
    if address.startswith(("#", "javascript:", "mailto:")):
        return False
    if _FILE.search(address) or _FILE.search(link.text) or link.attr("download") is not None:
        return True
    return bool(_SENDS_FILES.search(address)) and _follows_label(link)


def _follows_label(link: Element) -> bool:
    """Whether only other links and their numbers stand between it and a label for attachments."""
    before = (node for level in (link, *link.ancestors) for node in level.previous_siblings)
    words = ""
    for node in islice(before, _NEAR):
        words = _unlinked(node) + words
        if re.search(r"[^\W\d]", words):
            break
    return bool(_LABEL.search(words))


def _unlinked(node: Node) -> str:
    if isinstance(node, Element):
        return "" if node.tag in ("a", "script") else "".join(map(_unlinked, node.children))
    return node.data if isinstance(node, Text) else ""

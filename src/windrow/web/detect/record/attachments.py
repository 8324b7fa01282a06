"""Tells a link to a file from a link to a page."""

import re

from windrow.web.parse.html import Element

_FILE = re.compile(
    r"\.(?:pdf|docx?|xlsx?|pptx?|wps|et|ofd|csv|txt|rtf|zip|rar|7z)\s*(?:$|[?#&(（])", re.IGNORECASE
)


def is_attachment(link: Element) -> bool:
    """Where a script on the server sends the file, only the link's words name it."""
    address = link.attr("href") or "#"
    if address.startswith(("#", "javascript:", "mailto:")):
        return False
    return bool(_FILE.search(address) or _FILE.search(link.text) or link.attr("download") is not None)

"""The pagers that Chinese government sites draw with a script, from a page count and the page's number."""

import re

from windrow.web.parse.html import Document, Element

_NAME = r"""\s*,\s*['"](?P<name>\w+)['"]\s*,\s*['"](?P<ending>\w+)['"]"""
_COUNTS = r"""['"]?(?P<count>\d{1,6})['"]?\s*,\s*['"]?(?P<current>\d{1,6})['"]?"""
# Each with the number of its first page. Either way that page is index.html, and page n is index_n.html.
_CALLS = (
    (re.compile(rf"createPageHTML\(\s*{_COUNTS}{_NAME}"), 0),
    (re.compile(rf"""createPageHTML\(\s*['"][a-zA-Z][\w-]*['"]\s*,\s*{_COUNTS}{_NAME}"""), 1),
)
_CURRENT = re.compile(r"\bcurrentPage\s*=\s*(\d{1,6})\b")
_COUNT = re.compile(r"\bcountPage\s*=\s*(\d{1,6})\b")
_WRITTEN = re.compile(r"(\w+)_nextPage\.(s?html?)\b")


def find_scripted_next(document: Document) -> tuple[str, Element] | None:
    """The next page's relative address, and the script that tells it."""
    for script in document.select("script:not([src])"):
        code = script.text
        for call, first in _CALLS:
            if (found := call.search(code)) and (following := int(found["current"]) + 1) < int(
                found["count"]
            ) + first:
                return f"{found['name']}_{following}.{found['ending']}", script
        # The same pager written out, as in "index" + "_" + nextPage + "." + "html".
        current, count = _CURRENT.search(code), _COUNT.search(code)
        if current and count and (following := int(current[1]) + 1) < int(count[1]):
            written = _WRITTEN.search(re.sub(r"""[\s"'\\+]+""", "", code))
            if written:
                return f"{written[1]}_{following}.{written[2]}", script
    return None


def is_known_pager(code: str) -> bool:
    """Whether `find_scripted_next` can tell a last page by this script."""
    return any(call.search(code) for call, _ in _CALLS) or bool(_CURRENT.search(code) and _COUNT.search(code))


def find_scripted_count(document: Document) -> int | None:
    """The number of pages that such a pager is told to draw."""
    for script in document.select("script:not([src])"):
        code = script.text
        if "createPageHTML" in code or "countPage" in code:
            counts = [found["count"] for call, _ in _CALLS if (found := call.search(code))]
            if counts := counts or _COUNT.findall(code):
                return int(counts[0]) or None
    return None

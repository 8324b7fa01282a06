"""XPath that starts at an element with some id or class, found without a walk through the whole page."""

import re
from typing import Any

from windrow.web.parse import html

_NAME = r"[a-z][a-z0-9-]*"
_VALUE = r"""(?:"[\w .:/-]+"|'[\w .:/-]+')"""
# A second predicate is left alone, since it may count the element's place among its siblings.
_START = re.compile(
    rf"//(?P<tag>\*|{_NAME})(?P<test>\[(?:@(?P<equal>{_NAME})\s*=\s*(?P<whole>{_VALUE})"
    rf"|contains\(@(?P<holds>{_NAME}),\s*(?P<part>{_VALUE})\))\])(?=/|$)"
)


class AnchoredPath:
    """Gives what `html.XPath` gives. CSS, which is quicker, only narrows down where the first step looks."""

    def __init__(self, path: str, *, smart_strings: bool) -> None:
        self._whole = html.XPath(path, smart_strings=smart_strings)
        self._css: str | None = None
        if "$" not in path and (start := _START.match(path)):
            tag, rest = start["tag"], path[start.end() :]
            test = (
                f"{start['equal']}={start['whole']}"
                if start["equal"]
                else f"{start['holds']}*={start['part']}"
            )
            self._css = f"{tag}[{test}]"
            self._rest = html.XPath(f"$found[self::{tag}]{start['test']}{rest}", smart_strings=smart_strings)

    def __call__(self, scope: html.Node) -> Any:
        if self._css and isinstance(scope, html.Document):
            return self._rest(scope, found=scope.select(self._css))
        return self._whole(scope)

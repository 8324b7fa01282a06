"""Fills in a form's hidden fields from a fresh copy of its page."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlencode

from windrow.language import tr
from windrow.web.failure import FetchFailure
from windrow.web.http.request import Request
from windrow.web.pages import Page
from windrow.web.parse import blocks


def with_tokens(request: Request, page: Page, names: Sequence[str]) -> Request:
    """Raises FetchFailure."""
    fields = reversed(page.document.select("input[type=hidden i][name]"))
    given = {field.attr("name"): field.attr("value") or "" for field in fields}
    for name in (name for name in names if name not in given):
        finding = tr(f'the form has no hidden field "{name}"', f"表单中没有隐藏字段“{name}”")
        raise FetchFailure(
            blocks.describe(page, finding), transient=True, pause=0.0 if blocks.blocked(page) else None
        )
    encoding = page.document.encoding or "utf-8"
    tokens = urlencode({name: given[name] for name in names}, encoding=encoding, errors="xmlcharrefreplace")
    return replace(request, body=b"&".join(filter(None, [tokens.encode(), request.body])))

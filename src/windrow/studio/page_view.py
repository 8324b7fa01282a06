"""A kept page as the editor shows it: without anything that runs, and with a number on each element."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.studio.models import Model
from windrow.studio.page_assets import embed_assets
from windrow.web.detect.lists import is_json
from windrow.web.learning.cuts import holders
from windrow.web.learning.places import Scope
from windrow.web.pages import Page, PageStore
from windrow.web.parse import html
from windrow.web.parse.pictures import picture_address
from windrow.web.parse.selectors import compile_selector

NUMBER = "data-windrow"
_ACTIVE = "script, noscript, iframe, frame, frameset, object, embed, applet, base, meta, audio, video"
_PUBLIC_SITE = re.compile(r"(?:http:)?//((?:[a-z0-9-]+\.)+[a-z]{2,})/", re.IGNORECASE)


class PageContent(Model):
    url: str
    status: int
    html: str | None = None
    json_text: str | None = None


class Matches(Model):
    """Elements by their numbers. A field has one for each record, or null."""

    records: list[int] = []
    fields: dict[str, list[int | None]] = {}


@dataclass
class View:
    page: Page

    @cached_property
    def elements(self) -> list[html.Element]:
        return list(self.page.document.iter_elements())

    @cached_property
    def numbers(self) -> dict[html.Node, int]:
        return {element: number for number, element in enumerate(self.elements)}

    def element(self, number: int) -> html.Element:
        if not 0 <= number < len(self.elements):
            raise WindrowError(tr("The page has no such element.", "页面上没有这个元素。"))
        return self.elements[number]

    def content(self, proxies: list[str] | None = None) -> PageContent:
        """With `proxies`, even none, the browser that shows it makes no request."""
        page = self.page
        if is_json(page):
            from windrow.tables.frames import dump_json

            return PageContent(url=page.url, status=page.status, json_text=dump_json(_as_text(page.data)))
        return PageContent(url=page.url, status=page.status, html=self._markup(proxies))

    def records(self, each: str | None) -> list[Any]:
        return compile_selector(each).nodes(self.page.document) if each else [self.page.document]

    def matches(self, each: str | None, fields: dict[str, str]) -> Matches:
        """Raises BadSelector."""
        if any(text.lstrip().startswith("$") for text in (each or "", *fields.values())):
            return Matches()
        records = [record for record in self.records(each) if isinstance(record, html.Node)]
        found = {name: [self._holder(record, text) for record in records] for name, text in fields.items()}
        return Matches(records=[self.numbers[one] for one in records if one in self.numbers], fields=found)

    def _holder(self, record: html.Node, selector: str) -> int | None:
        found = holders(selector, Scope(self.page, record if isinstance(record, html.Element) else None))
        return self.numbers.get(found[0]) if found else None

    def _markup(self, proxies: list[str] | None) -> str:
        """The frame's sandbox is what stops scripts. Removing them as well spares the requests."""
        document = html.parse(self.page.body, self.page.content_type)
        for number, element in enumerate(list(document.iter_elements())):
            element.attrs[NUMBER] = str(number)
            for name in [name for name in element.attrs if name.startswith("on") or name == "autofocus"]:
                del element.attrs[name]
            if element.tag == "img" and (source := picture_address(element)):
                element.attrs["src"] = source
        for element in reversed(document.select(f"{_ACTIVE}, link:not([rel~=stylesheet i])")):
            element.extract()
        if proxies is not None:
            embed_assets(document, self.page, proxies)
        markup = "".join(root.html for root in document.select(":root"))
        # Other servers on this computer and its network are not the page's to call on.
        address = urlsplit(self.page.url)
        own = re.sub(r"[^\w.:\[\]-]", "", address.netloc.rpartition("@")[2])
        sites = dict.fromkeys(f"http://{host}" for host in _PUBLIC_SITE.findall(markup))
        web = ["https:", f"http://{own}", *list(sites)[:200]] if proxies is None else []
        allowed = " ".join(["data:", *web])
        policy = (
            f"default-src 'none'; img-src {allowed}; font-src {allowed}; style-src {allowed} 'unsafe-inline'"
        )
        return (
            f'<!doctype html><meta http-equiv="Content-Security-Policy" content="{escape(policy)}">'
            '<meta http-equiv="x-dns-prefetch-control" content="off">'
            f'<base href="{escape(self.page.link("").partition("?")[0])}">{markup}'
        )


@lru_cache(maxsize=32)
def view_of(folder: Path, reference: int) -> View:
    return View(PageStore(folder).page(reference))


def _as_text(value: Any) -> Any:
    """A browser would round long numbers."""
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    return value if value is None or isinstance(value, bool) else str(value)

"""A page's styles and pictures, fetched through the flow's proxy and put into the page.

Left to the browser, those requests would show the site the address that the proxy is there to hide.
"""

import asyncio
import re
from base64 import b64encode
from contextlib import suppress
from itertools import count

from windrow.errors import WindrowError
from windrow.flow.document import Flow
from windrow.flow.params import Variables
from windrow.flow.workspace import Workspace
from windrow.language import tr
from windrow.steps.web._http import Http
from windrow.studio.called import reached
from windrow.studio.outline import listed, outline, top_of
from windrow.web import urls
from windrow.web.failure import FetchFailure
from windrow.web.http.request import DEFAULT_HEADERS, Request
from windrow.web.http.session import Memory, Session
from windrow.web.messages import FetchSpec
from windrow.web.pages import Page
from windrow.web.parse import html

_SECONDS = 8
_MOST_REQUESTS = 120
_MOST_BYTES = 1_000_000
_AT_ONCE = 6
_IMPORT = re.compile(r"""@import\s*(?:url\(\s*)?["']?([^"'\s);]+)["']?\s*\)?""", re.IGNORECASE)


def proxies_of(flow: Flow, workspace: Workspace) -> list[str] | None:
    """None if the flow and its sub-flows name no proxy; an empty list if none of them can be used."""
    written = []
    for called in reached(flow):
        with suppress(WindrowError):
            text = called.flow.text
            places = [top_of(text).get("http"), *(step.options for step in outline(text))]
            named = (each.get("proxy") for each in places if isinstance(each, dict))
            written += [called.filled(proxy) for each in named for proxy in listed(each)]
    usable: list[str] = []
    for proxy in written:
        with suppress(WindrowError, ValueError):
            usable += Http.model_validate({"proxy": Variables({}, workspace).expand(proxy)}).proxy or []
    return usable if written else None


def proxy_of(flow: Flow, workspace: Workspace) -> str | None:
    """For a browser that acts for the flow, which must not go without it."""
    proxies = proxies_of(flow, workspace)
    if proxies == []:
        raise WindrowError(tr("Correct the flow's proxy first.", "请先改正流程的代理设置。"))
    return proxies[0] if proxies else None


def embed_assets(document: html.Document, page: Page, proxies: list[str]) -> None:
    """What does not come in time, and a style sheet's own pictures and fonts, are done without."""
    styles, pictures = document.select("link[href]"), document.select("img[src]")
    wanted = [*((each, "href") for each in styles), *((each, "src") for each in pictures)]
    if proxies:
        addresses = dict.fromkeys(page.link(each.attr(name) or "") for each, name in wanted)
        found = asyncio.run(_Courier(page.url, proxies).fetch_all(list(addresses)))
        for element, name in wanted:
            if data := found.get(page.link(element.attr(name) or "")):
                element.attrs[name] = data
                element.attrs["srcset"] = ""
    for link in styles:
        link.attrs["rel"] = "stylesheet"  # "preconnect" beside it would open a connection


class _Courier:
    def __init__(self, referrer: str, proxies: list[str]) -> None:
        memory = Memory()
        memory.name(urls.origin(referrer))
        self.session = Session(FetchSpec([], {}, {}, proxies, _SECONDS, _MOST_BYTES, False, True), memory)
        self.turns, self.numbers = asyncio.Semaphore(_AT_ONCE), count()

    async def fetch_all(self, addresses: list[str]) -> dict[str, str]:
        found = {}

        async def keep(address: str) -> None:
            found[address] = await self._as_data(address)

        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS):
                await asyncio.gather(*map(keep, addresses))
        return found

    async def _as_data(self, address: str) -> str:
        """As a data: URL, or empty."""
        request = Request("GET", {**DEFAULT_HEADERS, "accept": "*/*"}, {}, None)
        try:
            address = urls.normalise(address)
            if next(self.numbers) >= _MOST_REQUESTS:
                return ""
            async with self.turns:
                answer = await self.session.exchange(address, request, obey_robots=False)
        except (FetchFailure, urls.BadUrl):
            return ""
        kind, body = answer.content_type.partition(";")[0], answer.body
        if kind == "text/css":
            imported = {
                name: await self._as_data(urls.absolute(answer.url, name))
                for name in _IMPORT.findall(answer.text)
            }
            text = _IMPORT.sub(lambda found: f'@import "{imported[found[1]]}"', answer.text)
            kind, body = "text/css;charset=utf-8", text.encode()
        assert isinstance(body, bytes)
        return f"data:{kind};base64,{b64encode(body).decode()}" if answer.status == 200 else ""

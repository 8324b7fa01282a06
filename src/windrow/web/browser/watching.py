"""Opens a page only to see which requests it makes."""

from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import Error, async_playwright

from windrow.language import tr
from windrow.web import urls
from windrow.web.browser.actions import Action, act
from windrow.web.browser.program import gist, launch
from windrow.web.browser.relay import BrowserSession, Relay
from windrow.web.browser.tab import Tab
from windrow.web.failure import FetchFailure
from windrow.web.http.exchange import Exchange
from windrow.web.http.request import Request
from windrow.web.http.session import Memory, status_failure
from windrow.web.messages import FetchSpec

_SCROLLS = 4
_SECONDS_EACH = 1.5


async def watch(url: str, spec: FetchSpec, enough: Callable[[list[Exchange]], bool]) -> list[Exchange]:
    """The page's requests, scrolling a little until they are `enough`. Raises FetchFailure."""
    origin, memory, recorded = urls.origin(urls.normalise(url)), Memory(), list[Exchange]()
    memory.name(origin)
    relay = Relay(BrowserSession(spec, memory, []), origin, Request("GET", {}, {}, None))
    relay.recorded = recorded
    async with async_playwright() as playwright:
        try:
            tab = await Tab.create(await launch(playwright), relay)
            try:
                await _look(tab, url, lambda: enough(recorded))
            finally:
                await tab.close()
        except Error as error:
            raise FetchFailure(gist(error)) from None
    return recorded


async def _look(tab: Tab, url: str, enough: Callable[[], bool]) -> None:
    async def found() -> bool:
        return enough()

    await tab.open(url)
    if (page := tab.document()).status >= 400:
        raise status_failure(page)
    for _ in range(_SCROLLS):
        if enough():
            return
        with suppress(Error):  # the page is on its way to another
            await act(tab, Action("scroll", "body"))
        await tab.within(_SECONDS_EACH, found)
    if not enough():
        raise tab.explain(
            tr(
                "no response carries that text. Try a shorter piece of one value",
                "没有任何响应含有该文字。请改用某个值中较短的一段",
            )
        )

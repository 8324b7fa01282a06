"""A visible browser, in which the user logs in."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from playwright.async_api import Error, ProxySettings, async_playwright

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.web import urls
from windrow.web.browser.cookies import belongs_to
from windrow.web.browser.program import gist, launch

_POLL_SECONDS = 0.2


async def cookies_after_login(url: str, proxy: str | None, done: Callable[[], bool]) -> dict[str, str]:
    """The cookies for the address's host, once the user closes the window or is `done`."""
    host, found = urls.origin(urls.normalise(url)).host, {}
    async with async_playwright() as playwright:
        browser = await launch(playwright, by_hand=True)
        try:
            context = await browser.new_context(no_viewport=True, proxy=_settings(proxy) if proxy else None)
            await (await context.new_page()).goto(url, wait_until="commit")
        except Error as error:
            cause = gist(error)
            raise WindrowError(tr(f"The page did not open: {cause}", f"无法打开页面：{cause}")) from None
        # A browser that has quit cannot be asked, so the cookies are read all along.
        with suppress(Error):
            while True:
                last = done() or not context.pages
                cookies = sorted(await context.cookies(), key=lambda each: -len(each["path"]))
                found = {each["name"]: each["value"] for each in cookies if belongs_to(each["domain"], host)}
                if last:
                    break
                await asyncio.sleep(_POLL_SECONDS)
    return found


def _settings(proxy: str) -> ProxySettings:
    """Chromium knows no socks5h: its socks5 always leaves names to the proxy."""
    parts = urlsplit(proxy)
    return ProxySettings(
        server=f"{parts.scheme.removesuffix('h')}://{parts.netloc.rpartition('@')[2]}",
        username=unquote(parts.username or ""),
        password=unquote(parts.password or ""),
    )

"""The script files that a site's pages name, fetched once each and only when a pager needs them."""

import asyncio
import re
from collections.abc import Awaitable, Callable

from windrow.web import urls
from windrow.web.failure import FetchFailure
from windrow.web.http.session import status_failure
from windrow.web.pages import Page

_MOST_PER_PAGE = 16
# Anything larger is an application, which needs a browser.
_LARGEST = 400_000
_KEPT_BYTES = 32_000_000
# The sandbox has its own.
_JQUERY = re.compile(r"/jquery(?:[-._]?(?:v?\d+|min|slim|latest|pack))*\.js(?:\?|$)", re.IGNORECASE)


class ScriptFiles:
    def __init__(self, delay: float) -> None:
        self._delay = delay
        self._texts: dict[str, str] = {}
        self._bytes = 0

    async def of(self, page: Page, get: Callable[[str], Awaitable[Page]]) -> dict[str, str]:
        """Those on the page's own site, by address. Raises FetchFailure if one may be had at another try."""
        from windrow.web.scripts.sandbox import scripts_of, source_address

        site = urls.site_of(urls.origin(page.url).host)
        named = dict.fromkeys(
            filter(None, (source_address(each, page) for each in scripts_of(page.document)))
        )
        own = [
            url for url in named if urls.site_of(urls.origin(url).host) == site and not _JQUERY.search(url)
        ]
        # Those with "pag" in their name are the likeliest to matter.
        own = sorted(own, key=lambda url: "pag" not in url.lower())[:_MOST_PER_PAGE]
        return {url: await self._text(url, get) for url in own}

    async def keep_for_links(self, page: Page, get: Callable[[str], Awaitable[Page]]) -> None:
        """Note with the page those that define what its records call, for `::link`."""
        from windrow.web.scripts.links import SCRIPTS, undefined_calls

        if page.status < 300 and SCRIPTS not in page.notes and (wanted := undefined_calls(page)):
            files = (await self.of(page, get)).items()
            page.notes[SCRIPTS] = {
                url: text for url, text in files if any(each.search(text) for each in wanted)
            }

    async def _text(self, url: str, get: Callable[[str], Awaitable[Page]]) -> str:
        if url in self._texts:
            return self._texts[url]
        await asyncio.sleep(self._delay)
        try:
            file = await get(url)
            if file.status >= 300:
                raise status_failure(file)
            text = file.text if len(file.body) <= _LARGEST else ""
        except FetchFailure as failure:
            if failure.transient:
                raise
            text = ""
        if self._bytes < _KEPT_BYTES:
            self._texts[url], self._bytes = text, self._bytes + len(text) + len(url)
        return text

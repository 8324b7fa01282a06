"""An address as people type it, with no scheme."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from windrow.web import urls
from windrow.web.failure import FetchFailure
from windrow.web.http.client import Client, Cookies
from windrow.web.http.request import DEFAULT_HEADERS
from windrow.web.messages import FetchSpec

_SECONDS = 5


def with_scheme(typed: str, proxy: str | None = None) -> str:
    """As a browser chooses: https://, unless the site answers only without it. Raises BadUrl."""
    if "://" in typed.partition("?")[0]:
        return urls.normalise(typed)
    secure, plain = (urls.normalise(f"{scheme}://{typed.strip()}") for scheme in ("https", "http"))

    async def choose() -> str:
        # A TLS port answers plain HTTP with a 400.
        unencrypted = await _status(secure, proxy) is None and await _status(plain, proxy) not in (None, 400)
        return plain if unencrypted else secure

    with ThreadPoolExecutor(1) as thread:  # a notebook's own has an event loop already
        return thread.submit(lambda: asyncio.run(choose())).result()


async def _status(url: str, proxy: str | None) -> int | None:
    """Of the one address that any site lets a robot ask for."""
    origin, address = urls.origin(url), urls.on_site(url, "/robots.txt")
    client = Client(FetchSpec([], {}, {}, [], _SECONDS, 10**7, False, True), Cookies(), {origin.host})
    with suppress(FetchFailure):
        return (await client.send("GET", address, origin, DEFAULT_HEADERS, None, proxy=proxy)).status
    return None

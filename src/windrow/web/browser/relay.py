"""Makes a tab's requests for it, so that the rules of `fetch` hold for each one, redirects included."""

import asyncio
import re
import time
from base64 import b64decode, b64encode
from functools import partial
from typing import Any

from windrow.web import urls
from windrow.web.browser import cookies
from windrow.web.failure import FetchFailure
from windrow.web.http import guard
from windrow.web.http.client import Cookies, Response
from windrow.web.http.exchange import Exchange
from windrow.web.http.request import DEFAULT_HEADERS, Request
from windrow.web.http.session import Memory, Session, secured, status_failure
from windrow.web.messages import FetchSpec
from windrow.web.pages import Page
from windrow.web.urls import Origin, site_of

Command = tuple[str, dict[str, Any]]  # of the DevTools protocol

_CACHE_BYTES = 64_000_000
# A slow advertisement or counter holds a page up for no longer than this.
_STRANGER_SECONDS = 5
_DATA = ("Document", "XHR", "Fetch")
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_CODE = ("Script", "Stylesheet")
_OF_THE_TRANSFER = (b"content-encoding", b"content-length", b"transfer-encoding")
# A picture that failed would make many pages put a placeholder in its `src`.
# This is a PNG of 100 by 100 pixels: for each SVG, the browser would build a document.
_BLANK_PICTURE = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAGQAAABkAQAAAABYmaj5AAAAFElEQVR42mNgGAWjYBSMglFATwAABXgAAdgporgAAAAASUVORK5CYII="
)


class _NoCookies(Cookies):
    """The browser picks each request's cookies, since only it knows their SameSite rules."""

    def jar(self, origin: Origin) -> Any:
        return None


class BrowserSession(Session):
    """What the tabs of one step share."""

    def __init__(self, spec: FetchSpec, memory: Memory, block: list[str]) -> None:
        super().__init__(spec, memory)
        self.block = block
        self._bare = self._new_client(_NoCookies())
        self._code: dict[str, Response] = {}
        self._code_bytes = 0

    def cookies_for(self, home: Origin) -> list[cookies.Cookie]:
        """The run's cookies for a page's own site."""
        site = site_of(home.host)
        known = (each for each in (*self.memory.named, *self.memory.robots) if each.host.endswith(site))
        ports = (80, 443) if home.port in (80, 443) else (home.port,)
        own = [each for each in known if each.port in ports and site_of(each.host) == site]
        for origin in self.memory.named.intersection(own):
            self._give_cookies(cookies.address(origin), origin)
        return list(cookies.for_tab(self.memory, dict.fromkeys([*own, home])))

    async def send(self, exchange: Exchange, kind: str, proxy: str | None) -> Response:
        url, origin = exchange.url, urls.origin(exchange.url)
        if self.spec.robots and kind in _DATA:
            await self._ask_robots(url, origin, Request("GET", exchange.headers, {}, None))
        if kind in _CODE and url in self._code:
            return self._code[url]
        method, headers = exchange.method, exchange.headers
        send = partial(self._bare.send, method, url, origin, headers, exchange.body, proxy=proxy)
        response = await self.whole(send, method, origin)
        if kind in _CODE and _is_lasting(response) and self._code_bytes < _CACHE_BYTES:
            self._code[url] = response
            self._code_bytes += len(response.body)
        return response


class Relay:
    """One tab's traffic."""

    def __init__(self, session: BrowserSession, home: Origin, request: Request) -> None:
        self.session, self.home, self.request = session, home, request
        self.given = session.cookies_for(home)
        self.proxy = session.proxies.choose()
        self.shown = home  # whose page is in the tab
        self.origins = {home: None}  # the page's own servers, as they were met
        self.document: Page | FetchFailure | None = None  # the latest one, as it was sent
        # The page's own requests that failed and have not succeeded since, by method and address.
        self.troubles: dict[tuple[str, str], FetchFailure] = {}
        self.recorded: list[Exchange] | None = None
        self._pending: dict[str, tuple[float, bool]] = {}  # when each began, and whether it is the page's own

    def busy(self, begun_before: float) -> bool:
        """Whether a request is under way that is worth waiting for."""
        recent = time.monotonic() - _STRANGER_SECONDS
        return any(began < begun_before and (own or began > recent) for began, own in self._pending.values())

    def failed_since(self, known: set[FetchFailure]) -> bool:
        return not known.issuperset(self.troubles.values())

    async def answer(self, event: dict[str, Any], *, top: bool) -> Command:
        """What to do with a paused request. `top` is one for the tab's own document."""
        key, kind, asked = event["requestId"], event["resourceType"], event["request"]
        refusal = refusal_of(event)
        if kind == "Image":
            return _reply(key, 200, [b"content-type: image/png"], _BLANK_PICTURE)
        unwanted = not top and any(text in asked["url"] for text in self.session.block)
        endless = asked["headers"].get("Accept") == "text/event-stream"
        if (
            unwanted
            or endless
            or asked["method"] not in _METHODS
            or kind not in (*_DATA, *_CODE, "Preflight")
        ):
            return refusal
        try:
            exchange = self._exchange(asked, top)
        except urls.BadUrl:
            return refusal
        origin = urls.origin(exchange.url)
        own = top or self._is_own(origin)
        self._pending[key] = time.monotonic(), own
        try:
            response = await self.session.send(exchange, kind, self.proxy)
        except FetchFailure as failure:
            if top:
                self.document = failure
                if failure.transient:
                    self.session.proxies.rest(self.proxy, str(failure))
            elif own or str(failure) == str(guard.refusal(origin.host)):
                self._note(exchange, failure)
            return refusal
        finally:
            # The page needs a moment to act on the response.
            asyncio.get_running_loop().call_later(0.05, self._pending.pop, key, None)
        self._observe(exchange, response, kind, top=top, own=own)
        lines = [
            name + b": " + value for name, value in response.header_lines() if name not in _OF_THE_TRANSFER
        ]
        return _reply(key, response.status, lines, response.body)

    def _is_own(self, origin: Origin) -> bool:
        return origin in self.origins or site_of(origin.host) == site_of(self.shown.host)

    def _exchange(self, asked: dict[str, Any], top: bool) -> Exchange:
        url = urls.normalise(asked["url"])
        origin, named = urls.origin(url), self.session.memory.named
        headers = {name: DEFAULT_HEADERS[name] for name in ("accept-encoding", "accept-language")}
        headers |= {name.lower(): value for name, value in asked["headers"].items()}
        headers |= {name: value for name, value in self.request.headers.items() if top or name != "accept"}
        at_home = origin in (self.home, secured(self.home))
        # A stranger's page cannot borrow the credentials, nor can a redirect carry them away.
        if origin in named and self.shown in named and (at_home or not top):
            headers |= self.request.credentials
        if origin not in named and origin.port not in (self.home.port, secured(self.home).port):
            self._withhold_cookies(headers)
        body = b"".join(b64decode(part.get("bytes", "")) for part in asked.get("postDataEntries", ()))
        return Exchange(asked["method"], url, headers, body if asked.get("hasPostData") else None)

    def _withhold_cookies(self, headers: dict[str, str]) -> None:
        """A browser would send them to every port of their host."""
        given = {f"{each['name']}={each['value']}" for each in self.given}
        if others := [pair for pair in headers.pop("cookie", "").split("; ") if pair and pair not in given]:
            headers["cookie"] = "; ".join(others)

    def _observe(self, exchange: Exchange, response: Response, kind: str, *, top: bool, own: bool) -> None:
        origin = urls.origin(exchange.url)
        content_type = response.header("content-type").decode("latin-1")
        page = exchange.response = Page(
            exchange.url, response.body, content_type, response.status, header=response.header
        )
        # A server that answers with JSON is taken for the page's API, whatever its domain.
        if own or "json" in content_type:
            self.origins[origin] = None
        if top:
            self.document = page
            if page.status in (403, 407, 429):
                self.session.proxies.rest(self.proxy, f"HTTP {page.status}")
            else:
                self.session.proxies.worked(self.proxy)
            if not 300 <= page.status < 400:
                self.shown = origin
                self.troubles.clear()
        elif own and page.status >= 400 and page.status != 404:
            self._note(exchange, status_failure(page))
        else:
            self.troubles.pop((exchange.method, exchange.url), None)
        if self.recorded is not None and kind != "Stylesheet":
            self.recorded.append(exchange)

    def _note(self, exchange: Exchange, failure: FetchFailure) -> None:
        self.troubles[exchange.method, exchange.url] = failure


def _is_lasting(response: Response) -> bool:
    unkept = re.search(rb"no-store|no-cache|private|max-age=0\b", response.header("cache-control"))
    return response.status == 200 and not unkept and not response.cookies()


def refusal_of(event: dict[str, Any]) -> Command:
    return "Fetch.failRequest", {"requestId": event["requestId"], "errorReason": "BlockedByClient"}


def _reply(key: str, status: int, headers: list[bytes], body: bytes) -> Command:
    return "Fetch.fulfillRequest", {
        "requestId": key,
        "responseCode": status,
        "responsePhrase": "Relayed",  # Chromium refuses a status for which it knows none
        "binaryResponseHeaders": b64encode(b"\0".join(headers)).decode(),
        "body": b64encode(body).decode(),
    }

"""Requests as a careful visitor makes them: redirects, cookies, robots.txt and whom to trust."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from urllib.parse import quote

from windrow.language import tr
from windrow.web import urls
from windrow.web.failure import EndlessRedirects, FetchFailure, Forbidden, ProxyFailure
from windrow.web.http import endings, robots
from windrow.web.http.client import Client, Cookies, Response
from windrow.web.http.proxies import Proxies
from windrow.web.http.request import DEFAULT_HEADERS, Request, carries_secret
from windrow.web.http.request_log import LoggingClient
from windrow.web.messages import FetchSpec, Knowledge, Token
from windrow.web.pages import Page
from windrow.web.scripts import redirects
from windrow.web.urls import Origin

MAX_REDIRECTS = 20
MAX_RETRY_AFTER = 3600
_ROBOTS_BYTES = 512_000
_TRANSIENT = (408, 425, 500, 502, 503, 504, 520, 521, 522, 523, 524)
_FOR_A_SERVER_THAT_IS_DOWN = (502, 503, 504, 521, 522, 523)


class Memory:
    """What one worker knows during one run. It can be rebuilt from the coordinator's `Knowledge`."""

    def __init__(self) -> None:
        self.cookies = Cookies()
        self.robots: dict[Origin, robots.Rules] = {}
        self.named: set[Origin] = set()
        self.named_hosts: set[str] = set()
        self.logins: dict[str, float] = {}
        self.tokens: dict[str, Token] = {}
        self._token_values: set[str] = set()
        self.closing: set[Origin] = set()
        self.login_lock = asyncio.Lock()
        self.learned = Knowledge()
        self.warnings: list[str] = []
        self.request_log: list[str] = []

    def absorb(self, news: Knowledge) -> None:
        for origin in news.named:
            self.name(origin)
        self.robots |= {origin: robots.Rules(text) for origin, text in news.robots}
        self.logins |= news.logins
        for token in news.tokens:
            self.keep_token(token)
        self.closing.update(news.closing)
        for url, header in news.cookies:
            self.cookies.add(url, urls.origin(url), header)

    def keep_token(self, token: Token) -> None:
        self._token_values |= {token.value, quote(token.value, safe="")}
        if token.url not in self.tokens or self.tokens[token.url].issued < token.issued:
            self.tokens[token.url] = token

    def log(self, line: str) -> None:
        for value in self._token_values:
            line = line.replace(value, "***")
        self.request_log.append(line)

    def name(self, origin: Origin) -> None:
        self.named |= {origin, secured(origin)}
        self.named_hosts.add(origin.host)

    def take_news(self) -> Knowledge:
        news, self.learned = self.learned, Knowledge()
        return news


def secured(origin: Origin) -> Origin:
    return Origin("https", origin.host, 443) if origin.port == 80 else origin


class Session:
    def __init__(self, spec: FetchSpec, memory: Memory) -> None:
        self.spec = spec
        self.memory = memory
        self.client = self._new_client(memory.cookies)
        self.proxies = Proxies(spec.proxies, memory.warnings.append)
        self._carries_secret = carries_secret(spec)
        self._given_cookies: set[Origin] = set()
        self._open_ended: set[Origin] = set()
        self._robots_locks: dict[Origin, asyncio.Lock] = {}

    def _new_client(self, cookies: Cookies) -> Client:
        if self.spec.logs_requests:
            return LoggingClient(self.spec, cookies, self.memory.named_hosts, self.memory.log)
        return Client(self.spec, cookies, self.memory.named_hosts)

    async def fetch(self, url: str, request: Request, *, first_hand: bool) -> Page:
        """The page at the end of any redirects, whatever its status. Raises FetchFailure."""
        origin = urls.origin(url)
        if first_hand and origin not in self.memory.named:
            self.memory.name(origin)
        if self._carries_secret and origin not in self.memory.named:
            raise FetchFailure(
                tr(
                    f"the request holds a secret, and the flow does not name {origin.host}. "
                    'To send it there, list the site under "trust" in "http"',
                    f"请求中含有密钥，而流程未指定 {origin.host}。如需发送，请把该网站列入“http”的“trust”",
                )
            )
        return await self.exchange(url, request, obey_robots=self.spec.robots)

    async def exchange(self, url: str, request: Request, *, obey_robots: bool) -> Page:
        """Through the first proxy that works, if there are any."""
        while True:
            proxy = self.proxies.choose()
            try:
                final, response = await self._follow(url, request, proxy, obey_robots)
            except FetchFailure as failure:
                if failure.transient:
                    self.proxies.rest(proxy, str(failure))
                if isinstance(failure, ProxyFailure) and self.proxies.any_fit():
                    continue
                raise
            if response.status in (403, 429):
                self.proxies.rest(proxy, f"HTTP {response.status}")
            else:
                self.proxies.worked(proxy)
            kind = response.header("content-type").decode("latin-1")
            return Page(
                final,
                response.body,
                kind,
                response.status,
                time.time(),
                header=response.header,
                header_names=response.header_names,
                as_sent=response.as_sent,
            )

    async def _follow(
        self, url: str, request: Request, proxy: str | None, obey_robots: bool
    ) -> tuple[str, Response]:
        method, body = request.method, request.body
        first = origin = urls.origin(url)
        for _ in range(MAX_REDIRECTS + 1):
            if obey_robots:
                await self._ask_robots(url, origin, request)
            headers = request.headers
            at_home = origin == first or origin == secured(first)
            if at_home and origin in self.memory.named:
                headers = headers | request.credentials
                self._give_cookies(url, origin)
            send = partial(
                self.client.send, method, url, origin, headers, body, proxy=proxy, into=request.into
            )
            response = await self.whole(send, method, origin)
            if proxy and response.status == 407:
                raise ProxyFailure(
                    tr("the proxy refused our password", "代理拒绝了用户名或密码"), transient=True
                )
            for header in response.cookies():
                self.memory.cookies.add(url, origin, header)
                self.memory.learned.cookies.append((url, header))
            location = request.redirects and (response.location() or _stub_location(url, response))
            if not location:
                return url, response
            try:
                # Bytes are escaped as they are, so a GBK address reaches the server as GBK.
                url = urls.normalise(urls.absolute(url, quote(location, safe=bytes(range(33, 127)))))
            except urls.BadUrl as error:
                raise FetchFailure(tr(f"it redirects, but {error}", f"发生了重定向，但{error}")) from None
            origin = urls.origin(url)
            if response.status < 307 and method != "HEAD":
                method, body = "GET", None
            elif body is not None and origin not in (first, secured(first)):
                raise FetchFailure(
                    tr(
                        f"it asks to send the body on to {origin.host}",
                        f"重定向要求把请求体转发给 {origin.host}",
                    )
                )
        raise EndlessRedirects(tr(f"more than {MAX_REDIRECTS} redirects", f"重定向超过 {MAX_REDIRECTS} 次"))

    async def whole(self, send: Callable[[], Awaitable[Response]], method: str, origin: Origin) -> Response:
        """The response, unless it is a page that was cut off. Raises FetchFailure."""
        response, memory = await send(), self.memory
        if response.status != 200:
            return response
        if endings.is_closed(response.body):
            if origin not in memory.closing:
                memory.closing.add(origin)
                memory.learned.closing.append(origin)
        elif endings.stops_in_a_tag(response.body):
            raise endings.cut_off()
        elif endings.stops_in_an_element(response.body):
            # A length that was counted in characters cuts every page, and each the same way twice.
            if origin in memory.closing or (response.framed and endings.stops_in_text(response.body)):
                raise endings.cut_off()
            if not response.framed and origin not in self._open_ended and method == "GET":
                # With no other page to go by, one that ends the same way twice is written so.
                again = await send()
                if again.status == 200 and endings.is_closed(again.body):
                    return again
                if not endings.end_alike(response.body, again.body):
                    raise endings.cut_off()
                self._open_ended.add(origin)
        return response

    def _give_cookies(self, url: str, origin: Origin) -> None:
        if origin not in self._given_cookies:
            self._given_cookies.add(origin)
            for name, value in self.spec.cookies.items():
                self.memory.cookies.add_default(url, origin, name, value)

    async def _ask_robots(self, url: str, origin: Origin, request: Request) -> None:
        if origin not in self.memory.robots:
            async with self._robots_locks.setdefault(origin, asyncio.Lock()):
                if origin not in self.memory.robots:
                    text = await self._read_robots(url, request)
                    self.memory.robots[origin] = robots.Rules(text)
                    self.memory.learned.robots.append((origin, text))
        if not self.memory.robots[origin].allow(url):
            raise Forbidden(
                tr(
                    'robots.txt forbids it. If you may ignore that, set "robots: false" in "http"',
                    "网站的 robots.txt 禁止抓取。如确有权限，可在“http”中设置“robots: false”",
                )
            )

    async def knock(self, url: str, seconds: float) -> str | None:
        """Why the site of this address seems to be down, or None if it answers."""
        request = Request("GET", DEFAULT_HEADERS, {}, None, redirects=False)
        try:
            async with asyncio.timeout(seconds):
                page = await self.exchange(urls.absolute(url, "/robots.txt"), request, obey_robots=False)
            failure = status_failure(page)
        except TimeoutError:
            return tr("timed out", "响应超时")
        except FetchFailure as raised:
            failure = raised
        return str(failure) if failure.down else None

    async def _read_robots(self, url: str, request: Request) -> str:
        """As RFC 9309 has it: a missing file allows everything, and one that cannot be had, nothing."""
        headers = {**DEFAULT_HEADERS, "user-agent": request.headers.get("user-agent", robots.AGENT)}
        address = urls.absolute(url, "/robots.txt")
        try:
            page = await self.exchange(address, Request("GET", headers, {}, None), obey_robots=False)
        except EndlessRedirects:
            return ""  # it counts as missing
        if page.status >= 500 or page.status == 429:
            failure = status_failure(page)
            cause = tr(
                f'robots.txt: {failure}. If you may ignore that file, set "robots: false" in "http"',
                f"robots.txt：{failure}。如确有权限忽略该文件，可在“http”中设置“robots: false”",
            )
            raise FetchFailure(cause, transient=True, pause=failure.pause, down=failure.down)
        return page.text[:_ROBOTS_BYTES] if page.status < 300 else ""


def _stub_location(url: str, response: Response) -> bytes | None:
    """Where a page that is only a meta refresh or a script's redirect leads."""
    if response.status != 200 or not redirects.may_redirect(response.body) or url.endswith("/robots.txt"):
        return None
    kind = response.header("content-type").decode("latin-1")
    target = redirects.redirect_of(Page(url, response.body, kind, fetched=time.time()))
    return target.encode() if target else None


def status_failure(page: Page) -> FetchFailure:
    status, retry_after = page.status, _retry_after(page)
    if retry_after is not None and retry_after > MAX_RETRY_AFTER:
        wait = f"{retry_after / 3600:.1f}"
        return FetchFailure(
            tr(f"HTTP {status}, and asked to wait {wait} h", f"HTTP {status}，要求等待 {wait} 小时")
        )
    if status == 429 or (status == 503 and retry_after is not None):
        return FetchFailure(f"HTTP {status}", pause=retry_after or 0.0)
    return FetchFailure(
        f"HTTP {status}", transient=status in _TRANSIENT, down=status in _FOR_A_SERVER_THAT_IS_DOWN
    )


def _retry_after(page: Page) -> float | None:
    value = page.header("retry-after").decode("latin-1").strip()
    with suppress(ValueError, OverflowError, OSError):  # Windows has no local time before 1970
        seconds = (
            float(value) if value[:1].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
        )
        return max(0.0, seconds)
    return None

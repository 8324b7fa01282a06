"""One HTTP exchange, with a vetted address and a capped body. The only module that imports wreq."""

import gzip
import io
import re
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

import wreq

from windrow.language import tr
from windrow.web.failure import FetchFailure, ProxyFailure
from windrow.web.http import guard
from windrow.web.urls import Origin

_MAX_CLIENTS = 1024
_PIN_SECONDS = 300
_MOST_CODINGS = 3  # a proxy may compress what is compressed already
_ERRORS = tuple(getattr(wreq.exceptions, name) for name in wreq.exceptions.__all__)


@dataclass(slots=True)
class Response:
    status: int
    body: bytes
    _headers: wreq.HeaderMap

    def header(self, name: str) -> bytes:
        return bytes(self._headers.get(name) or b"")

    def header_names(self) -> list[str]:
        return [bytes(name).decode("latin-1") for name in self._headers.keys()]  # noqa: SIM118

    def header_lines(self) -> list[tuple[bytes, bytes]]:
        return [(bytes(name), bytes(value)) for name, value in self._headers]

    def cookies(self) -> list[str]:
        return [bytes(value).decode(errors="replace") for value in self._headers.get_all("set-cookie")]


@dataclass(slots=True)
class _Route:
    client: wreq.Client
    private: bool
    expires: float


@cache
def _runtime() -> wreq.Runtime:
    # There is a worker process per core already.
    return wreq.Runtime(workers=1)


@cache
def _trusted_roots() -> wreq.CertStore:
    """Mozilla's and the system's. Only Python knows where Windows, conda or Homebrew keep the latter."""
    import ssl

    import certifi

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return wreq.CertStore(der_certs=context.get_ca_certs(binary_form=True), default_paths=True)


class Cookies:
    """A run's cookies. Unlike in a browser, a service on a port of its own does not share them."""

    def __init__(self) -> None:
        self._jars: dict[int, wreq.Jar] = {}

    def jar(self, origin: Origin) -> wreq.Jar:
        port = 0 if origin.port in (80, 443) else origin.port
        if port not in self._jars:
            self._jars[port] = wreq.Jar()
        return self._jars[port]

    def add(self, url: str, origin: Origin, header: str) -> None:
        self.jar(origin).add(header, url)

    def add_default(self, url: str, origin: Origin, name: str, value: str) -> None:
        if self.jar(origin).get(name, url) is None:
            self.add(url, origin, f"{name}={value}; Path=/")


class Client:
    def __init__(
        self, cookies: Cookies, *, timeout: float, max_bytes: int, verify: bool, streams: bool
    ) -> None:
        self.streams = streams
        self.cookies = cookies
        self.timeout = timeout
        self.max_bytes = max_bytes
        self.verify = verify
        self._routes: dict[tuple[Origin, str | None], _Route] = {}

    async def send(
        self,
        method: str,
        url: str,
        origin: Origin,
        headers: dict[str, str],
        body: bytes | None,
        *,
        proxy: str | None,
        allow_private: bool,
        into: Path | None = None,
    ) -> Response:
        """Redirects are not followed. With `into`, the body of a success goes to that file."""
        answered = False
        try:
            route = self._routes.get((origin, proxy))
            if route is None or route.expires < time.monotonic():
                route = await self._route(origin, proxy)
            if route.private and not allow_private:
                raise guard.refusal(origin.host)
            options: dict[str, Any] = (
                {"headers": headers} if body is None else {"headers": headers, "body": body}
            )
            response = await route.client.request(getattr(wreq.Method, method), url, **options)
            status, found = response.status.as_int(), response.headers
            answered = True
            if (response.content_length or 0) > self.max_bytes:
                await response.close()
                raise self._too_large()
            if into is None or status >= 300:
                return Response(status, await self._read(response, found), found)
            with into.open("wb") as file:
                await self._stream(response, file.write)
            return Response(status, b"", found)
        except _ERRORS as error:
            raise self._failure(error, proxy, answered) from None

    async def _route(self, origin: Origin, proxy: str | None) -> _Route:
        """A client pinned to the addresses that were vetted, so that DNS cannot answer twice."""
        try:
            addresses = await guard.resolve(origin.host)
        except FetchFailure:
            if proxy is None:
                raise
            addresses = []  # the proxy may know the name
        known = self._routes.get((origin, proxy))
        if known and known.expires >= time.monotonic():
            return known  # another request was quicker
        pins = wreq.DnsOptions(system_dns=True)
        if addresses:
            pins.add_resolve(origin.host, addresses)
        options: dict[str, Any] = {"proxies": [wreq.Proxy.all(proxy)]} if proxy else {"no_proxy": True}
        options["read_timeout" if self.streams else "timeout"] = timedelta(seconds=self.timeout)
        if not self.verify:
            options["tls_verify"] = False
        elif origin.scheme == "https":
            options["tls_verify"] = _trusted_roots()
        client = wreq.Client(
            runtime=_runtime(),
            dns_options=pins,
            cookie_provider=self.cookies.jar(origin),
            redirect=wreq.redirect.Policy.none(),
            # wreq drops all but the first member of a gzip body, and refuses raw deflate.
            gzip=self.streams,
            deflate=False,
            http1_options=wreq.Http1Options(
                allow_spaces_after_header_name_in_responses=True,
                ignore_invalid_headers_in_responses=True,
                allow_obsolete_multiline_headers_in_responses=True,
            ),
            **options,
        )
        if len(self._routes) >= _MAX_CLIENTS:
            del self._routes[next(iter(self._routes))]
        route = _Route(client, any(map(guard.is_private, addresses)), time.monotonic() + _PIN_SECONDS)
        self._routes[origin, proxy] = route
        return route

    async def _read(self, response: wreq.Response, headers: wreq.HeaderMap) -> bytes:
        if response.content_length is not None:
            body = bytes(await response.bytes())
        else:
            received = bytearray()
            await self._stream(response, received.extend)
            body = bytes(received)
        if codings := headers.get("content-encoding"):
            for coding in reversed(bytes(codings).lower().split(b",")[-_MOST_CODINGS:]):
                if 0 < len(body) <= self.max_bytes:
                    body = _decompress(body, coding.strip(), self.max_bytes + 1)
        if len(body) > self.max_bytes:
            raise self._too_large()
        return body

    async def _stream(self, response: wreq.Response, write: Callable[[memoryview], object]) -> None:
        size = 0
        async with response.stream() as chunks:
            async for chunk in chunks:
                if isinstance(chunk, memoryview):
                    size += len(chunk)
                    if size > self.max_bytes:
                        raise self._too_large()
                    write(chunk)

    def _too_large(self) -> FetchFailure:
        limit = f"{self.max_bytes / 1e6:g} MB"
        return FetchFailure(
            tr(
                f'the body is larger than the limit of {limit} ("max_mb" in "http")',
                f"响应内容超过 {limit} 的上限（“http”的“max_mb”）",
            )
        )

    def _failure(self, error: Exception, proxy: str | None, answered: bool) -> FetchFailure:
        # wreq's own message holds the URL, and so perhaps a secret.
        detail = re.sub(r"uri: \S+ ?|https?://\S+", "", str(error))
        innermost = (re.findall(r'"([^"]+)"', detail) or [type(error).__name__])[-1]
        if isinstance(error, wreq.exceptions.TimeoutError):
            seconds = f"{self.timeout:g}"
            return FetchFailure(
                tr(f"timed out after {seconds} s", f"{seconds} 秒内未完成响应"), transient=True
            )
        if "CERTIFICATE" in detail.upper():
            return FetchFailure(tr("the site's TLS certificate is not trusted", "网站的 TLS 证书不可信"))
        if isinstance(error, wreq.exceptions.BuilderError):
            return FetchFailure(tr(f"the request is not valid ({innermost})", f"请求无效（{innermost}）"))
        if proxy and isinstance(
            error, wreq.exceptions.ProxyConnectionError | wreq.exceptions.ConnectionError
        ):
            return ProxyFailure(
                tr(f"the proxy failed ({innermost})", f"代理不可用（{innermost}）"), transient=True
            )
        if isinstance(error, wreq.exceptions.ConnectionError):
            cause = tr("could not connect", "无法连接")
        elif answered:
            cause = _cut_short()
        else:
            cause = tr("the connection broke", "连接中断")
        return FetchFailure(f"{cause} ({innermost})", transient=True)


def _cut_short() -> str:
    return tr("the body was truncated or damaged", "响应内容不完整或已损坏")


def _decompress(body: bytes, coding: bytes, most: int) -> bytes:
    try:
        if coding in (b"gzip", b"x-gzip"):
            return gzip.GzipFile(fileobj=io.BytesIO(body)).read(most)
        if coding == b"deflate":
            # Servers disagree on whether "deflate" has a zlib header.
            wrapped = body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0
            inflater = zlib.decompressobj(zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS)
            body = inflater.decompress(body, most)
            if not inflater.eof and len(body) < most:
                raise EOFError
    except (OSError, EOFError, zlib.error):
        raise FetchFailure(_cut_short(), transient=True) from None
    return body

"""One HTTP exchange, with a vetted address and a capped body. The only module that imports wreq."""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any

import wreq

from windrow.web import urls
from windrow.web.failure import FetchFailure, Untrusted
from windrow.web.http import bodies, causes, guard
from windrow.web.http.codings import Gzipped
from windrow.web.http.request import DEFAULT_HEADERS
from windrow.web.http.set_cookie import mended
from windrow.web.messages import FetchSpec
from windrow.web.urls import Origin

REDIRECTS = (301, 302, 303, 307, 308)
_MAX_CLIENTS = 1024
_PIN_SECONDS = 300
_MOST_HEADERS, _HEADER_BYTES = 2048, 256 * 1024
_CERTIFICATE_BYTES = 100_000
_CERTIFICATE_REDIRECTS = 3
_OLD_CIPHERS = "ALL:DES-CBC3-SHA"  # "ALL" leaves 3DES out
_CURVES = "X25519:P-256:P-384:P-521"
_ERRORS = tuple(getattr(wreq.exceptions, name) for name in wreq.exceptions.__all__)
# Some servers know a header only in a browser's spelling, and want Host first.
_SPELLINGS = (
    "Host Content-Length Authorization User-Agent Content-Type X-Requested-With Accept Origin Referer "
    "Accept-Encoding Accept-Language Cookie If-None-Match If-Modified-Since"
)


@dataclass(slots=True)
class Response:
    status: int
    body: bytes
    _headers: wreq.HeaderMap
    framed: bool = True  # the server marked the body's end, rather than just hanging up
    as_sent: Gzipped | None = None

    def header(self, name: str) -> bytes:
        return bytes(self._headers.get(name) or b"")

    def header_names(self) -> list[str]:
        return [bytes(name).decode("latin-1") for name in self._headers.keys()]  # noqa: SIM118

    def header_lines(self) -> list[tuple[bytes, bytes]]:
        lines = ((bytes(name), bytes(value)) for name, value in self._headers)
        return [(name, mended(value).encode() if name == b"set-cookie" else value) for name, value in lines]

    def cookies(self) -> list[str]:
        return [mended(bytes(value)) for value in self._headers.get_all("set-cookie")]

    def location(self) -> bytes:
        """Empty unless it is a redirect."""
        return self.header("location") if self.status in REDIRECTS else b""


@dataclass(slots=True)
class _Route:
    client: wreq.Client
    options: dict[str, Any]  # that the client was made with
    private: bool
    expires: float
    distrust: Untrusted | None = None  # why its certificate was refused for good

    def changed(self, **options: Any) -> "_Route":
        return replace(self, client=wreq.Client(**self.options | options), options=self.options | options)


@cache
def _runtime() -> wreq.Runtime:
    # There is a worker process per core already, and one thread has none to steal work from.
    return wreq.Runtime(workers=1, work_steal=False)


@cache
def _roots() -> list[bytes]:
    """Mozilla's and the system's. Only Python knows where Windows, conda or Homebrew keep the latter."""
    import ssl

    import certifi

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context.get_ca_certs(binary_form=True)


@cache
def _trusted(*links: bytes) -> wreq.CertStore:
    return wreq.CertStore(der_certs=[*_roots(), *links], default_paths=True)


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
    def __init__(self, spec: FetchSpec, cookies: Cookies, named_hosts: Collection[str]) -> None:
        """Only `named_hosts`, which may grow, are reached at a private address."""
        self.spec, self.cookies, self.named_hosts = spec, cookies, named_hosts
        # Outdated encryption takes nothing more from one who does not ask who answers.
        self._old_tls = spec.old_tls or not spec.verify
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
        into: Path | None = None,
    ) -> Response:
        """Redirects are not followed. With `into`, the body of a success goes to that file."""
        route = self._routes.get((origin, proxy))
        if not body and method in ("POST", "PUT", "PATCH"):
            headers = headers | {"content-length": "0"}  # IIS answers 411 without it
        options: dict[str, Any] = {"headers": headers} if body is None else {"headers": headers, "body": body}
        answered = False
        try:
            if route is None or route.expires < time.monotonic():
                route = await self._route(origin, proxy)
            if route.private and origin.host not in self.named_hosts:
                raise guard.refusal(origin.host)
            try:
                answer = await route.client.request(getattr(wreq.Method, method), url, **options)
            except _ERRORS as error:
                route = self._routes[origin, proxy] = await self._mend(route, error, url, proxy)
                answer = await route.client.request(getattr(wreq.Method, method), url, **options)
            answered = True
            response = Response(answer.status.as_int(), b"", answer.headers)
            unasked = response.status == 206 and "range" not in headers
            if unasked and bodies.is_part(response.header("content-range")):
                raise causes.cut_short("HTTP 206")
            try:
                await self._receive(answer, response, into if response.status < 300 else None)
            except (FetchFailure, *_ERRORS):
                if not response.location():  # no browser reads a redirect's body
                    raise
            return response
        except _ERRORS as error:
            raise self._explain(error, proxy, answered) from None

    def _explain(self, error: Exception, proxy: str | None, answered: bool) -> FetchFailure:
        return causes.explain(
            error, timeout=self.spec.timeout, proxied=bool(proxy), old_tls=self._old_tls, answered=answered
        )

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
        options: dict[str, Any] = {
            "runtime": _runtime(),
            "dns_options": pins,
            "cookie_provider": self.cookies.jar(origin),
            "redirect": wreq.redirect.Policy.none(),
            "read_timeout" if self.spec.streams else "timeout": timedelta(seconds=self.spec.timeout),
            "orig_headers": _SPELLINGS.split(),
            # wreq drops all but the first member of a gzip body, and refuses raw deflate.
            "gzip": False,
            "deflate": False,
            "http2_options": wreq.Http2Options(max_header_list_size=_HEADER_BYTES),
            "http1_options": wreq.Http1Options(
                max_headers=_MOST_HEADERS,
                allow_spaces_after_header_name_in_responses=True,
                ignore_invalid_headers_in_responses=True,
                allow_obsolete_multiline_headers_in_responses=True,
            ),
            **({"proxies": [wreq.Proxy.all(proxy)]} if proxy else {"no_proxy": True}),
        }
        if not self.spec.verify:
            options["tls_verify"] = False
        elif origin.scheme == "https":
            options["tls_verify"] = _trusted()
        if self._old_tls:
            options["tls_options"] = wreq.TlsOptions(
                min_tls_version=wreq.TlsVersion.TLS_1_0, cipher_list=_OLD_CIPHERS, curves_list=_CURVES
            )
        if len(self._routes) >= _MAX_CLIENTS:
            del self._routes[next(iter(self._routes))]
        private, expires = any(map(guard.is_private, addresses)), time.monotonic() + _PIN_SECONDS
        route = self._routes[origin, proxy] = _Route(wreq.Client(**options), options, private, expires)
        return route

    async def _mend(self, route: _Route, error: Exception, url: str, proxy: str | None) -> _Route:
        """The route on which a browser would repeat a request that the site did not take. Else raises."""
        if "HTTP_1_1_REQUIRED" in str(error):  # as IIS says for some pages
            return route.changed(http1_only=True)
        if not isinstance(self._explain(error, proxy, False), Untrusted):
            raise error
        if route.distrust:
            raise Untrusted(str(route.distrust))
        from windrow.web.http.certificates import missing_links

        presented, host = await self._certificate(route, url), urls.origin(url).host
        try:
            links = await missing_links(presented, host, _roots(), partial(self._download, proxy=proxy))
        except Untrusted as refusal:
            route.distrust = None if refusal.transient else refusal
            raise
        return route.changed(tls_verify=_trusted(*links))

    async def _certificate(self, route: _Route, url: str) -> bytes:
        """wreq shows it only with a response, so a request that tells nothing goes to whoever answers."""
        stranger = route.changed(tls_verify=False, tls_info=True, cookie_provider=wreq.Jar()).client
        with suppress(*_ERRORS):
            answer = await stranger.head(urls.on_site(url, "/robots.txt"), headers=DEFAULT_HEADERS)
            return bytes((answer.tls_info and answer.tls_info.peer_certificate()) or b"")
        return b""

    async def _download(self, url: str, proxy: str | None) -> bytes:
        """A certificate, from an address that a site chose."""
        spec = FetchSpec([], {}, {}, [], self.spec.timeout, _CERTIFICATE_BYTES, False, True)
        client = Client(spec, Cookies(), self.named_hosts)
        for _ in range(_CERTIFICATE_REDIRECTS + 1):
            url = urls.normalise(url)
            response = await client.send("GET", url, urls.origin(url), DEFAULT_HEADERS, None, proxy=proxy)
            url = urls.absolute(url, response.location().decode("latin-1"))
            # Over TLS, fetching one certificate could need another without end.
            if not (response.location() and url.startswith("http://")):
                break
        if response.status != 200:
            raise FetchFailure(f"HTTP {response.status}", transient=response.status >= 500)
        return response.body

    async def _receive(self, answer: wreq.Response, response: Response, into: Path | None) -> None:
        limit, length, found = self.spec.max_bytes, answer.content_length, response._headers
        if (length or 0) > limit:
            await answer.close()
            raise bodies.too_large(limit)
        coding = b",".join(found.get_all("content-encoding"))
        labels = bodies.labels_in(coding) if coding and length != 0 else []
        if into:
            with into.open("wb") as file:
                await self._stream(answer, response, file.write)
            return bodies.decode_file(into, labels, limit)
        decode = partial(
            bodies.decoded, labels=labels, content_type=response.header("content-type"), limit=limit
        )
        if length is not None and not labels:
            response.body, response.as_sent = decode(bytes(await answer.bytes()))
            return None
        received = bytearray()
        try:
            await self._stream(answer, response, received.extend)
        except _ERRORS:
            # Some servers state the length before compression.
            if not (labels and length and len(decode(bytes(received))[0]) == length):
                raise
        response.body, response.as_sent = decode(bytes(received))
        chunked = b"chunked" in response.header("transfer-encoding").lower()
        response.framed = (
            (bool(labels) and response.body != received) or chunked or answer.version == wreq.Version.HTTP_2
        )
        return None

    async def _stream(self, answer: wreq.Response, response: Response, keep: Callable[[Any], object]) -> None:
        write: Callable[[Any], object] = bodies.capped(keep, self.spec.max_bytes)
        size = 0
        async with answer.stream() as chunks:
            async for chunk in chunks:
                if isinstance(chunk, memoryview):
                    write(chunk)
                    size += len(chunk)
        # Beside any Transfer-Encoding, even one that marks no end, wreq ignores the stated length.
        stated, transfer = response.header("content-length"), response.header("transfer-encoding").lower()
        if size and transfer and b"chunked" not in transfer and stated.isdigit() and size < int(stated):
            raise causes.cut_short()

"""Serves the practice site's sections."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from windrow.practice import (
    chat,
    courses,
    directory,
    members,
    news,
    notices,
    products,
    quotes,
    reports,
    shop,
    tenders,
)
from windrow.practice.pages import Reply, Request, Route, page

DEFAULT_PORT = 8000
_SECTIONS = [directory, courses, news, products, shop, members, quotes, reports, notices, tenders, chat]
_MOST_BODY_BYTES = 100_000


def _home(request: Request) -> Reply:
    links = (f'<li><a href="{path}">{title}</a></li>' for each in _SECTIONS for path, title in each.ENTRANCES)
    return page("Windrow 练习网站 · practice site", f"<ul>{''.join(links)}</ul>")


def _robots(request: Request) -> Reply:
    rules = f"User-agent: *\nDisallow: /private/\n\nSitemap: {request.site}/sitemap.xml\n"
    return Reply(rules.encode(), "text/plain")


_ROUTES: list[Route] = [
    ("/", _home),
    ("/robots.txt", _robots),
    *(route for section in _SECTIONS for route in section.ROUTES),
]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        body = self.rfile.read(min(int(self.headers.get("content-length", 0)), _MOST_BODY_BYTES))
        site = "http://{}:{}".format(*self.connection.getsockname())
        request = Request(self.command, dict(parse_qsl(address.query)), self.headers, body, site)
        matches = ((re.fullmatch(pattern, address.path), view) for pattern, view in _ROUTES)
        try:
            reply = next((view(request, *match.groups()) for match, view in matches if match), None)
        except (ValueError, TypeError):
            reply = page("400", "<p>请求的参数有误。A parameter is not valid.</p>", status=400)
        reply = reply or page("404", "<p>没有这个页面。There is no such page.</p>", status=404)
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": reply.type,
            "Content-Length": len(reply.body),
            **reply.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body)

    do_POST = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request: Any, client_address: Any) -> None:
        pass  # a client that is killed resets its connections


@contextmanager
def practice_site(port: int = 0) -> Iterator[str]:
    """Serve the site, by default on a free port, and give its address."""
    with _Server(("127.0.0.1", port), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()

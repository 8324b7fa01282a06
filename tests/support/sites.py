"""Throwaway web servers on loopback."""

import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    time: float

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


class Raw(bytes):
    """Sent as it is, after which the connection closes."""


class Site(ThreadingHTTPServer):
    """`routes` maps a path, or "*", to a body, a Reply, Raw bytes, a list of them in turn, or a function."""

    request_queue_size = 512

    def __init__(self, routes, host, tls):
        super().__init__((host, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.routes = routes
        self.requests = []
        self.url = f"{'https' if tls else 'http'}://{host}:{self.server_port}"
        self.active = self.most_active = 0
        self.lock = threading.Lock()

    @property
    def paths(self):
        """What was asked for, but for robots.txt."""
        return [request.target for request in self.requests if request.path != "/robots.txt"]

    def reply(self, request):
        fallback = None if request.path == "/robots.txt" else self.routes.get("*")
        reply = self.routes.get(request.path, fallback)
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        if callable(reply):
            reply = reply(request)
        if reply is None:
            return Reply("not found", 404)
        return reply if isinstance(reply, Reply | Raw) else Reply(reply)

    def handle_error(self, request, client_address):
        pass  # killed clients reset their connections


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        site = self.server
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(self.command, self.path, self.headers, body, time.monotonic())
        with site.lock:
            site.requests.append(request)
            site.active += 1
            site.most_active = max(site.most_active, site.active)
        try:
            reply = site.reply(request)
            time.sleep(getattr(reply, "delay", 0))
        finally:
            with site.lock:
                site.active -= 1
        if isinstance(reply, Raw):
            self.wfile.write(reply)
            self.close_connection = True
            return
        text = isinstance(reply.body, str)
        body = reply.body.encode() if text else reply.body
        self.send_response(reply.status)
        kind = "text/html; charset=utf-8" if text else "text/html"
        for name, value in {"content-type": kind, "content-length": len(body), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_HEAD = answer

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(routes, host="127.0.0.1", tls=None):
            site = stack.enter_context(Site(routes, host, tls))
            threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(site.shutdown)
            return site

        yield start


@pytest.fixture(scope="session")
def practice_url():
    from windrow.practice import practice_site

    with practice_site() as url:
        yield url

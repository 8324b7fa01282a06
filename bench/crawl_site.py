"""The site that the crawl benchmarks visit: invented or saved pages, served by nginx on loopback."""

import asyncio
import gzip
import os
import random
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import lxml.html
import trustme

from windrow.practice.companies import company
from windrow.web.parse import html

PER_LIST = 20
# Larger sites serve these again under other numbers, which keeps the folder small.
DISTINCT_PAGES = 20_000
_CLASSES = ("city", "address", "industry", "tel", "email", "capital", "founded", "brand", "about")
# Ten fields, in CSS and in XPath that every contender reads alike.
FIELDS = {"name": "h1.company"} | {name: f"p.{name} > span" for name in _CLASSES}
XPATH_FIELDS = {"name": '//h1[@class="company"]'} | {name: f'//p[@class="{name}"]/span' for name in _CLASSES}
# A page that gets its content by a script. It is served in place of each detail page.
_SHELL = """<!DOCTYPE html><html><head><meta charset="utf-8"><title>企业</title></head><body><script>
fetch(location.pathname.replace("/company/", "/content/")).then(answer => answer.text())
  .then(markup => { document.body.innerHTML = markup; });
</script></body></html>"""
_NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr crit;
events {{ worker_connections 2048; }}
http {{
  access_log off; sendfile on; tcp_nopush on; keepalive_requests 1000000; gzip_static on;
  default_type text/html; charset utf-8;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{ listen 127.0.0.1:{port} backlog=1024 {tls}; root {root}; {rewrites} }}
}}
"""
_TLS = "ssl http2; ssl_certificate server.pem; ssl_certificate_key server.pem"
_LAPS = r"rewrite ^/(?:company|content)/\d+/(.*) /company/$1;"


def _facts(number: int, missing: str = "") -> str:
    """`missing` stands in for a value that the company lacks."""
    found = company(number)
    values = {
        "city": found.city,
        "address": f"地 址：{found.address}",
        "industry": found.industry,
        "tel": f"电 话：{found.phone}" if found.phone else missing,
        "email": f"office{number}@example.com",
        "capital": found.capital,
        "founded": found.founded,
        "brand": found.brand,
        "about": f"{found.name}位于{found.address}，从事{found.industry}。",
    }
    lines = "".join(
        f'<p class="{name}"><span>{value}</span></p>\n' for name, value in values.items() if value
    )
    return f'<div class="facts"><h1 class="company">{found.name}</h1>\n{lines}</div>'


def _invented_frames() -> list[tuple[str, str]]:
    """What stands before and after a page's facts: about 35 KB of menus, cards, styles and scripts."""
    frames = []
    for seed in range(200):
        pick = random.Random(seed)
        others = [company(pick.randrange(10**6)) for _ in range(160)]
        style = "".join(
            f".c{pick.randrange(10**4)}{{margin:{pick.randrange(30)}px;color:#{pick.randrange(4096):03x}}}"
            for _ in range(90)
        )
        script = ",".join(f'"k{pick.randrange(10**6)}":{pick.random():.6f}' for _ in range(150))
        menu = "".join(
            f'<li class="nav"><a href="/t/{each.number}">{each.brand}</a></li>' for each in others[:80]
        )
        cards = [
            f'<div class="card"><a href="/c/{each.number}.html"><img src="/i/{each.number}.png" alt=""></a>'
            f"<h3>{each.name}</h3><span>{each.address}</span><em>{each.industry}</em></div>\n"
            for each in others[80:]
        ]
        links = "".join(f'<a href="/f/{each.number}">{each.city}{each.brand}</a>' for each in others[:130])
        head = f'<head><meta charset="utf-8"><title>企业</title><style>{style}</style></head>'
        frames.append(
            (
                f"<!DOCTYPE html><html>{head}<body><ul>{menu}</ul>{''.join(cards[:40])}",
                f"{''.join(cards[40:])}{links}<script>var s={{{script}}}</script></body></html>",
            )
        )
    return frames


def sample_page() -> bytes:
    before, after = _invented_frames()[0]
    return (before + _facts(0) + after).encode()


def _saved_frames(corpus: Path) -> list[tuple[str, str]]:
    """Real pages, as UTF-8, parted at the first <div> past the middle where all parsers find the facts."""
    import chardet

    frames = []
    for path in sorted(corpus.rglob("*.html.gz")):
        data = gzip.decompress(path.read_bytes())
        text = data.decode(chardet.detect(data)["encoding"] or "utf-8", "replace")
        # No class of the page's own may stand in for one of the facts.
        text = re.sub(rf"""(class=["']?[^"'<>]*?)\b({"|".join(_CLASSES)}|company)\b""", r"\1x\2", text)
        places = [found.start() for found in re.finditer(r"<div\b", text)]
        halves = ((text[:place], text[place:]) for place in places[len(places) // 2 :][:20])
        frames += islice(filter(_shows_facts, halves), 1)
    return frames


def _shows_facts(frame: tuple[str, str]) -> bool:
    page = _facts(0).join(frame)
    tree = lxml.html.fromstring(page.encode(), parser=lxml.html.HTMLParser(encoding="utf-8"))
    return bool(html.parse(page).select(FIELDS["name"]) and tree.xpath(XPATH_FIELDS["name"]))


def build(root: Path, pages: int, corpus: Path | None = None, *, gzipped: bool = False) -> float:
    """Write the site, and return the mean size of a detail page in bytes."""
    frames = _saved_frames(corpus) if corpus else _invented_frames()
    for folder in ("list", "company"):
        (root / folder).mkdir(parents=True)
    distinct = min(pages, DISTINCT_PAGES)
    size = 0
    for number in range(distinct):
        # A page that lacks a field, and is built unlike the others too, would rightly be refused.
        page = _facts(number, "无" if corpus else "").join(frames[number % len(frames)]).encode()
        size += len(page)
        if gzipped:  # at nginx's default level, but beforehand, since the server shares the cores
            (root / f"company/{number}.html.gz").write_bytes(gzip.compress(page, 1))
        else:
            (root / f"company/{number}.html").write_bytes(page)
    lists = pages // PER_LIST
    for index in range(lists):
        numbers = [divmod(number, distinct) for number in range(index * PER_LIST, (index + 1) * PER_LIST)]
        items = "".join(
            f'<div class="item"><a class="name" href="/company/{lap}/{number}.html">{number}</a></div>'
            for lap, number in numbers
        )
        pager = f'<a class="next" href="{index + 2}.html">下一页</a>' if index + 1 < lists else ""
        (root / f"list/{index + 1}.html").write_text(f"<!DOCTYPE html><body>{items}{pager}", encoding="utf-8")
    os.sync()  # or else the first contender would share the disk with this
    return size / distinct


def addresses(hosts: int) -> list[str]:
    """The first is 127.0.0.1. Linux has them all on its loopback interface."""
    return [f"127.0.{number // 250}.{number % 250 + 1}" for number in range(hosts)]


@contextmanager
def serve(
    root: Path, latency: float = 0, *, hosts: int = 1, https: bool = False, scripted: bool = False
) -> Iterator[str]:
    """By nginx, or, since that cannot delay a response, by the small server below.

    With `https`, the certificate's authority is authority.pem in `root`.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    if https:
        authority = trustme.CA()
        authority.cert_pem.write_to_path(root / "authority.pem")
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(root / "server.pem")
    (root / "shell.html").write_text(_SHELL, encoding="utf-8")
    rewrites = f"rewrite ^/company/ /shell.html last; {_LAPS}" if scripted else _LAPS
    settings = _NGINX.format(port=port, root=root, tls=_TLS if https else "", rewrites=rewrites)
    (root / "nginx.conf").write_text(settings, encoding="utf-8")
    nginx = [shutil.which("nginx") or "/usr/sbin/nginx", "-p", str(root), "-c", "nginx.conf"]
    slow = [sys.executable, __file__, *map(str, (root, port, latency, hosts))]
    with subprocess.Popen(slow if latency else nginx) as server:
        try:
            while server.poll() is None and not _listening(port):
                time.sleep(0.05)
            yield f"{'https' if https else 'http'}://127.0.0.1:{port}"
        finally:
            server.terminate()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def _serve_slowly(root: str, port: int, latency: float, hosts: int) -> None:
    loop = asyncio.get_running_loop()

    class Connection(asyncio.Protocol):
        def connection_made(self, transport):
            self.transport, self.received = transport, b""

        def data_received(self, data):
            self.received += data
            if self.received.endswith(b"\r\n\r\n"):
                path, self.received = self.received.split(b" ", 2)[1].decode(), b""
                loop.call_later(
                    latency, self.answer, Path(root + re.sub(r"^/company/\d+/", "/company/", path))
                )

        def answer(self, path):
            status, body = (200, path.read_bytes()) if path.is_file() else (404, b"")
            head = f"HTTP/1.1 {status} -\r\nContent-Length: {len(body)}\r\n"
            if not self.transport.is_closing():
                self.transport.write(head.encode() + b"Content-Type: text/html; charset=utf-8\r\n\r\n" + body)

    # The first address comes last, since it is the sign that the server is up.
    for address in reversed(addresses(hosts)):
        await loop.create_server(Connection, address, port, backlog=1024)
    await asyncio.Event().wait()


if __name__ == "__main__":
    import resource

    import uvloop

    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    uvloop.run(_serve_slowly(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4])))

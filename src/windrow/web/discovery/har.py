"""Reads the requests in a HAR file, which a browser's Network panel saves."""

from pathlib import Path
from urllib.parse import urlencode

import msgspec
from msgspec import Struct

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.web.http.exchange import Exchange
from windrow.web.pages import Page

MAX_BYTES = 500_000_000


class _Pair(Struct):
    name: str
    value: str = ""


class _Content(Struct, rename="camel"):
    mime_type: str | None = None
    text: str | None = None
    encoding: str | None = None
    params: list[_Pair] = []


class _Request(Struct, rename="camel"):
    method: str
    url: str
    headers: list[_Pair] = []
    post_data: _Content | None = None


class _Response(Struct):
    status: int = 0
    content: _Content | None = None


class _Entry(Struct):
    request: _Request
    response: _Response | None = None


class _Log(Struct):
    entries: list[_Entry]


class _Har(Struct):
    log: _Log


def read_har(path: Path) -> list[Exchange]:
    if path.stat().st_size > MAX_BYTES:
        raise WindrowError(tr(f"{path} is larger than 500 MB.", f"{path} 超过 500 MB。"))
    try:
        entries = msgspec.json.decode(path.read_text("utf-8-sig"), type=_Har).log.entries
        return [_exchange(entry) for entry in entries if entry.request.url.startswith("http")]
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise WindrowError(
            tr(f"{path} is not a HAR file: {error}.", f"{path} 不是有效的 HAR 文件：{error}。")
        ) from None


def _exchange(entry: _Entry) -> Exchange:
    asked, content = entry.request, entry.response and entry.response.content
    exchange = Exchange(asked.method.upper(), asked.url)
    for header in (each for each in asked.headers if not each.name.startswith(":")):
        name = header.name.lower()
        values = filter(None, (exchange.headers.get(name), header.value))
        exchange.headers[name] = ("; " if name == "cookie" else ", ").join(values)
    if sent := asked.post_data:
        exchange.body = (sent.text or urlencode([(each.name, each.value) for each in sent.params])).encode()
        exchange.headers.setdefault("content-type", sent.mime_type or "text/plain")
    if entry.response and content and content.text:
        # Text is stored decoded, whatever charset the response had.
        body = msgspec.convert(content.text, bytes) if content.encoding == "base64" else content.text
        exchange.response = Page(asked.url, body, content.mime_type or "", entry.response.status)
    return exchange

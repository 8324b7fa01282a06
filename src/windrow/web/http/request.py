"""A fetching step's templates, filled in for one row."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import orjson

from windrow.language import tr
from windrow.web import urls
from windrow.web.failure import FetchFailure
from windrow.web.messages import FetchSpec, Parts

DEFAULT_HEADERS = {
    "user-agent": "Mozilla/5.0 (compatible; Windrow/0.1)",
    "accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "accept-language": "zh-CN,zh;q=0.9,en;q=0.8",
    "accept-encoding": "gzip, deflate, br, zstd",
}
# Any other header may be a credential.
PUBLIC_HEADER = re.compile(
    r"user-agent|accept(-.*)?|referer|origin|content-type|x-requested-with|cache-control|pragma|sec-.*|if-.*"
)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")

Values = Mapping[str, Any]


@dataclass(slots=True)
class Request:
    method: str
    headers: dict[str, str]
    credentials: dict[str, str]  # headers for the sites that the user named, and for no other
    body: bytes | None
    into: Path | None = None  # where the response's body goes, if not into memory
    redirects: bool = True

    def for_link(self) -> "Request":
        """As a browser follows a link on the page that this request led to."""
        headers = {name: value for name, value in self.headers.items() if name != "content-type"}
        return replace(self, method="GET", headers=headers, body=None)


def fill(parts: Parts, values: Values, escape: Callable[[str, str], str] | None = None) -> str:
    text = ""
    for kind, part in parts:
        value = values[part] if kind == "cell" else part
        value = "" if value is None else str(value)
        text += escape(value, text) if escape and kind != "typed" else value
    return text


def fill_url(parts: Parts, values: Values, encoding: str | None = None) -> str:
    """Raises BadUrl."""
    for kind, column in parts:
        if kind == "cell" and values[column] is None:
            raise urls.BadUrl(
                tr(f'there is no address: the column "{column}" is null', f"没有网址：列“{column}”为空值")
            )
    try:
        url = fill(parts, values, lambda value, before: urls.escape_value(value, before, encoding or "utf-8"))
    except UnicodeEncodeError as error:
        raise urls.BadUrl(_unencodable(error)) from None
    return urls.normalise(urls.absolute(url, url, encoding) if encoding else url)


def lacks_address(spec: FetchSpec, values: Values) -> bool:
    """Whether a row has no link, as opposed to a bad one. A user's own keyword may not be missing."""
    cells = [values[column] for kind, column in spec.url if kind == "cell"]
    if len(spec.url) == len(cells) == 1:
        return cells[0] is None or bool(urls.NO_LINK.fullmatch(str(cells[0]).strip()))
    return not spec.first_hand and None in cells


def build(spec: FetchSpec, values: Values) -> Request:
    request = Request(spec.method, dict(DEFAULT_HEADERS), {}, None, redirects=spec.redirects)
    try:
        if spec.form is not None:
            fields = {name: fill(parts, values) for name, parts in spec.form.items()}
            request.body = urlencode(fields, encoding=spec.encoding or "utf-8").encode()
            request.headers["content-type"] = "application/x-www-form-urlencoded"
        elif spec.json is not None:
            request.body = orjson.dumps(_fill_json(spec.json, values))
            request.headers["content-type"] = "application/json"
        elif spec.body is not None:
            request.body = fill(spec.body, values).encode(spec.encoding or "utf-8")
    except UnicodeEncodeError as error:
        raise FetchFailure(_unencodable(error)) from None
    for name, parts in spec.headers.items():
        value = fill(parts, values)
        if _CONTROL.search(value):
            raise FetchFailure(
                tr(f'the header "{name}" would hold a line break', f"请求头“{name}”中含有换行符")
            )
        public = PUBLIC_HEADER.fullmatch(name) and not any(kind == "secret" for kind, _ in parts)
        (request.headers if public else request.credentials)[name] = value
    return request


def carries_secret(spec: FetchSpec) -> bool:
    """Whether a secret is in the URL or the body, where it cannot be left out."""
    return any(kind == "secret" for parts in (spec.url, *_body_templates(spec)) for kind, _ in parts)


def _body_templates(spec: FetchSpec) -> list[Parts]:
    return [spec.body or [], *(spec.form or {}).values(), *_json_templates(spec.json)]


def _unencodable(error: UnicodeEncodeError) -> str:
    text = error.object[error.start : error.end]
    return tr(f'"{text}" cannot be written in {error.encoding}', f"“{text}”无法用 {error.encoding} 编码")


def _json_templates(node: Any) -> Iterator[Parts]:
    if isinstance(node, dict) and "$parts" in node:
        yield node["$parts"]
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _json_templates(child)


def _fill_json(node: Any, values: Values) -> Any:
    if isinstance(node, list):
        return [_fill_json(child, values) for child in node]
    if not isinstance(node, dict):
        return node
    if "$parts" not in node:
        return {name: _fill_json(child, values) for name, child in node.items()}
    parts = node["$parts"]
    # A cell on its own keeps its type, so that a page number stays a number.
    return values[parts[0][1]] if len(parts) == 1 and parts[0][0] == "cell" else fill(parts, values)

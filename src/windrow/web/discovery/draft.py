"""Writes a request as the options of a `fetch` step, with its credentials set apart."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, unquote_plus, urlsplit

from windrow.errors import WindrowError
from windrow.flow.credentials import basic_authorization
from windrow.flow.escaping import double_braces
from windrow.flow.values import Plain, typed
from windrow.language import tr
from windrow.web import urls
from windrow.web.discovery.paging import is_cursor
from windrow.web.http.exchange import Exchange
from windrow.web.http.request import PUBLIC_HEADER

# The client sets these itself. A conditional request would get an empty answer.
_DROPPED = re.compile(
    r"host|connection|content-length|accept-encoding|te|priority|pragma|cache-control|dnt|range|alt-used"
    r"|upgrade-insecure-requests|proxy-.*|if-.*|sec-.*"
)
_CREDENTIAL_NAME = re.compile(
    r"token|secret|passw|pwd|auth(?!or(?!i[sz]))|session|[cx]srf|ticket|credential|signature|cookie|jwt|openid"
    r"|(?:api|app|access|private|user)[_-]?key|(?<![a-z])(?:key|sign?|sid|ak|pass)(?![a-z])",
    re.IGNORECASE,
)
_JWT = re.compile(r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*")
_IN_PATH = re.compile(rf"({_JWT.pattern}|(?i:(?<=;jsessionid=))[^/;]+)")
_FORM = "application/x-www-form-urlencoded"


def is_credential(name: str, value: str) -> bool:
    named = _CREDENTIAL_NAME.search(name) and not is_cursor(name)
    return bool(value and named) or _holds_credential(unquote(value))


def _holds_credential(text: str) -> bool:
    """For a text with fields of its own, such as JSON inside a form."""
    names = re.findall(r"""(?<![\w-])([\w-]++)\\?["']?\s*[:=]|name="([\w-]+)"|<([\w:-]+)>""", text)
    return bool(_JWT.search(text)) or any(_CREDENTIAL_NAME.search("".join(each)) for each in names)


class Draft:
    def __init__(self, request: Exchange, confide: Callable[[str, str], str]) -> None:
        """`confide` takes a credential's label and value, and returns the reference to write instead."""
        try:
            self.url = urlsplit(urls.normalise(request.url))
        except urls.BadUrl:
            raise WindrowError(
                tr("The address must start with http:// or https://.", "网址须以 http:// 或 https:// 开头。")
            ) from None
        self.request, self.confide = request, confide
        self.query = [pair.partition("=") for pair in self.url.query.split("&") if pair]
        self.kind, self.body, self.encoding = _read_body(request)

    def parameters(self) -> dict[str, str]:
        """The single values in the body and the query, by name."""
        return dict(_values(self.body)) | {unquote(name): unquote(value) for name, _, value in self.query}

    def options(self, paged: str | None = None) -> dict[str, Any]:
        """`paged` is the parameter that takes {page}."""
        options: dict[str, Any] = {"url": self._address(paged)}
        if self.request.method != ("POST" if self.kind else "GET"):
            options["method"] = self.request.method
        if self.kind == "body":
            options["body"] = self._template("body", self.body)
        elif self.kind:
            options[self.kind] = self._tree("", self.body, paged)
        if self.encoding:
            options["encoding"] = self.encoding
        if headers := dict(self._headers()):
            options["headers"] = headers
        if cookies := self.request.headers.get("cookie"):
            options["cookies"] = self.confide("cookies", cookies)
        return options

    def _address(self, paged: str | None) -> str:
        pieces = enumerate(_IN_PATH.split(self.url.path))
        path = "".join(self.confide("path", text) if odd % 2 else double_braces(text) for odd, text in pieces)
        pairs = []
        for name, equals, value in self.query:
            if unquote(name) == paged:
                value = "{page}"
            elif is_credential(unquote(name), value) and "\ufffd" not in unquote(value):
                value = self.confide(unquote(name), unquote_plus(value))
            else:
                value = double_braces(value)
            pairs.append(double_braces(name) + equals + value)
        host = self.url.netloc.rpartition("@")[2]
        return f"{self.url.scheme}://{host}{path}{'?' * bool(pairs)}{'&'.join(pairs)}"

    def _tree(self, name: str, node: Any, paged: str | None) -> Any:
        if isinstance(node, dict):
            return {key: self._tree(key, child, paged) for key, child in node.items()}
        if isinstance(node, list):
            return [self._tree(name, child, None) for child in node]
        if name == paged:
            return "{page}"
        return self._template(name, node) if isinstance(node, str) else node

    def _template(self, name: str, value: str) -> str:
        return self.confide(name, value) if is_credential(name, value) else double_braces(value)

    def _headers(self) -> Iterator[tuple[str, str]]:
        headers = dict(self.request.headers)
        if self.url.username:
            login = unquote(f"{self.url.username}:{self.url.password or ''}")
            headers.setdefault("authorization", basic_authorization(login.encode()))
        implied = {"form": _FORM, "json": "application/json"}.get(self.kind or "")
        for name, value in headers.items():
            if name == "cookie" or _DROPPED.fullmatch(name) or (name, value) == ("content-type", implied):
                continue
            public = PUBLIC_HEADER.fullmatch(name) and not _holds_credential(unquote(value))
            yield name, double_braces(value) if public or not value else self.confide(name, value)


def _read_body(request: Exchange) -> tuple[str | None, Any, str | None]:
    """The option that can send the body unchanged, its value, and the encoding if that is not UTF-8."""
    if not request.body:
        return None, None, None
    content_type = request.headers.get("content-type", "").lower()
    for encoding in (None, "gb18030"):
        with suppress(ValueError, RecursionError):
            text = request.body.decode(encoding or "utf-8")
            if "json" in content_type and not encoding:
                with suppress(ValueError):
                    data = json.loads(text, parse_int=_number, parse_float=_number)
                    if isinstance(data, dict | list) and "$parts" not in text:
                        return "json", data, None
            if content_type.startswith(_FORM) and re.fullmatch(r'[^=&{"]+=[^&]*(?:&[^=&]+=[^&]*)*', text):
                pairs = parse_qsl(text, keep_blank_values=True, encoding=encoding or "utf-8", errors="strict")
                if len(dict(pairs)) == len(pairs):
                    return "form", dict(pairs), encoding
            return "body", text, encoding
    raise WindrowError(tr("The request's body is not text.", "该请求的请求体不是文本。"))


def _number(text: str) -> Any:
    """Raises ValueError for one that a flow would send as text, or with other digits."""
    number = typed(Plain(text))
    if isinstance(number, str):
        raise ValueError(text)
    return number


def _values(node: Any) -> Iterator[tuple[str, str]]:
    for name, child in node.items() if isinstance(node, dict) else ():
        if isinstance(child, dict):
            yield from _values(child)
        elif not isinstance(child, list):
            yield name, "" if child is None else str(child)

"""A page in a small JavaScript engine that has no files and no network. Only this module imports QuickJS."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import msgspec
import quickjs

from windrow.web import urls
from windrow.web.pages import Page
from windrow.web.parse import html

_PARTS = ("markup", "nodes", "forms", "window", "jquery")
_MEMORY = 128 << 20
# Of CPU time. The first is for one script or handler; after that many have failed, the rest are not run.
_SECONDS = 1.0
_MOST_OVERRUNS = 2
_OWN_SECONDS = 10.0
_RUNNABLE = re.compile(r"(?:(?:text|application)/(?:x-)?(?:java|ecma|j)script)?(?:;.*)?", re.IGNORECASE)
_COMMENTED_OUT = re.compile(r"^\s*<!--|-->\s*$")
NUMBER_ATTRIBUTE = "data-windrow"


class Asked(msgspec.Struct):
    """An address that a script opened, or a form that it sent."""

    url: str
    post: bool = False
    fields: list[tuple[str, str]] | None = None
    charset: str | None = None

    def resolved(self, page: Page) -> tuple[str, str | None]:
        """The absolute address, and the body if it is a POST."""
        url = (page.link(self.url) if self.url else page.url).partition("#")[0]
        if self.fields is None:
            return url, None
        fields = urlencode(self.fields, encoding=self.encoding(page), errors="xmlcharrefreplace")
        return (url, fields) if self.post else (f"{url.partition('?')[0]}?{fields}", None)

    def encoding(self, page: Page) -> str:
        return html.codec_of(self.charset or "") or html.codec_of(page.document.encoding or "") or "utf-8"


class Effects(msgspec.Struct):
    """What came of loading a page, or of pressing something on it."""

    request: Asked | None = None
    handled: bool = False  # some script was there to act on it
    failed: bool = False  # one threw, perhaps for lack of what only a browser has
    asked: bool = False  # one made a request in the background, which got no answer
    guessed: bool = False  # one read cookies or storage, which are empty here
    drew: bool = False  # one changed the page's content
    toggled: int = 0  # how many elements were shown or hidden


@cache
def _prelude() -> bytes:
    code = "".join(
        (Path(__file__).parent / "js" / f"{name}.js").read_text(encoding="utf-8") for name in _PARTS
    )
    compiled: bytes = quickjs.Context().compile(f"(() => {{{code}}})()")
    return compiled


def scripts_of(document: html.Document) -> Iterator[html.Element]:
    """Those that a browser runs as it reads the page."""
    for script in document.select("script"):
        if _RUNNABLE.fullmatch((script.attr("type") or "").strip()) and not script.closest(
            "noscript, template"
        ):
            yield script


def source_address(script: html.Element, page: Page) -> str | None:
    try:
        return urls.normalise(page.link(source.strip())) if (source := script.attr("src")) else None
    except urls.BadUrl:
        return None


class Sandbox:
    """A page whose scripts have run. `files` holds the text of those that it only names, by address."""

    def __init__(self, page: Page, files: Mapping[str, str] | None = None) -> None:
        self._engine = quickjs.Context()
        self._engine.set_memory_limit(_MEMORY)
        self._engine.eval_bytecode(_prelude())
        self._numbers: dict[html.Node, int] = {page.document: 0}
        self._overruns = 0
        self._failed = False
        given = {
            "url": page.url or "http://unknown/",
            "now": int(page.fetched * 1000),
            "nodes": self._nodes(page),
        }
        self._call("load", given, _OWN_SECONDS)
        for script in scripts_of(page.document):
            code = (
                (files or {}).get(source_address(script, page) or "") if script.attr("src") else script.text
            )
            if code and script in self._numbers:
                self._call("enter", self._numbers[script])
                self._run(_COMMENTED_OUT.sub("", code))
        self._call("ready")
        self.loading = self._settle()

    def press(self, element: html.Element) -> Effects:
        """Click an element of the page or of `drawn`, or choose it if it is an option."""
        number = self._numbers.get(element) or int(element.attr(NUMBER_ATTRIBUTE) or 0)
        self._call("press", number)
        return self._settle()

    def type(self, field: html.Element, text: str) -> None:
        self._call("type", [self._numbers.get(field, 0), text])

    def send_form(self, field: html.Element) -> Effects:
        """Send the field's form with no button."""
        self._call("sendForm", self._numbers.get(field, 0))
        return self._settle()

    def drawn(self) -> html.Document:
        """The page as its scripts have left it."""
        return html.parse(str(json.loads(self._call("markup", None, _OWN_SECONDS) or '""')))

    def _nodes(self, page: Page) -> list[tuple[Any, ...]]:
        nodes: list[tuple[Any, ...]] = []
        numbers = self._numbers
        for node in page.document.descendants:
            parent = numbers.get(node.parent) if node.parent is not None else None
            if parent is None:
                continue
            if isinstance(node, html.Element):
                numbers[node] = len(numbers)
                nodes.append((parent, node.tag, {name: node.attr(name) or "" for name in node.attrs}))
            elif isinstance(node, html.Text):
                nodes.append((parent, node.data))
        return nodes

    def _settle(self) -> Effects:
        try:
            for _ in range(100):  # what waits for a promise
                if self._overruns >= _MOST_OVERRUNS or not self._engine.execute_pending_job():
                    break
            effects = msgspec.json.decode(self._call("settle") or '{"failed": true}', type=Effects)
        except (quickjs.JSException, msgspec.DecodeError, UnicodeError):
            effects = Effects(failed=True)
        effects.failed |= self._failed
        self._failed = False
        return effects

    def _call(self, function: str, argument: Any = None, seconds: float = _SECONDS) -> str | None:
        answer = self._run(f"JSON.stringify(__windrow.{function}({json.dumps(argument)}))", seconds)
        return answer if isinstance(answer, str) else None

    def _run(self, code: str, seconds: float = _SECONDS) -> object:
        if self._overruns < _MOST_OVERRUNS:
            self._engine.set_time_limit(seconds)
            try:
                return self._engine.eval(code)
            except (quickjs.JSException, ValueError, TypeError, MemoryError) as error:
                self._overruns += "interrupted" in str(error)
        self._failed = True
        return None

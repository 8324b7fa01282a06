"""Hawk's super mode: a response, and the JSON or HTML inside its strings, as XML.

Imported flows use a copy of this file, which lies beside them.
"""

import re
from html import escape
from html.parser import HTMLParser
from typing import Any

from windrow.flow.json_text import parse
from windrow.web.parse.html import Node, XPath, parse_xml, spaced_text

_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}
_DECLARATION = re.compile(r"\s*var\s+([\w$]+)\s*=\s*([{\[].*[}\]])[\s;]*", re.DOTALL)
_CALL = re.compile(r"\s*([\w$]+)\s*\(\s*([{\[].*[}\]])\s*\)[\s;]*", re.DOTALL)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def records(response: str, root: str, fields: dict[str, str]) -> list[dict[str, str | None]]:
    """A row for each match of `root`. Raises ValueError if there is none."""
    found: Any = XPath(root)(parse_xml(as_xml(response)))
    if not isinstance(found, list) or not found:
        raise ValueError(f"{root}: no match in {response[:80]!r}")
    paths = {name: XPath(path) for name, path in fields.items()}
    return [{name: _first(path(node)) for name, path in paths.items()} for node in found]


def as_xml(response: str) -> str:
    return _NOT_XML.sub("", _element("root", _expanded(re.sub("[\r\n]", "", response))))


def _first(found: Any) -> str | None:
    for node in found:
        return spaced_text(node) if isinstance(node, Node) else node.strip()
    return None


def _expanded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _expanded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item) for item in value]
    if not isinstance(value, str):
        return value
    try:
        if value.lstrip().startswith(("{", "[")):
            return _expanded(parse(value))
        if found := _DECLARATION.fullmatch(value):
            return {
                "body": [{"declarations": [{"id": {"name": found[1]}, "init": _syntax(parse(found[2]))}]}]
            }
        if found := _CALL.fullmatch(value):
            call = {"callee": {"name": found[1]}, "arguments": [_syntax(parse(found[2]))]}
            return {"body": [{"expression": call}]}
    except ValueError:
        return value
    return _Markup(value).top if re.search(r"<[A-Za-z][^<>]*>", value[:200]) else value


def _syntax(value: Any) -> Any:
    """A JavaScript literal as its syntax tree has it."""
    if isinstance(value, dict):
        return {key: _syntax(item) for key, item in value.items()}
    return {"elements": [_syntax(item) for item in value]} if isinstance(value, list) else value


class _Markup(HTMLParser):
    """HTML as nested objects without tag names, whose children are under "div"."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.top: dict[str, Any] = {}
        self.path = [("", self.top)]
        self.feed(text)
        self.close()
        _prune(self.top)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        node: dict[str, Any] = dict(attrs)
        self.path[-1][1].setdefault("div", []).append(node)
        if tag not in _VOID:
            self.path.append((tag, node))

    def handle_endtag(self, tag: str) -> None:
        if places := [place for place, (name, _) in enumerate(self.path) if name == tag]:
            del self.path[places[-1] :]

    def handle_data(self, data: str) -> None:
        tag, node = self.path[-1]
        if tag == "script" and isinstance(content := _expanded(data), dict):
            node.clear()
            node.update(content)
        elif data.strip():
            node.setdefault("div", []).append({"text": data})


def _prune(node: dict[str, Any]) -> bool:
    """Removes empty children, and tells whether anything is left."""
    if isinstance(node.get("div"), list):
        node["div"] = [child for child in node["div"] if not isinstance(child, dict) or _prune(child)]
        if not node["div"]:
            del node["div"]
    return bool(node)


def _element(key: str, value: Any) -> str:
    if isinstance(value, dict):
        content = "".join(_element(name, item) for name, item in value.items())
    elif isinstance(value, list):
        content = "".join(_element("item", item) for item in value)
    else:
        content = (
            "" if value is None else str(value).lower() if isinstance(value, bool) else escape(str(value))
        )
    if re.fullmatch(r"[A-Za-z_\u4e00-\u9fff][A-Za-z0-9_.\u4e00-\u9fff-]*", key):
        return f"<{key.lower()}>{content}</{key.lower()}>"
    return f'<item item="{escape(key)}">{content}</item>'

"""Paths into JSON, as RFC 9535 has them, with keys that need no quotes. Imports no Polars."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import reduce
from itertools import chain
from operator import getitem
from typing import Any

from windrow.language import tr

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_PLAIN_STEP = re.compile(
    r"(?P<dots>\.{0,2})(?:(?<=\.)(?P<key>[^.\[\]]+)|\[\s*(?:(?P<all>\*)|(?P<index>-?\d+)"
    rf"|(?P<slice>(?:-?\d+)?:(?:-?\d+)?)|(?P<quoted>{_QUOTED}))\s*\])"
)
_BRACKET_PART = re.compile(rf"{_QUOTED}|[\[\]]")
Selector = str | int | slice | None  # None selects every child


class JsonPath:
    """Raises ValueError for a path that cannot be read.

    Plain steps are followed here, since they run for each row. A library, many times slower, does the
    paths that have a filter, a union or a stepped slice.
    """

    def __init__(self, text: str) -> None:
        path = text.strip()
        path = path[1:] if path.startswith("$") else path if path.startswith((".", "[")) else f".{path}"
        self._steps: list[tuple[bool, Selector]] = []  # each with whether it looks at any depth
        standard, plain, at = "$", True, 0
        while at < len(path):
            if found := _PLAIN_STEP.match(path, at):
                deep, selector, end = found["dots"] == "..", _selector(found), found.end()
                self._steps.append((deep, selector))
                standard += ".." * deep + _standard(selector)
            else:
                end, plain = _bracket_end(path, at), False
                standard += re.sub(r"^\.(?=\[)", "", path[at:end])
            at = end
        self._query = None if plain else _compiled(standard, text)
        # Whether the path can match only one value.
        self.single = plain and all(not deep and isinstance(each, str | int) for deep, each in self._steps)

    def find(self, value: Any) -> list[Any]:
        """Every match."""
        if self._query is not None:
            return self._ask_library(value)
        nodes = [value]
        for deep, selector in self._steps:
            parents, nodes = nodes, []
            for node in chain.from_iterable(map(_walk, parents)) if deep else parents:
                nodes += _select(node, selector)
        return nodes

    def get(self, value: Any) -> Any:
        """The match, or None; for a path that can match many, the list of them."""
        if not self.single:
            return self.find(value)
        for _, selector in self._steps:
            value = value.get(selector) if type(value) is dict else next(iter(_select(value, selector)), None)
        return value

    def items(self, value: Any) -> list[Any]:
        """What to make rows of: the matches, or the items of the one list that the path names."""
        found = self.get(value)
        return found if isinstance(found, list) else [] if found is None else [found]

    def _ask_library(self, value: Any) -> list[Any]:
        assert self._query is not None
        if not isinstance(value, dict | list):  # the library would parse a text
            return []
        # A filter's 9.9 is a float, which equals no Decimal. The matches keep their own digits.
        matches = self._query.finditer(_with_floats(value))
        return [reduce(getitem, match.parts, value) for match in matches]


def _compiled(standard: str, written: str) -> Any:
    from jsonpath import JSONPathEnvironment, JSONPathError, Lexer

    class ChineseLexer(Lexer):
        # The library's own pattern ends a name after its first Chinese character.
        strict_key_pattern = r"[^\W\d]\w*"

    class Environment(JSONPathEnvironment):
        lexer_class = ChineseLexer

    try:
        return Environment(strict=True).compile(standard)
    except JSONPathError as error:
        examples = "$.key, ['key'], [0], [1:3], [*], ..key, [?@.price > 5]"
        raise ValueError(
            tr(
                f'The JSON path "{written}" cannot be read: {error.message}. Use {examples}.',
                f"JSON 路径“{written}”无法识别：{error.message}。可用的写法：{examples}。",
            )
        ) from None


def _selector(found: re.Match[str]) -> Selector:
    if re.fullmatch(r"[a-z]+\(\)", key := found["key"] or ""):  # as other dialects have them
        raise ValueError(
            tr(
                f"JSON paths have no functions such as {key}. For a key of that name, write ['{key}'].",
                f"JSON 路径不支持 {key} 这样的函数。如果它是键名，请写 ['{key}']。",
            )
        )
    if found["all"] or found["key"] == "*":
        return None
    if found["index"]:
        return int(found["index"])
    if found["slice"]:
        return slice(*(int(end) if end else None for end in found["slice"].split(":")))
    return found["key"] or re.sub(r"\\(.)", r"\1", found["quoted"][1:-1])


def _standard(selector: Selector) -> str:
    if selector is None:
        return "[*]"
    if isinstance(selector, slice):
        return f"[{selector.start or 0}:{'' if selector.stop is None else selector.stop}]"
    index = f",{int(selector)}" if isinstance(selector, str) and _is_index(selector) else ""
    return f"[{json.dumps(selector, ensure_ascii=False)}{index}]"


def _is_index(key: str) -> bool:
    """As in `$.items.0`."""
    return key.isdecimal() and len(key) < 16


def _bracket_end(path: str, start: int) -> int:
    depth = 0
    for part in _BRACKET_PART.finditer(path, start):
        depth += (part[0] == "[") - (part[0] == "]")
        if not depth:
            return part.end()
    return len(path)


def _select(node: Any, selector: Selector) -> list[Any]:
    if isinstance(node, dict):
        if selector is None:
            return list(node.values())
        return [node[selector]] if isinstance(selector, str) and selector in node else []
    if not isinstance(node, list):
        return []
    if selector is None or isinstance(selector, slice):
        return node[selector or slice(None)]
    if isinstance(selector, str):
        return _select(node, int(selector)) if _is_index(selector) else []
    return [node[selector]] if -len(node) <= selector < len(node) else []


def _walk(value: Any) -> Iterator[Any]:
    stack = [value]
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(_select(node, None))


def _with_floats(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_floats(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_with_floats, value))
    return float(value) if isinstance(value, Decimal) else value

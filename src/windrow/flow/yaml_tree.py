"""YAML as plain maps, lists and text that keep their spelling and their line numbers."""

import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode
from ruamel.yaml.tokens import ScalarToken

from windrow.errors import FlowError, Problem
from windrow.flow.values import Plain
from windrow.language import tr

MAX_VALUES = 2_000_000
MAX_DEPTH = 50
_ODD_SPACE = re.compile(r"^ *(?:- *)?(?:\w+:)?[\xa0\u3000]")
# "D:\new\table.csv" is valid YAML, but holds a line break and a tab.
_MANGLED_PATH = re.compile(r"(?:sqlite:///)?[A-Za-z]:[\x00-\x1f\x85\xa0\u2028\u2029].*\.\w{2,7}\Z", re.DOTALL)


class Map(dict[str, Any]):
    def __init__(self) -> None:
        self.lines: dict[Any, int] = {}


class Items(list[Any]):
    def __init__(self) -> None:
        self.lines: dict[Any, int] = {}


def line_at(tree: Any, path: tuple[str | int, ...], default: int) -> int:
    """The line of the deepest part of `path` that the tree has."""
    for key in path:
        if key in getattr(tree, "lines", ()):
            tree, default = tree[key], tree.lines[key]
    return default


def read_tree(text: str, file: str) -> Any:
    try:
        root = YAML(typ="safe", pure=True).compose(text)
        return None if root is None else _Reader(file).read(root, 0)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise FlowError(Problem(_syntax_message(error, text), file, mark and mark.line + 1)) from None
    except (YAMLError, RecursionError) as error:
        raise FlowError(
            Problem(tr(f"This is not YAML: {error}", f"不是有效的 YAML：{error}"), file)
        ) from None


def with_text_replaced(text: str, line: int, old: str, new: str) -> str:
    """YAML in which the first value `old` from that line on is `new`. All else stays as it was typed."""
    for token in YAML(typ="safe", pure=True).scan(text):
        if isinstance(token, ScalarToken) and token.value == old and token.start_mark.line + 1 >= line:
            start, end = token.start_mark.index, token.end_mark.index
            plain = re.fullmatch(r"[\w.][\w./\\ -]*\.\w+", new) and token.plain
            written = new if plain else "'" + new.replace("'", "''") + "'"
            return text[:start] + written + text[start + len(text[start:end].rstrip()) :]
    return text


def _syntax_message(error: MarkedYAMLError, text: str) -> str:
    message = tr(f"This is not valid YAML: {error.problem}.", f"YAML 格式有误：{error.problem}。")
    line = text.split("\n")[error.problem_mark.line] if error.problem_mark else ""
    if "escape" in str(error.problem):
        return message + _single_quotes()
    lines = text.split("\n")[: error.problem_mark.line + 1] if error.problem_mark else []
    for number in (number for number, each in enumerate(lines, 1) if _ODD_SPACE.search(each)):
        return message + tr(
            f" Line {number} has a no-break or full-width space. Type an ordinary one.",
            f"第 {number} 行有不间断空格或全角空格，请改用半角空格。",
        )
    if "\t" in line:
        return message + tr(" Indent with spaces, not tabs.", "请用空格缩进，不要用制表符。")
    if "：" in line or "，" in line:
        return message + tr(
            ' YAML needs ": " and ",", not "：" and "，".', "YAML 的冒号和逗号须用半角，冒号后加空格。"
        )
    return message + tr(
        " Put text that holds { } [ ] , : or # in quotes.", "含 { } [ ] , : # 的文字请加引号。"
    )


def _single_quotes() -> str:
    return tr(" Put text with backslashes in 'single quotes'.", "含反斜杠的文字请用'单引号'括起。")


class _Reader:
    def __init__(self, file: str) -> None:
        self.file = file
        self.values = 0

    def read(self, node: Node, depth: int) -> Any:
        self.values += 1
        if self.values > MAX_VALUES or depth > MAX_DEPTH:
            raise self._error(
                node,
                tr(
                    f"A flow holds at most {MAX_VALUES:,} values, nested {MAX_DEPTH} deep.",
                    f"一个流程最多包含 {MAX_VALUES:,} 个值，最多嵌套 {MAX_DEPTH} 层。",
                ),
            )
        if isinstance(node, MappingNode):
            return self._map(node, depth)
        if isinstance(node, SequenceNode):
            items = Items()
            for child in node.value:
                items.lines[len(items)] = child.start_mark.line + 1
                items.append(self.read(child, depth + 1))
            return items
        if getattr(node, "style", None) == '"' and _MANGLED_PATH.match(node.value):
            raise self._error(node, _single_quotes().strip())
        if getattr(node, "style", None):
            return str(node.value)
        return None if str(node.tag).endswith(":null") else Plain(node.value)

    def _map(self, node: MappingNode, depth: int) -> Map:
        found = Map()
        inherited: list[Any] = []
        for key, child in node.value:
            value = self.read(child, depth + 1)
            if not isinstance(key.value, str):
                raise self._error(
                    key, tr("Put text that starts with { in quotes.", "以 { 开头的文字请加引号。")
                )
            if key.value in found:
                raise self._error(key, tr(f'"{key.value}" is given twice.', f"“{key.value}”重复出现。"))
            if key.value == "<<" and isinstance(value, Map | Items):
                inherited = value if isinstance(value, Items) else [value]
            else:
                found[key.value], found.lines[key.value] = value, key.start_mark.line + 1
        for base in (base for base in inherited if isinstance(base, Map)):
            for name in (name for name in base if name not in found):
                found[name], found.lines[name] = base[name], base.lines[name]
        return found

    def _error(self, node: Node, message: str) -> FlowError:
        return FlowError(Problem(message, self.file, node.start_mark.line + 1))

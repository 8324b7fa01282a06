"""IronPython 2.7 scripts as Python 3 with the same meaning. Nothing here runs a script."""

import ast
import builtins
import re
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from windrow.importers.hawk.project import Untranslatable

# These only restyle, or look at the disk.
_UNWANTED_FIXES = ("buffer", "idioms", "import", "set_literal", "sorted", "ws_comma")
# Put before a script that needs them.
_HELPERS = {
    "divide": "def divide(a, b):\n    return a // b if isinstance(a, int) and isinstance(b, int) else a / b",
    "rank": "def rank(x):  # Python 2 orders None, then numbers, then the rest by type\n"
    '    return (x is not None, "" if isinstance(x, int | float) else type(x).__name__, x)',
    "round2": "def round2(x, places=0):  # halves go away from zero\n"
    "    from decimal import Decimal\n"
    '    return float(Decimal(x).quantize(Decimal(10) ** -places, "ROUND_HALF_UP"))',
    "str2": "def str2(x):  # floats have 12 digits\n"
    '    return str(float(f"{x:.12g}") if isinstance(x, float) else x)',
    "cmp": "def cmp(a, b):\n    return (a > b) - (a < b)",
}
_RETURNS = {
    **dict.fromkeys(["int", "len", "ord", "cmp", "find", "rfind", "index", "count"], "int"),
    **dict.fromkeys(["float", "round"], "float"),
    **dict.fromkeys(["bool", "any", "all", "startswith", "endswith", "isdigit"], "bool"),
    **dict.fromkeys(["str", "chr", "join", "strip", "lstrip", "rstrip", "lower", "upper", "format"], "str"),
    **dict.fromkeys(["list", "dict", "sorted", "split"], "json"),
}
_NUMBERS = ("int", "bool", "float")
_RESERVED = ("row", "state", "warn")
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Script:
    """`kinds` tells the type of the variables that the script is given, where that is known."""

    def __init__(self, text: str, kinds: Mapping[str, str]) -> None:
        source = _modern_syntax(text)
        tree = _parsed(source)
        self.bound = set(_bound(tree))
        self.reads = list(dict.fromkeys(node.id for node in ast.walk(tree) if isinstance(node, ast.Name)))
        self._kinds = {name: kind for name, kind in kinds.items() if name not in self.bound}
        self._functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
        self._tree = tree
        if {"clr", "System"} & {name.partition(".")[0] for name in _imports(tree)}:
            raise Untranslatable("The script uses .NET libraries.", "脚本使用了 .NET 类库。")
        last = tree.body[-1] if tree.body else None
        self.kind = self._kind(last.value) if isinstance(last, ast.Expr) else "any"
        self.helpers: dict[str, str] = {}
        self.body, self.result = _without_result(self._edited(source))

    def needs(self) -> list[str]:
        """The names that can only be columns."""
        return [
            n for n in self.reads if n not in self.bound and n not in _HELPERS and not hasattr(builtins, n)
        ]

    def remembered(self) -> list[str]:
        """The variables that may be read before they are set, and so hold an earlier row's value."""
        early: dict[str, None] = {}
        _scan(self._tree.body, set(), early)
        shared = [
            name for node in ast.walk(self._tree) if isinstance(node, ast.Global) for name in node.names
        ]
        unset = [name for name in shared if name not in _scan(self._tree.body, set(), {})]
        return [name for name in dict.fromkeys([*early, *unset]) if name in self.bound]

    def only_as_integer(self, name: str) -> bool:
        """Whether each use of the variable is int(variable)."""
        uses = sum(isinstance(node, ast.Name) and node.id == name for node in ast.walk(self._tree))
        return uses == len(re.findall(rf"\bint\({re.escape(name)}\)", ast.unparse(self._tree)))

    def _kind(self, node: ast.expr | None) -> str:
        match node:
            case ast.Constant(value) if type(value).__name__ in (*_NUMBERS, "str"):
                return type(value).__name__
            case ast.Name(name):
                return self._kinds.get(name, "any")
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return "bool"
            case ast.UnaryOp(operand=operand):
                return self._kind(operand)
            case ast.Subscript(value) if self._kind(value) == "str":
                return "str"
            case ast.BinOp(left, op, right):
                kinds = {self._kind(left), self._kind(right)}
                if self._kind(left) == "str" or ("str" in kinds and isinstance(op, ast.Add)):
                    return "str"
                whole = kinds <= {"int", "bool"} and not isinstance(op, ast.Pow)
                return "float" if "float" in kinds else "int" if whole else "any"
            case ast.BoolOp(values=values):
                return self._common(values)
            case ast.IfExp(body=body, orelse=other):
                return self._common([body, other])
            case ast.Call(ast.Name(name)) if name in self._functions:
                function = self._functions.pop(name)  # so that a call to itself ends the search
                kind = self._common(
                    [each.value for each in ast.walk(function) if isinstance(each, ast.Return)]
                )
                self._functions[name] = function
                return kind
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
                return _RETURNS.get(name, "any")
        return "json" if isinstance(node, (ast.List, ast.Dict, *_COMPREHENSIONS)) else "any"

    def _common(self, nodes: list[Any]) -> str:
        kinds = set(map(self._kind, nodes))
        return kinds.pop() if len(kinds) == 1 else "any"

    def _edited(self, source: str) -> str:
        """Changes only the places whose meaning differs, so that layout and comments stay."""
        text = source.encode()
        lines = [0, *(found.end() for found in re.finditer(b"\n", text))]
        edits: list[tuple[int, int, str]] = []

        def start(node: Any) -> int:
            return int(lines[node.lineno - 1] + node.col_offset)

        def end(node: Any) -> int:
            return int(lines[node.end_lineno - 1] + node.end_col_offset)

        def helper(name: str) -> str:
            self.helpers[name] = _HELPERS[name]
            return name

        def enclose(node: Any, name: str) -> None:
            edits.extend([(start(node), start(node), f"{helper(name)}("), (end(node), end(node), ")")])

        for node in ast.walk(self._tree):
            match node:
                case ast.BinOp(left, ast.Div(), right):
                    kinds, sign = {self._kind(left), self._kind(right)}, text.index(b"/", end(left))
                    if kinds <= {"int", "bool"}:
                        edits.append((sign, sign + 1, "//"))
                    elif "float" not in kinds:
                        enclose(node, "divide")
                        edits.append((sign, sign + 1, ","))
                case ast.AugAssign(target, ast.Div()):
                    sign = text.index(b"/=", end(target))
                    edits.append((sign, sign + 2, f"= {helper('divide')}({ast.unparse(target)},"))
                    edits.append((end(node), end(node), ")"))
                case ast.Compare(left, ops, others) if all(
                    isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for op in ops
                ):
                    kinds = set(map(self._kind, [left, *others]))
                    for side in () if kinds <= set(_NUMBERS) or kinds == {"str"} else [left, *others]:
                        enclose(side, "rank")
                case ast.Call(ast.Name("round" | "str" | "cmp" as name), arguments) if name not in self.bound:
                    if name != "str" or {"float", "any"} & set(map(self._kind, arguments)):
                        edits.append(
                            (start(node.func), end(node.func), helper(name if name == "cmp" else f"{name}2"))
                        )
                case ast.keyword("cmp"):
                    raise Untranslatable("Sort with key=, not cmp=.", "请用 key= 排序，而不是 cmp=。")
                case ast.Call(ast.Attribute(value, "decode")) if self._kind(value) == "str":
                    raise Untranslatable("Text needs no decode() now.", "文本现在不需要 decode()。")
                case ast.Name(name) if name in _RESERVED and name in self.bound:
                    edits.append((end(node), end(node), "_"))
                case ast.arg(name) if name in _RESERVED:
                    edits.append((end(node), end(node), "_"))
        pieces, done = [], 0
        for first, last, new in sorted(edits, key=lambda edit: (edit[0], edit[2] != "_", edit[1])):
            pieces += [text[done:first], new.encode()]
            done = last
        return b"".join([*pieces, text[done:]]).decode()


@cache
def _refactorer() -> Any:
    from fissix import refactor

    fixes = refactor.get_fixers_from_package("fissix.fixes")
    return refactor.RefactoringTool(
        [fix for fix in fixes if fix.partition(".fix_")[2] not in _UNWANTED_FIXES]
    )


def _modern_syntax(text: str) -> str:
    from fissix.pgen2.parse import ParseError
    from fissix.pgen2.tokenize import TokenError

    text = textwrap.dedent(text.replace("\r\n", "\n")).strip()
    if re.search(r"(?m)^\t", text) and re.search(r"(?m)^\t* ", text):
        text = re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(8), text)
    text = re.sub(r"(?m)^(reload\(sys\)|sys\.setdefaultencoding\(.*\));?$", "", text)
    try:
        return str(_refactorer().refactor_string(f"{text}\n", "script")).strip()
    except (ParseError, TokenError, SyntaxError, RecursionError) as error:
        raise _invalid(error) from None


def _invalid(error: Exception) -> Untranslatable:
    return Untranslatable(f"The script is not valid Python 2: {error}", f"脚本不是有效的 Python 2：{error}")


def _parsed(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # about "\d" in a string
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise _invalid(error) from None


def _without_result(source: str) -> tuple[str, str]:
    """The statements, and the last expression."""
    last = next(reversed(_parsed(source).body), None)
    if not isinstance(last, ast.Expr):
        return source, "None"
    lines = source.split("\n")
    before = [*lines[: last.lineno - 1], lines[last.lineno - 1].encode()[: last.col_offset].decode()]
    return "\n".join(before).rstrip(), ast.get_source_segment(source, last) or "None"


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module or ""


def _bound(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
                yield name
            case ast.alias(name, other):
                yield other or name.partition(".")[0]
            case ast.ExceptHandler(name=str(name)):
                yield name


def _loaded(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        yield node.id
    elif not isinstance(node, _SCOPES):
        own = set(_bound(node)) if isinstance(node, _COMPREHENSIONS) else ()
        yield from (
            name for child in ast.iter_child_nodes(node) for name in _loaded(child) if name not in own
        )


def _scan(block: list[ast.stmt], certain: set[str], early: dict[str, None]) -> set[str]:
    """The names that are sure to be set after a block. Those read before that go to `early`."""

    def read(*nodes: ast.AST) -> None:
        early.update((name, None) for node in nodes for name in _loaded(node) if name not in certain)

    for statement in block:
        match statement:
            case ast.If(test, body, other):
                read(test)
                certain = _scan(body, certain, early) & _scan(other, certain, early)
            case ast.For(target, source, body, other):
                read(source)
                _scan([*body, *other], certain | set(_bound(target)), early)
            case ast.While(test, body, other):
                read(test)
                _scan([*body, *other], certain, early)
            case ast.With(items, body):
                read(*items)
                certain = _scan(body, certain.union(*map(_bound, items)), early)
            case ast.Try(body, handlers, other, final):
                ways = [_scan([*body, *other], certain, early)]
                ways += [_scan(each.body, certain | {each.name or ""}, early) for each in handlers]
                certain = _scan(final, set.intersection(*ways), early)
            case ast.FunctionDef(name) | ast.ClassDef(name):
                certain = certain | {name}
            case _:
                read(statement)
                if isinstance(statement, ast.AugAssign) and isinstance(statement.target, ast.Name):
                    read(ast.Name(statement.target.id, ast.Load()))
                certain = certain | set(_bound(statement))
    return certain

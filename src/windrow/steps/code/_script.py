"""A user's script: compiled once, examined without being run, and its errors told by line."""

import ast
import builtins
import dis
import re
import traceback
from collections.abc import Iterator
from types import CodeType
from typing import Any

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

from windrow.errors import did_you_mean
from windrow.flow.values import Plain, parts_of, typed
from windrow.language import tr

RESULT = "__result__"  # the variable that receives the last expression

_FILE = "<script>"
_PARAMETER = re.compile(r"__parameter(\d+)__")
_INDIRECT = {"eval", "exec", "globals", "locals", "vars"}


class Script:
    """Raises ValueError for a syntax error."""

    def __init__(self, text: str) -> None:
        self.text = text
        try:
            tree = _parsed(text)
            last = tree.body[-1] if tree.body else None
            self.has_result = isinstance(last, ast.Expr)
            if isinstance(last, ast.Expr):
                tree.body[-1] = ast.copy_location(
                    ast.Assign([ast.Name(RESULT, ast.Store())], last.value), last
                )
            self.code = compile(ast.fix_missing_locations(tree), _FILE, "exec", dont_inherit=True)
        except SyntaxError as error:
            raise ValueError(_at_line(error.lineno, f"SyntaxError: {error.msg}")) from None
        self.last_line = last.lineno if last else 1
        steps = list(_instructions(self.code))
        # Every global name that the script reads, and those of them that it never sets.
        self.names: list[str] = list(
            dict.fromkeys(step.argval for step in steps if step.opname in ("LOAD_NAME", "LOAD_GLOBAL"))
        )
        assigned = {step.argval for step in steps if step.opname in ("STORE_NAME", "STORE_GLOBAL")}
        self.unset = [name for name in self.names if name not in assigned and not name.startswith("__")]
        # Whether it may use names that are not written in it.
        self.indirect = not _INDIRECT.isdisjoint(self.unset) or any(
            isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(tree)
        )

    def __str__(self) -> str:
        return self.text

    def needs(self) -> list[str]:
        """The names that must come from outside, as far as that can be known."""
        return [] if self.indirect else [name for name in self.unset if not hasattr(builtins, name)]

    def at_error(self, error: BaseException, message: str) -> str:
        """The message, after the innermost line of the script that the error passed through."""
        calls = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in calls if frame.f_code.co_filename == _FILE]
        return _at_line(lines[-1] if lines else self.last_line, message)

    def at_trace(self, trace: str, message: str) -> str:
        """The same, for a traceback that `faulthandler` wrote."""
        found = re.search(rf'File "{_FILE}", line (\d+)', trace)
        return _at_line(int(found[1]) if found else self.last_line, message)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text,)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        return core_schema.no_info_wrap_validator_function(
            # Validating as str would drop the record of which parts are parameters.
            lambda value, as_text: cls(value if isinstance(value, str) else as_text(value)),
            core_schema.str_schema(coerce_numbers_to_str=True),
            serialization=core_schema.plain_serializer_function_ser_schema(lambda script: str(script.text)),
            metadata={"pydantic_js_updates": {"x-kind": "python"}},
        )


def described(error: BaseException, columns: list[str]) -> str:
    message = traceback.format_exception_only(error)[-1].strip()[:1000]
    if isinstance(error, NameError) and error.name:
        message += "." + did_you_mean(error.name, columns)
    return message.encode(errors="backslashreplace").decode()


def _at_line(line: int | None, message: str) -> str:
    return tr(f"script line {line or 1}: {message}", f"脚本第 {line or 1} 行：{message}")


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _parsed(text: str) -> ast.Module:
    """Parameters are put in after parsing, so that a value can never become code."""
    parts = parts_of(text)
    values = {str(i): part.text for i, part in enumerate(parts) if not isinstance(part, str)}
    source = "".join(part if isinstance(part, str) else f"__parameter{i}__" for i, part in enumerate(parts))

    class Filler(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            found = _PARAMETER.fullmatch(node.id)
            if found and found[1] in values and isinstance(node.ctx, ast.Load):
                return ast.copy_location(ast.Constant(typed(Plain(values[found[1]]))), node)
            return node

        def visit_Constant(self, node: ast.Constant) -> ast.expr:
            if isinstance(node.value, str):
                node.value = _PARAMETER.sub(lambda found: values.get(found[1], found[0]), node.value)
            return node

    tree = ast.parse(source, _FILE)
    Filler().visit(tree)
    return tree

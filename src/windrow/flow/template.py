"""Options in which `{column}` reads the row."""

import copy
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

from windrow.flow.values import Substituted, parts_of
from windrow.language import tr

_TOKEN = re.compile(r"(\{\{|\}\}|\{[^{}]+\}|[{}])")


@dataclass(frozen=True)
class Cell:
    column: str


class Template:
    """Typed text (`str`), parameter values (`Substituted`) and cells of the row (`Cell`), in order."""

    def __init__(self, text: str) -> None:
        self.text = str(text)
        self.parts: list[str | Substituted | Cell] = []
        for part in parts_of(text):
            self.parts += [part] if isinstance(part, Substituted) else map(_read_token, _tokens(part))
        self.columns = list(dict.fromkeys(part.column for part in self.parts if isinstance(part, Cell)))

    def render(
        self, row: Mapping[str, Any] | None = None, escape: Callable[[str, str], str] | None = None
    ) -> str:
        """Fill in the row; null is empty. `escape` gets each value and the text that precedes it."""
        text = ""
        for part in self.parts:
            if isinstance(part, str):
                text += part
                continue
            value = part.text if isinstance(part, Substituted) else (row or {})[part.column]
            value = "" if value is None else str(value)
            text += escape(value, text) if escape else value
        return text

    def bound(self, row: Mapping[str, Any]) -> "Template":
        """The template with the row's cells put in as values, like parameters."""
        bound = copy.copy(self)
        bound.columns = []
        bound.parts = [
            Substituted("" if row[part.column] is None else str(row[part.column]))
            if isinstance(part, Cell)
            else part
            for part in self.parts
        ]
        return bound

    def __repr__(self) -> str:
        return f"Template({self.text!r})"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        # Validating as str would drop the record of what was substituted, so the input is used as it is.
        def read(value: Any, as_text: Callable[[Any], str]) -> Template:
            if isinstance(value, cls):
                return value
            return cls(value if isinstance(value, str) else as_text(value))

        return core_schema.no_info_wrap_validator_function(
            read,
            core_schema.str_schema(coerce_numbers_to_str=True),
            serialization=core_schema.plain_serializer_function_ser_schema(lambda value: value.text),
            metadata={"pydantic_js_updates": {"x-kind": "template"}},
        )


def _tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.split(text) if token]


def _read_token(token: str) -> str | Cell:
    if token in ("{{", "}}"):
        return token[0]
    if token in ("{", "}"):
        raise ValueError(
            tr(
                f'"{token}" has no partner. Write {{column}} for a column, or {token * 2} for a brace.',
                f"“{token}”没有配对。引用列请写 {{列名}}，花括号本身请写 {token * 2}。",
            )
        )
    return Cell(token[1:-1]) if token.startswith("{") else token

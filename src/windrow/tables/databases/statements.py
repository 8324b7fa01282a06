"""Users' SQL, split into statements, with every `{column}` and `${parameter}` bound rather than pasted in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from windrow.errors import OptionError
from windrow.flow.template import Cell, Template
from windrow.flow.values import Substituted
from windrow.language import tr
from windrow.tables.databases.database import SLOT

_STANDARD = r"""(?P<comment>--[^\n]*|/\*.*?\*/)|(?P<text>'(?:[^']|'')*')|(?P<name>"(?:[^"]|"")*"|`[^`]*`)"""
_TOKENS = {
    "mysql": r"""(?P<kept>/\*[!+].*?\*/)|(?P<comment>(?:--(?=\s|$)|\#)[^\n]*|/\*.*?\*/)"""
    r"""|(?P<text>'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.|"")*")|(?P<name>`(?:[^`]|``)*`)""",
    "postgres": rf"(?P<kept>\$(?P<tag>\w*)\$.*?\$(?P=tag)\$|[eE]'(?:[^'\\]|\\.|'')*')|{_STANDARD}",
}
_MYSQL_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "b": "\b", "Z": "\x1a", "%": r"\%", "_": r"\_"}
# A trigger's or a routine's body has semicolons of its own.
_ROUTINE = re.compile(r"\s*create\b[^(]*?\b(trigger|procedure|function|event)\b", re.IGNORECASE)
_BLOCK = re.compile(r"\b(?:end\s+(?:if|loop|while|repeat)|(begin|case)|(end)(?:\s+case)?)\b", re.IGNORECASE)
_NAME = r"""(?:[\w$]+|"[^"]+"|`[^`]+`)(?:\.(?:[\w$]+|"[^"]+"|`[^`]+`))?"""
_CHANGES = (
    r"(?i)\b(?:(?:insert|replace|merge)(?:\s+\w+){0,2}?\s+into|(?<!do\s)(?<!key\s)(?<!for\s)update"
    r"|delete(?:\s+\w+)?\s+from|truncate(?:\s+table)?|(?:alter|drop)\s+table(?:\s+if\s+exists)?)"
    rf"\s+(?:(?:only|ignore)\s+)?({_NAME}(?:\s*,\s*{_NAME})*)"
)

Piece = str | Substituted | Cell


@dataclass
class Statement:
    sql: str = ""  # with SLOT for each value
    # A cell, a parameter, a number, or the pieces of a quoted text that holds some of these.
    slots: list[Substituted | Cell | int | list[Piece]] = field(default_factory=list)
    code: str = ""  # `sql` without what is quoted

    def starts_with(self, pattern: str) -> bool:
        return bool(re.match(rf"\s*(?:{pattern})\b", self.code, re.IGNORECASE))

    def changed_tables(self) -> list[str]:
        """Those that it names to write, empty or alter. A routine's or a trigger's do not show."""
        lists = re.findall(_CHANGES, self.sql)
        return [re.sub('["`]', "", name) for names in lists for name in re.findall(_NAME, names)]

    def values(self, cells: Mapping[str, Any], texts: Mapping[str, str | None]) -> list[Any]:
        """The values to bind for a row, given its cells as they are and as text."""

        def value(slot: Piece | int | list[Piece], source: Mapping[str, Any]) -> Any:
            if isinstance(slot, list):
                pieces = [value(piece, texts) for piece in slot]
                return None if None in pieces else "".join(pieces)
            if isinstance(slot, Cell):
                return source[slot.column]
            return slot.text if isinstance(slot, Substituted) else slot

        return [value(slot, cells) for slot in self.slots]


def split(template: Template, kind: str, option: str) -> list[Statement]:
    """`kind` is that of the database's address; `option` is the one to blame."""

    def refuse(en: str, zh: str) -> OptionError:
        return OptionError(option, tr(en, zh))

    holes = iter([part for part in template.parts if not isinstance(part, str)])
    text = "".join(part.replace(SLOT, "") if isinstance(part, str) else SLOT for part in template.parts)
    statements = [Statement()]
    for token in re.finditer(rf"{_TOKENS.get(kind, _STANDARD)}|\w+|\s+|.", text, re.DOTALL):
        found, current = token[0], statements[-1]
        inside = [next(holes) for _ in range(found.count(SLOT))]
        if token["comment"]:
            found = " "
        elif found == ";" and not _in_block(current.code):
            statements.append(Statement())
            continue
        elif found == SLOT:
            current.slots.append(_bare(inside[0], current.code))
        elif inside and token["text"]:
            typed = [_unquoted(piece, found[0], kind) for piece in found[1:-1].split(SLOT)]
            current.slots.append([each for pair in zip(typed, [*inside, ""], strict=True) for each in pair])
            found = SLOT
        elif inside and token["name"] and all(isinstance(hole, Substituted) for hole in inside):
            for hole in inside:
                name = getattr(hole, "text", "").replace(SLOT, "")
                found = found.replace(SLOT, name.replace(found[0], found[0] * 2), 1)
        elif inside:
            raise refuse(
                "{column} stands for a value. It cannot be a name, nor stand inside a routine.",
                "{列名} 只能表示值，不能用作名称，也不能写在过程体内。",
            )
        current.sql += found
        current.code += " " if token.lastgroup else found
    kept = [each for each in statements if each.sql.strip()]
    if not kept:
        raise refuse("There is no statement.", "没有任何语句。")
    return kept


def _in_block(code: str) -> bool:
    if not _ROUTINE.match(code):
        return False
    return sum(bool(opens) - bool(closes) for opens, closes in _BLOCK.findall(code)) > 0


def _bare(hole: Substituted | Cell, before: str) -> Substituted | Cell | int:
    """A parameter is text, since as a number 007 would match "7". Only a count of rows must be a number."""
    counts = re.search(rf"\b(limit(\s+[\d{SLOT}]+\s*,)?|offset|top)\s*$", before, re.IGNORECASE)
    return int(hole.text) if counts and isinstance(hole, Substituted) and hole.text.isdecimal() else hole


def _unquoted(text: str, quote: str, kind: str) -> str:
    if kind != "mysql":
        return text.replace(quote * 2, quote)
    return re.sub(
        rf"(?s)\\(.)|{quote * 2}", lambda found: _MYSQL_ESCAPES.get(found[1], found[1] or quote), text
    )

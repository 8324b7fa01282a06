"""What a run stored in one language, for a reader of the other.

Every wording stands in the source beside its twin, in `tr` or `Text`. A stored sentence is matched against
these, and its values are put into the twin. So no run has to store more, and those of earlier releases are
covered too. What matches no wording, such as a server's own message, stays as it is.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import windrow
from windrow.engine.history.states import STATES
from windrow.language import Language, language

_LONGEST = 1000  # characters; a longer line quotes data
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_SEAM = re.compile(r"(?<=\.) |(?<=[。？]) *(?=.)|(?<=\?) |: |：|; |；")
_QUOTES = '"“'


@dataclass(frozen=True)
class _Value:
    code: str  # as in the f-string, which tells what it stands for in the twin
    pattern: str = ".*?"

    def spelled(self, values: dict[str, str]) -> str:
        return "s" * (values[self.code] != "1") if self.pattern == _PLURAL else values[self.code]


_Parts = list[str | _Value]
_PLURAL = "s?"  # as a value's pattern: the ending of a noun that this value counts


@dataclass
class _Wording:
    parts: _Parts
    twin: _Parts

    @cached_property
    def words(self) -> list[str]:
        return [part for part in self.parts if isinstance(part, str)]

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        pieces = (re.escape(each) if isinstance(each, str) else f"({each.pattern})" for each in self.parts)
        return re.compile("".join(pieces))

    def applied(self, text: str, reader: Language) -> str | None:
        if not (all(word in text for word in self.words) and (found := self.pattern.fullmatch(text))):
            return None
        values: dict[str, str] = {}
        for number, value in enumerate((each for each in self.parts if isinstance(each, _Value)), 1):
            held, before = found[number], text[: found.start(number)][-1:]
            is_like_a_state = (
                any(held in each for each in STATES.values()) and "state" not in value.code.lower()
            )
            is_name = is_like_a_state or (bool(before) and before in _QUOTES)
            if not before and _SEAM.search(held):  # what comes first is no part of this sentence
                return None
            values.setdefault(value.code, held if is_name else _line(held, reader))
        return "".join(each if isinstance(each, str) else each.spelled(values) for each in self.twin)


def reworded(text: str, written_in: str = "") -> str:
    """For the current reader. A text whose language was not noted is Chinese if it has Chinese in it."""
    reader = language.get()
    if not text or (written_in or ("zh" if _CHINESE.search(text) else "en")) == reader:
        return text
    return re.sub(r"\S.*", lambda line: _line(line[0], reader), text)


@lru_cache(maxsize=4096)
def _line(text: str, reader: Language) -> str:
    """The longest beginning that is one wording, and then the rest in the same way."""
    if len(text) > _LONGEST or not re.search(r"[^\W\d]", text):
        return text
    cuts = [*(seam.span() for seam in _SEAM.finditer(text)), (len(text), len(text))]
    wordings = [each for each in _wordings(reader) if each.words[0] in text]
    for end, rest in reversed(cuts):
        for wording in wordings:
            if (said := wording.applied(text[:end], reader)) is not None:
                gap = text[end:rest] or " " * (reader == "en" and rest < len(text))
                return said + gap + _line(text[rest:], reader)
    rest = cuts[0][1]
    return text[:rest] + _line(text[rest:], reader)


@cache
def _wordings(reader: Language) -> list[_Wording]:
    """Into the reader's language, those with the most words first."""
    found = []
    for english, chinese in _twins():
        wording = _Wording(chinese, english) if reader == "en" else _Wording(english, chinese)
        given = {each.code for each in wording.parts if isinstance(each, _Value)}
        if wording.words and all(isinstance(each, str) or each.code in given for each in wording.twin):
            found.append(wording)
    return sorted(found, key=lambda each: -sum(map(len, each.words)))


@cache
def _twins() -> list[tuple[_Parts, _Parts]]:
    """A lone word might as well be a user's name for something, so of these only the states count."""
    twins: list[tuple[_Parts, _Parts]] = [([each.en], [each.zh]) for each in STATES.values()]
    package = Path(windrow.__file__).parent
    for path in sorted(package.rglob("*.py")):
        source = path.read_text("utf-8")
        if path.relative_to(package).parts[0] in ("cli", "studio", "practice") or not _CHINESE.search(source):
            continue
        for english, chinese in _calls(ast.parse(source)):
            if _is_sentence(english) and _CHINESE.search(str(chinese)):
                twins.append((english, chinese))
    return twins


def _is_sentence(parts: _Parts) -> bool:
    words = "".join(each if isinstance(each, str) else "0" for each in parts)
    return bool(re.search("[A-Za-z]{2}", words)) and (" " in words or words.endswith((".", ":")))


def _calls(tree: ast.AST) -> Iterator[tuple[_Parts, _Parts]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("tr", "Text"):
            sides = [_parts(each) for each in node.args]
            if len(sides) == 2 and all(sides):
                yield from zip(*map(_lines, sides), strict=False)


def _lines(parts: _Parts) -> list[_Parts]:
    lines: list[_Parts] = [[]]
    for part in parts:
        first, *others = part.split("\n") if isinstance(part, str) else [part]
        lines[-1].append(first)
        lines += [[each] for each in others]
    return [[part for part in line if part] for line in lines]


def _parts(node: ast.expr) -> _Parts:
    """Empty for what is not written out as text."""
    parts: _Parts = []
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        pieces = re.split(r"\{(\w*)(?::[^{}]*)?\}", node.value)  # for str.format
        parts = [_Value(f"{{{each}}}") if at % 2 else each for at, each in enumerate(pieces)]
    for piece in node.values if isinstance(node, ast.JoinedStr) else ():
        match piece:
            case ast.Constant(value=str(words)):
                parts.append(words)
            case ast.FormattedValue(ast.Call(ast.Name("counted"), [number, ast.Constant(value=str(noun))])):
                code = ast.unparse(number)
                parts += [_Value(code, r"[\d,]+"), f" {noun}", _Value(code, _PLURAL)]
            case ast.FormattedValue(value, _, ast.JoinedStr([ast.Constant(value=str(form))])) if "," in form:
                parts.append(_Value(ast.unparse(value), r"[-\d,.]+"))
            case ast.FormattedValue(value):
                parts.append(_Value(ast.unparse(value)))
    if parts and isinstance(parts[0], str):
        parts[0] = parts[0].lstrip()
    return [each for each in parts if each]

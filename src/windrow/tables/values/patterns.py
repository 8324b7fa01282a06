"""Regular expressions in one dialect, run by Polars where it can and by `regex` where it cannot."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

import polars as pl
import regex

from windrow.language import tr
from windrow.tables.values.work import BadValue, Work

TIMEOUT = 2.0  # seconds per value; Polars' engine takes linear time and needs none

_CLASS = r"\[\^?\]?(?:\\.|\[:\^?[a-z]+:\]|[^\]\\])*\]"
_TOKEN = re.compile(rf"\\[pP]\{{[^}}]*\}}|\\.|{_CLASS}|\(\?[a-zA-Z-]+[:)]|[*+?}}]\+|.", re.DOTALL)
# Polars reads these inside a class as nested sets and set operations.
_SET_SYNTAX = re.compile(r"(\\.|\[:\^?[a-z]+:\])|([\[&~])", re.DOTALL)
_FLAGS = re.compile(r"\(\?([a-zA-Z-]+)[:)]")
_ANCHORS = {"^", "$", r"\A", r"\Z", r"\z", r"\b", r"\B"}
_REFERENCE = re.compile(r"\$(\d+)|\$\{(\w+)\}|\\(\d+)|\\g<(\w+)>|(\$\$|\\[\\nrt])")
_ESCAPES = {"$$": "$", "\\\\": "\\", r"\n": "\n", r"\r": "\r", r"\t": "\t"}

Replacement = Sequence[str | int]  # text, and numbers of groups


class Pattern:
    """Raises ValueError for a pattern that is not valid."""

    def __init__(self, text: str) -> None:
        tokens = _TOKEN.findall(text)
        flags = "".join(found[1] for token in tokens if (found := _FLAGS.fullmatch(token)))
        try:
            regex.compile(text)
            # Python's "$" also matches before a last line break; here it is the very end in both engines.
            exact = "".join(r"\Z" if token == "$" and "m" not in flags else token for token in tokens)
            self.compiled = regex.compile(exact)
        except (regex.error, RecursionError, OverflowError) as error:
            raise ValueError(
                tr(f'"{text}" is not a valid pattern: {error}.', f"“{text}”不是有效的正则表达式：{error}。")
            ) from None
        self.groups: int = self.compiled.groups
        self.names: dict[str, int] = dict(self.compiled.groupindex)
        self.native = _for_polars(tokens) if set(flags) <= set("ims-") else None
        self.anchored = not _ANCHORS.isdisjoint(tokens)

    def group(self, name: str) -> int:
        number = int(name) if name.isdecimal() else self.names.get(name)
        if number is None or number > self.groups:
            raise ValueError(tr(f'The pattern has no group "{name}".', f"正则表达式中没有分组“{name}”。"))
        return number

    def replacement(self, text: str) -> Replacement:
        """Reads `$1`, `\\1` and `\\g<name>` as groups."""
        parts: list[str | int] = []
        end = 0
        for found in _REFERENCE.finditer(text):
            part = _ESCAPES[found[5]] if found[5] else self.group(next(filter(None, found.groups())))
            parts += [text[end : found.start()], part]
            end = found.end()
        return [*parts, text[end:]]

    def first(self, value: pl.Expr, group: int, work: Work) -> pl.Expr:
        if self.native is not None:
            return value.str.extract(self.native, group)
        return work.each(value, lambda text: next((m[group] for m in self._matches(text)), None), pl.String)

    def all(self, value: pl.Expr, group: int, work: Work) -> pl.Expr:
        """A list with the group's text in each match."""
        if self.native is not None and not (group and self.anchored):
            found = value.str.extract_all(self.native)
            # With no anchor to look at its surroundings, a match matches again the same way on its own.
            return found.list.eval(pl.element().str.extract(self.native, group)) if group else found
        return work.each(value, lambda text: [m[group] for m in self._matches(text)], pl.List(pl.String))

    def split(self, value: pl.Expr, work: Work) -> pl.Expr:
        if self.native is not None:
            return value.str.split(self.native, literal=False)

        def pieces(text: str) -> list[str]:
            edges = [0, *(edge for match in self._matches(text) for edge in match.span()), len(text)]
            return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]

        return work.each(value, pieces, pl.List(pl.String))

    def replace(self, value: pl.Expr, parts: Replacement, work: Work) -> pl.Expr:
        if self.native is not None:
            spelled = (f"${{{part}}}" if isinstance(part, int) else part.replace("$", "$$") for part in parts)
            # The wrapper keeps Polars from taking a pattern without punctuation, and its "$1", literally.
            return value.str.replace_all(f"(?:{self.native})", "".join(spelled))

        def replaced(text: str) -> str:
            pieces, end = [], 0
            for match in self._matches(text):
                pieces.append(text[end : match.start()])
                pieces += [match[part] or "" if isinstance(part, int) else part for part in parts]
                end = match.end()
            return "".join(pieces) + text[end:]

        return work.each(value, replaced, pl.String)

    def _matches(self, text: str) -> Iterator[regex.Match[str]]:
        """As in Polars, an empty match never touches the match before it."""
        deadline = time.monotonic() + TIMEOUT
        start, end = 0, -1
        while start <= len(text):
            try:
                match = self.compiled.search(text, start, timeout=max(deadline - time.monotonic(), 1e-6))
            except TimeoutError:
                raise BadValue(
                    tr(
                        f"took the pattern more than {TIMEOUT:g} seconds. Avoid nested repeats like (a+)+.",
                        f"的正则匹配超过了 {TIMEOUT:g} 秒。请避免 (a+)+ 这类嵌套的重复。",
                    )
                ) from None
            if match is None:
                return
            if match.end() == end:
                start += 1
            else:
                yield match
                start = end = match.end()


@lru_cache(maxsize=512)
def compiled(text: str) -> Pattern:
    return Pattern(text)


def any_of(literals: Sequence[str]) -> str:
    """A pattern for any of these texts, the longest first."""
    return "|".join(pl.escape_regex(text) for text in sorted(literals, key=len, reverse=True))


def _repeats_an_empty_group(tokens: list[str]) -> bool:
    """The engines leave a loop such as (a|)+ at different points."""
    starts = []
    for i, token in enumerate(tokens[:-1]):
        if token.startswith("(") and not token.endswith(")"):
            starts.append(i)
        elif token == ")" and starts:
            group = "".join("(?:)" if each in _ANCHORS else each for each in tokens[starts.pop() : i + 1])
            with suppress(regex.error):  # it refers to another group, which Polars refuses anyway
                if tokens[i + 1] in "*+{" and regex.fullmatch(group, ""):
                    return True
    return False


def _for_polars(tokens: list[str]) -> str | None:
    """The pattern in Polars' spelling; None if Polars would refuse it or read it another way."""
    if _repeats_an_empty_group(tokens):
        return None
    spelled = []
    for token in tokens:
        if token[1:] == "+" and token[0] != "\\":  # possessive
            return None
        if token.startswith("[") and len(token) > 1:
            if "--" in token:
                return None
            token = "[" + _SET_SYNTAX.sub(lambda found: found[1] or "\\" + found[2], token[1:])
        spelled.append({r"\<": "<", r"\>": ">", r"\Z": r"\z"}.get(token, token))
    try:
        pl.select(pl.lit("").str.extract("".join(spelled), 0))
    except pl.exceptions.PolarsError:
        return None
    return "".join(spelled)

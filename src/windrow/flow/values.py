"""Text from a flow file that remembers how it was written."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self


class Plain(str):
    """An unquoted YAML scalar. It stays text until an option asks for something else."""


@dataclass(frozen=True)
class Substituted:
    """The value of a `${...}`. It is data: never expanded again, and escaped for where it lands."""

    text: str
    reference: str | None = None  # how a confidential value is shown, such as "${secret.TOKEN}"
    date: str | None = None  # how a date was written, such as "${date.today}"


class Expanded(str):
    """Text in which `${...}` was replaced. `parts` tells what was typed from what was put in."""

    parts: tuple[str | Substituted, ...]

    @classmethod
    def of(cls, parts: list[str | Substituted]) -> Self:
        joined = cls("".join(part if isinstance(part, str) else part.text for part in parts))
        joined.parts = tuple(parts)
        return joined


def parts_of(text: str) -> tuple[str | Substituted, ...]:
    return text.parts if isinstance(text, Expanded) else (str(text),)


def as_value(text: str) -> str:
    """The text as data, in which nothing counts as typed."""
    return Expanded.of([Substituted(part) if isinstance(part, str) else part for part in parts_of(text)])


def masked(text: str) -> str:
    """The text with its confidential values shown as their references."""
    return "".join(part if isinstance(part, str) else part.reference or part.text for part in parts_of(text))


def undated(text: str) -> str:
    """As `masked`, and the same on every day: its dates are shown as their references too."""
    return "".join(
        part if isinstance(part, str) else part.reference or part.date or part.text for part in parts_of(text)
    )


def texts_in(value: Any) -> Iterator[str]:
    """Every text in a tree of maps and lists."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from texts_in(child)


def map_texts(value: Any, change: Callable[[str], Any]) -> Any:
    """A tree of maps and lists, with every text in it changed."""
    if isinstance(value, dict):
        return {key: map_texts(child, change) for key, child in value.items()}
    if isinstance(value, list):
        return [map_texts(child, change) for child in value]
    return change(value) if isinstance(value, str) else value


def to_wire(value: Any) -> Any:
    """A tree as JSON data, from which `from_wire` restores how each text was written."""

    def tagged(text: str) -> dict[str, Any]:
        parts = [part if isinstance(part, str) else _as_list(part) for part in parts_of(text)]
        return {"$text": parts, "plain": isinstance(text, Plain)}

    return map_texts(value, tagged)


def _as_list(part: Substituted) -> list[str | None]:
    return [part.text, part.reference, *([part.date] if part.date else [])]


def from_wire(value: Any) -> Any:
    if isinstance(value, list):
        return [from_wire(child) for child in value]
    if not isinstance(value, dict):
        return value
    if "$text" not in value:
        return {key: from_wire(child) for key, child in value.items()}
    text = Expanded.of([part if isinstance(part, str) else Substituted(*part) for part in value["$text"]])
    return Plain(text) if value["plain"] else text


_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_FRACTION = re.compile(r"-?[0-9]+\.[0-9]+")


def typed(value: Any) -> Any:
    """Unquoted scalars as numbers and booleans, where that loses nothing: 7, but not 007 or 1.50."""
    if isinstance(value, dict):
        return {str(key): typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if not isinstance(value, Plain):
        return value
    if value in ("true", "false"):
        return value == "true"
    if _INTEGER.fullmatch(value):
        return int(value)
    if _FRACTION.fullmatch(value) and repr(float(value)) == value:
        return float(value)
    return str(value)

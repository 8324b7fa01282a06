"""Text from a flow file that remembers how it was written."""

import re
from dataclasses import dataclass
from typing import Any, Self


class Plain(str):
    """An unquoted YAML scalar. It stays text until an option asks for something else."""


@dataclass(frozen=True)
class Substituted:
    """The value of a `${...}`. It is data: never expanded again, and escaped for where it lands."""

    text: str
    reference: str | None = None  # how a confidential value is shown, such as "${secret.TOKEN}"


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


def masked(text: str) -> str:
    """The text with its confidential values shown as their references."""
    return "".join(part if isinstance(part, str) else part.reference or part.text for part in parts_of(text))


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

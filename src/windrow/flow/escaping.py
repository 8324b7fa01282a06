"""Writing someone else's text into a flow so that it stays text."""

import re
from typing import Any, overload

from windrow.flow.values import map_texts


@overload
def literal(value: str) -> str: ...
@overload
def literal(value: object) -> Any: ...
def literal(value: object) -> Any:
    """A text, or a tree of them, that reads no parameter or secret."""
    return map_texts(value, lambda text: re.sub(r"\$(?=\{[^{}]*\})", "$$", text))


def double_braces(text: str) -> str:
    """For a template, in which it then reads no column."""
    return text.replace("{", "{{").replace("}", "}}")


def literal_template(text: str) -> str:
    """Text for a template option, in which neither `${...}` nor `{...}` means anything."""
    pieces = re.split(r"(\$\{[^{}]*\})", text)
    return "".join(f"${piece}" if index % 2 else double_braces(piece) for index, piece in enumerate(pieces))

"""JSON as sites send it. Imports no Polars, so that worker processes start quickly."""

import json
import re
from decimal import Decimal
from typing import Any, Self

import chompjs
import msgspec

from windrow.language import tr


class Number(Decimal):
    """A number with a fraction or an exponent, which prints as it was written."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number

    def __str__(self) -> str:
        return self.spelling


_decode = json.JSONDecoder(parse_float=Number, parse_constant=str, strict=False).decode
_decode_strictly = msgspec.json.Decoder(float_hook=Number).decode
_SURROGATE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)
_SCRIPT = re.compile(r"<script\b[^<>]*>(.*?)(?:</script|\Z)", re.IGNORECASE | re.DOTALL)
_WRAPPER = re.compile(r"(?:\A|[=(])\s*+(?=[{\[])")
_STRING = r""""(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?|`(?:\\.|[^`\\])*+`?"""
_QUOTED = re.compile(rf"JSON\.parse\(\s*({_STRING})", re.DOTALL)
# chompjs would turn these words into text, and even `null` unless white space follows.
_WORDS = {"undefined": "null", "None": "null", "True": "true", "False": "false", "!0": "true", "!1": "false"}
_WORDS |= {word: word for word in _WORDS.values()}
_WORD = re.compile(
    rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)|(?<=[:,\[\s])({'|'.join(_WORDS)})(?=\s*[,\]}}])", re.DOTALL
)
_JS_ESCAPE = re.compile(r'\\["\\/bfnrtu]|\\x(\w\w)|\\(.)', re.DOTALL)


def parse(text: str, marker: str | None = None) -> Any:
    """Read JSON, JSONP, a JavaScript literal, or the one value in a page's scripts.

    `marker` picks the value that follows that text. Numbers come as `int` or `Number`.
    The message of a ValueError ends a sentence that begins with the text.
    """
    if marker is None:
        try:
            return _decode_strictly(text)
        except (ValueError, ArithmeticError, RecursionError):
            pass  # not plain JSON
    elif marker not in text:
        raise ValueError(tr(f'does not contain "{marker}".', f"中没有“{marker}”。"))
    try:
        values = (
            _values(text.strip().lstrip("\ufeff")) if marker is None else [_first(text.partition(marker)[2])]
        )
    except (ValueError, ArithmeticError, RecursionError):
        values = []
    if len(values) == 1:
        return values[0]
    if not values:
        raise ValueError(tr("is not JSON, or is cut short.", "不是 JSON，或者内容不完整。"))
    raise ValueError(
        tr(
            'holds several JSON values. Set "marker" to the text just before the one you want.',
            "含有多段 JSON。请把“marker”设为所需那一段前面的文字。",
        )
    )


def _values(text: str) -> list[Any]:
    try:
        return [_load(text)]
    except ValueError:
        if not text.startswith("<"):
            return _literals(text)
    values: list[Any] = []
    for script in _SCRIPT.findall(text):
        try:
            values += filter(None, _literals(script.strip()))
        except ValueError:
            continue  # most scripts are code
    return values


def _literals(code: str) -> list[Any]:
    start = _WRAPPER.search(code)
    if start is None:
        return [_first(code)] if _QUOTED.search(code) else []
    if start.end() == 0 and not code.rstrip("; \r\n").endswith(("}", "]")):
        return []  # such as "[Pinned] A title"
    code = _plain_words(code[start.end() :])
    # Alone, the search for all values would pass over a broken first one in silence.
    first = chompjs.parse_js_object(code, loader=_load_js)
    return list(chompjs.parse_js_objects(code, omitempty=True, loader=_load_js)) or [first]


def _first(code: str) -> Any:
    start = re.search(rf"[{{\[]|{_QUOTED.pattern}", code, re.DOTALL)
    if start is None:
        raise ValueError
    if start[1]:
        return _load(chompjs.parse_js_object(f"[{start[1]}]", loader=_load_js)[0])
    return chompjs.parse_js_object(_plain_words(code[start.start() :]), loader=_load_js)


def _plain_words(code: str) -> str:
    return _WORD.sub(lambda found: f"{_WORDS[found[1]]}  " if found[1] else found[0], code)


def _load_js(text: str) -> Any:
    return _load(_JS_ESCAPE.sub(lambda found: rf"\u00{found[1]}" if found[1] else found[2] or found[0], text))


def _load(text: str) -> Any:
    if r"\ud" in text or r"\uD" in text:  # half an emoji, left by a site that cut a text, cannot be stored
        text = _SURROGATE.sub(lambda found: "\ufffd" if found[1] else found[0], text)
    return _decode(text)


def as_cell(value: Any) -> Any:
    """Scalars as text, like all that is read from a page; lists, objects and null as they are."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value) if isinstance(value, int | Decimal) else value

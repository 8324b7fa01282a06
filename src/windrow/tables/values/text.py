"""Full-width characters, labels and blanks."""

from collections.abc import Sequence
from functools import cache

import polars as pl

from windrow.tables.frames import JSON, as_text

_NARROW = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)} | {"\u3000": " "}
_CHINESE_PUNCTUATION = "，：；！？（）～"
_TABLE = str.maketrans(_NARROW | {"−": "-", "\xa0": " "})

# Addresses, paths and times have colons too.
_NOT_LABEL = (
    r"^\s*(?i:mailto|javascript|data|urn|magnet|localhost):\S"
    r"|^[^:：]*(?:[A-Za-z0-9][:：](?://|\\|:)|\d[:：]\d{1,2}(?:\D|$))|^\s*[A-Za-z]:/"
)
_LABEL = r"^\s*\p{L}(?:\s*[\p{L}\d/()（）_-]){0,19}\.?\s*[:：]\s*"


def narrow(text: str) -> str:
    """With every full-width form folded, for text that is about to be parsed."""
    return text.translate(_TABLE).strip()


def half_width(text: pl.Expr, punctuation: bool) -> pl.Expr:
    everything = text.str.replace_many(_NARROW)
    if punctuation:
        return everything
    folded = text.str.replace_many({k: v for k, v in _NARROW.items() if k not in _CHINESE_PUNCTUATION})
    for pattern, replacement in [
        *[(r"([0-9])：([0-9])", "${1}:${2}"), (r"([0-9])，([0-9]{3})", "${1},${2}")] * 2,  # matches overlap
        ("：//", "://"),
    ]:
        folded = folded.str.replace_all(pattern, replacement)
    return pl.when(text.str.contains(r"\p{Han}")).then(folded).otherwise(everything)


def strip_label(text: pl.Expr, labels: Sequence[str] | None) -> pl.Expr:
    if labels is None:
        return pl.when(text.str.contains(_NOT_LABEL)).then(text).otherwise(text.str.replace(_LABEL, ""))
    letters = ("".join(label.split()).rstrip(":：") for label in labels)
    spaced = "|".join(r"\s*".join(map(pl.escape_regex, label)) for label in letters)
    return text.str.replace(rf"(?i)^\s*(?:{spaced})\s*[:：]\s*", "")


def present(value: pl.Expr, dtype: pl.DataType, nulls: Sequence[str] = ()) -> pl.Expr:
    """The value as trimmed text; null if it is blank or one of `nulls`."""
    text = as_text(value, dtype).str.strip_chars()
    return pl.when(text.is_in(["", *(null.strip() for null in nulls)]).not_() if nulls else text != "").then(
        text
    )


def is_blank(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    return (present(value, dtype) if dtype in (pl.String, JSON) else value).is_null()


@cache
def simplified(character: str) -> str:
    from proces import traditional_to_simplified  # slow to import

    return str(traditional_to_simplified(character))

"""How MySQL compares: text by the collation utf8mb4_general_ci, and mixed types by conversion."""

import re
import unicodedata
from collections.abc import Sequence

from windrow.tables.sql.casts import NUMBER, Casts
from windrow.tables.sql.values import DATES, EXACT, NUMBERS, TEXTS, Kind, Value, fill, quote

# Accents are ignored in Latin, Greek and Cyrillic only: in other scripts a mark makes another letter.
_ACCENTED = r"[\x{C0}-\x{2AF}\x{386}-\x{418}\x{41A}-\x{438}\x{43A}-\x{481}\x{1E00}-\x{1FFC}]"
_BARE_LETTER = (
    f"CASE WHEN c = 'ß' THEN 's' WHEN regexp_matches(c, '{_ACCENTED}') THEN strip_accents(c) ELSE c END"
)
_FOLDED = f"""upper(CASE WHEN regexp_matches(#0, '{_ACCENTED}')
THEN array_to_string(list_transform(string_split(#0, ''), lambda c: {_BARE_LETTER}), '') ELSE #0 END)"""


def folded(to: Casts, values: Sequence[Value], ordering: bool = False) -> list[str]:
    """Each as text without case or accents, one character for one, unless one asks to respect them."""
    texts = [to.plain(value) for value in values]
    if any(value.collation for value in values):
        return texts
    # Folding cannot change whether text matches a constant that has no letter with a case.
    if not ordering and len(values) == 2 and any(map(_caseless, values)):
        return texts
    return [_fold(value, text) for value, text in zip(values, texts, strict=True)]


def _fold(value: Value, text: str) -> str:
    if isinstance(value.constant, str) and value.constant.isascii():
        return quote(value.constant.upper())
    return text if _caseless(value) else fill(_FOLDED, text)


def _caseless(value: Value) -> bool:
    text = value.constant
    return isinstance(text, str) and all(
        char.upper() == char.lower() and unicodedata.category(char) not in ("Ll", "Lu", "Lt") for char in text
    )


def _text_keys(to: Casts, values: Sequence[Value], ordering: bool) -> list[str]:
    keys = folded(to, values, ordering)
    if any(value.collation == "binary" for value in values):
        return keys
    return [_unpadded(key, value) for key, value in zip(keys, values, strict=True)]


def _unpadded(text: str, value: Value) -> str:
    if isinstance(value.constant, str) and not value.constant.endswith(" "):
        return text
    if len(text) > 100:
        return f"rtrim({text}, ' ')"
    return fill("CASE WHEN ends_with(#0, ' ') THEN rtrim(#0, ' ') ELSE #0 END", text)  # rtrim is slow


def key(to: Casts, value: Value) -> str:
    """What to sort and group by."""
    if value.kind in TEXTS:
        return _text_keys(to, [value], ordering=True)[0]
    return "CAST(NULL AS INT)" if value.kind == Kind.NULL else to.result(value).sql


def comparable(to: Casts, left: Value, right: Value, ordering: bool = False) -> list[str]:
    """Two keys that compare in DuckDB as the values do in MySQL."""
    pair = (left, right)
    kinds = {left.kind, right.kind}
    if Kind.NULL in kinds:
        return [value.sql for value in pair]
    if kinds <= set(TEXTS):
        if ordering and kinds == {Kind.JSON}:
            return [to.double(value) for value in pair]
        return _text_keys(to, pair, ordering)
    if to.strict and not ordering and kinds & set(NUMBERS) and any(map(_is_word, pair)):
        return _text_keys(to, pair, ordering)
    if kinds & set(DATES):  # text that is no date is earlier than any date
        return [_or_earliest(to, value) for value in pair]
    if Kind.TIME in kinds:
        return [to.time(value) for value in pair]
    if kinds <= set(EXACT):
        return [to.result(value).sql for value in pair]
    if Kind.DOUBLE in kinds or any(map(_is_short_number, pair)):
        return [to.double(to.result(value)) for value in pair]
    # Text against an exact number: as doubles, two 18-digit ids could be taken for the same.
    return [to.exact(to.result(value), 15).sql for value in pair]


def _or_earliest(to: Casts, value: Value) -> str:
    if value.kind in DATES or (to.strict and value.constant is None):
        return to.moment(value)
    return f"coalesce({to.moment(value)}, CASE WHEN {value.sql} IS NOT NULL THEN TIMESTAMP '-infinity' END)"


def _is_word(value: Value) -> bool:
    return isinstance(value.constant, str) and not re.fullmatch(NUMBER, value.constant.strip())


def _is_short_number(value: Value) -> bool:
    return value.kind in EXACT and value.constant is not None and len(str(value.constant)) < 16


def compare(to: Casts, operator: str, left: Value, right: Value) -> str:
    ordering = operator in ("<", "<=", ">", ">=")
    keys = comparable(to, left, right, ordering)
    if (
        to.strict
        and ordering
        and all(each.kind == Kind.TEXT and each.constant is None for each in (left, right))
    ):
        # Columns read from a file are text, yet whoever writes `price > cost` means their numbers.
        numbers = [f"TRY_CAST({to.numeral(each)} AS DECIMAL(38, 15))" for each in (left, right)]
        return f"coalesce({numbers[0]} {operator} {numbers[1]}, {keys[0]} {operator} {keys[1]})"
    return f"({keys[0]} {operator} {keys[1]})"

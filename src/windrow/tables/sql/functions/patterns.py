"""LIKE and regular expressions."""

import re
from functools import lru_cache

import duckdb

from windrow.language import tr
from windrow.tables.sql.casts import Casts, constant_text
from windrow.tables.sql.comparing import folded
from windrow.tables.sql.database import session
from windrow.tables.sql.errors import SqlError, unsupported
from windrow.tables.sql.functions.registry import function
from windrow.tables.sql.values import NULL, Kind, Value, fill, integer, quote

# In MySQL these know Unicode; in DuckDB's RE2 they know only ASCII.
_CLASSES = {
    r"\d": r"\p{Nd}",
    r"\w": r"\p{L}\p{N}_",
    r"\s": r"\t-\r\x{85}\p{Z}",
    "[:digit:]": r"\p{Nd}",
    "[:alpha:]": r"\p{L}",
    "[:alnum:]": r"\p{L}\p{N}",
    "[:space:]": r"\t-\r\x{85}\p{Z}",
    "[:blank:]": r"\t\p{Zs}",
    "[:upper:]": r"\p{Lu}",
    "[:lower:]": r"\p{Ll}",
    "[:punct:]": r"\p{P}$+<=>^`|~",
}
_PIECE = re.compile(r"\\u[0-9a-fA-F]{4}|\\.|\[:[a-z<>]+:\]|\[\^?\]?|\(\?<?[=!]|.", re.DOTALL)
_UNMATCHED = re.compile(r"\\[1-9bB]|\(\?<?[=!]|\[:[<>]:\]")


def like(to: Casts, text: Value, pattern: Value, escape: str) -> str:
    subject, shape = folded(to, [text, pattern])
    if isinstance(pattern.constant, str) and escape not in pattern.constant:
        return f"({subject} LIKE {shape})"
    if len(escape) != 1 or not escape.isascii() or escape.isalnum():
        raise unsupported(f"ESCAPE '{escape}'")
    # An escape at the very end stands for itself in MySQL, and is an error in DuckDB.
    mark = re.escape(escape)
    last = quote(f"(?s)^((?:[^{mark}]|{mark}.)*)({mark})$")
    return rf"({subject} LIKE regexp_replace({shape}, {last}, '\1\2\2') ESCAPE {quote(escape)})"


def _regex(text: Value, pattern: Value, name: str, test_only: bool = False, flags: str = "") -> str:
    if pattern == NULL:
        return "CAST(NULL AS VARCHAR)"
    source = constant_text(pattern, f"{name}(..., <column>)")
    respects_case = flags.rfind("c") > flags.rfind("i") or (
        "i" not in flags and (text.collation or pattern.collation)
    )
    modes = ("" if respects_case else "i") + "m" * ("m" in flags) + "s" * ("n" in flags)
    return quote((f"(?{modes})" if modes else "") + _for_re2(source, test_only))


@lru_cache(maxsize=256)
def _for_re2(pattern: str, test_only: bool) -> str:
    translated, in_class = "", False
    for piece in _PIECE.findall(pattern):
        negated = piece in (r"\D", r"\W", r"\S")
        if _UNMATCHED.fullmatch(piece) or (in_class and piece == r"\W"):
            raise unsupported(
                tr(f'"{piece}" in a regular expression', f"正则表达式中的“{piece}”"),
                tr(" The regex step has it.", "请改用 regex 步骤。"),
            )
        if piece.lower() in _CLASSES and not in_class:
            piece = f"[{'^' * negated}{_CLASSES[piece.lower()]}]"
        elif piece in _CLASSES:
            piece = _CLASSES[piece]
        elif piece.startswith(r"\u"):
            piece = rf"\x{{{piece[2:]}}}"
        elif piece == "$" and test_only and not in_class:
            piece = r"(?:\n?$)"
        elif piece.startswith("[") and not in_class:
            in_class = True
        elif piece.endswith("]") and not piece.startswith(("\\", "[:")):
            in_class = False
        elif piece.startswith("\\") and not piece.isascii():
            piece = piece[1:]
        translated += piece
    try:
        with session() as database:
            database.execute(f"SELECT regexp_matches('', {quote(translated)})")
    except duckdb.Error as error:
        reason = str(error).removeprefix("Invalid Input Error: ").partition("\n")[0]
        raise SqlError(
            tr(f'"{pattern}" is no regular expression: {reason}', f"正则表达式“{pattern}”有误：{reason}")
        ) from error
    return translated


@function("regexp_like")
def regexp_like(to: Casts, text: Value, pattern: Value, flags: Value | None = None) -> Value:
    modes = constant_text(flags, "regexp_like(..., ..., <column>)") if flags else ""
    if set(modes) - set("cimn"):
        raise unsupported(f"regexp_like(..., ..., '{modes}')")
    regex = _regex(text, pattern, "regexp", test_only=True, flags=modes)
    return Value(f"regexp_matches({to.text(text)}, {regex})", Kind.BOOL)


@function("regexp_substr")
def regexp_substr(to: Casts, text: Value, pattern: Value) -> Value:
    return Value(f"regexp_extract({to.text(text)}, {_regex(text, pattern, 'regexp_substr')})", Kind.TEXT)


@function("regexp_instr")
def regexp_instr(to: Casts, text: Value, pattern: Value) -> Value:
    template = """CASE WHEN regexp_matches(#0, #1)
    THEN length(regexp_extract(#0, '^((?s:.*?))(?:' || #1 || ')', 1)) + 1
    WHEN #0 IS NOT NULL AND #1 IS NOT NULL THEN 0 END"""
    return integer(fill(template, to.text(text), _regex(text, pattern, "regexp_instr")))


@function("regexp_replace")
def regexp_replace(to: Casts, text: Value, pattern: Value, replacement: Value) -> Value:
    regex = _regex(text, pattern, "regexp_replace")
    new = to.text(replacement)
    if isinstance(replacement.constant, str) and re.search(r"(?<!\\)\((?!\?)", str(pattern.constant)):
        new = quote(re.sub(r"\$([0-9])", r"\\\1", replacement.constant))  # MySQL's $1 is MariaDB's \1
    new = rf"regexp_replace({new}, '(\\[0-9\\])|\\(.?)', '\1\2', 'g')"
    return Value(f"regexp_replace({to.text(text)}, {regex}, {new}, 'g')", Kind.TEXT)

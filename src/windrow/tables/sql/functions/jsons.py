"""JSON. Text that is not JSON gives NULL."""

import re

from windrow.language import tr
from windrow.tables.frames import JSON
from windrow.tables.sql.casts import Casts, constant_text
from windrow.tables.sql.errors import unsupported
from windrow.tables.sql.functions.registry import function, wrong_count
from windrow.tables.sql.values import NUMBERS, Kind, Value, fill, integer, quote, text_literal

_PATH = re.compile(r"""\$(\.(\*|"[^"\\]+"|[^\s.\[\]"*]+)|\[([0-9]+|\*)\])*""")
_ROOT = text_literal("$")


def _source(to: Casts, value: Value) -> str:
    if value.stored and value.stored[1] == JSON:
        return value.stored[0]
    return value.sql if value.kind == Kind.JSON else to.text(value)


def _found(to: Casts, document: Value, path: Value, many: bool = False) -> str:
    steps = constant_text(path, "json_extract(j, <column>)")
    if not _PATH.fullmatch(steps) or ("*" in steps and not many):
        raise unsupported(tr(f"The JSON path {steps}", f"JSON 路径 {steps}"))
    valid = fill("CASE WHEN json_valid(#0) THEN #0 END", _source(to, document))
    to.require(document, valid, tr("is not JSON", "不是 JSON"))
    found = f"json_extract({valid}, {quote(steps)})"
    return f"nullif(CAST(to_json({found}) AS VARCHAR), '[]')" if "*" in steps else f"CAST({found} AS VARCHAR)"


def as_json(to: Casts, value: Value) -> str:
    """A value as JSON text, to stand in an array or an object."""
    if value.kind == Kind.JSON or (value.stored and value.stored[1] == JSON):
        sql = _source(to, value)
    elif value.kind == Kind.BOOL:
        sql = f"CAST({value.sql} AS VARCHAR)"
    else:
        sql = to.text(value) if value.kind in NUMBERS else f"CAST(to_json({to.text(value)}) AS VARCHAR)"
    return f"coalesce({sql}, 'null')"


@function("json_extract")
def json_extract(to: Casts, document: Value, path: Value) -> Value:
    return Value(_found(to, document, path, many=True), Kind.JSON)


@function("json_unquote")
def json_unquote(to: Casts, value: Value) -> Value:
    template = (
        """CASE WHEN starts_with(#0, '"') AND json_valid(#0) THEN json_extract_string(#0, '$') ELSE #0 END"""
    )
    return Value(fill(template, to.text(value)), Kind.TEXT)


@function("json_value")
def json_value(to: Casts, document: Value, path: Value) -> Value:
    template = """CASE WHEN left(#0, 1) NOT IN ('[', '{') THEN json_extract_string(#0, '$') END"""
    return Value(fill(template, _found(to, document, path)), Kind.TEXT)


@function("json_valid")
def json_valid(to: Casts, value: Value) -> Value:
    return Value(f"json_valid({_source(to, value)})", Kind.BOOL)


@function("json_length")
def json_length(to: Casts, document: Value, path: Value = _ROOT) -> Value:
    template = """CASE left(#0, 1) WHEN '[' THEN CAST(json_array_length(#0) AS BIGINT)
    WHEN '{' THEN len(json_keys(#0))
    ELSE sign(length(#0)) END"""
    return integer(fill(template, _found(to, document, path)))


@function("json_keys")
def json_keys(to: Casts, document: Value, path: Value = _ROOT) -> Value:
    template = "CASE WHEN starts_with(#0, '{') THEN CAST(to_json(json_keys(#0)) AS VARCHAR) END"
    return Value(fill(template, _found(to, document, path)), Kind.JSON)


@function("json_type")
def json_type(to: Casts, document: Value) -> Value:
    names = f"replace(json_type({_found(to, document, _ROOT)}), 'VARCHAR', 'STRING')"
    return Value(f"regexp_replace({names}, 'U?BIGINT', 'INTEGER')", Kind.TEXT)


@function("json_quote")
def json_quote(to: Casts, value: Value) -> Value:
    return Value(f"CAST(to_json({to.text(value)}) AS VARCHAR)", Kind.TEXT)


@function("json_array")
def json_array(to: Casts, *values: Value) -> Value:
    items = " || ',' || ".join(as_json(to, value) for value in values) or "''"
    return Value(f"('[' || {items} || ']')", Kind.JSON)


@function("json_object")
def json_object(to: Casts, *values: Value) -> Value:
    if len(values) % 2:
        raise wrong_count("json_object")
    pairs = (
        f"{json_quote(to, name).sql} || ':' || {as_json(to, value)}"
        for name, value in zip(values[::2], values[1::2], strict=True)
    )
    members = " || ',' || ".join(pairs) or "''"
    return Value(f"('{{' || {members} || '}}')", Kind.JSON)

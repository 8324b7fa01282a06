"""MySQL's column types, in the terms that all databases share."""

import re

import polars as pl

from windrow.tables.databases.types import Kind, Type

# MySQL's own JSON type rounds numbers, so documents go into text columns that have this comment.
JSON_COMMENT = "JSON, as written"

_BITS = {"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
_TEXT_BYTES = {"tinytext": 2**8 - 1, "text": 2**16 - 1, "mediumtext": 2**24 - 1, "longtext": None}
_CLOCKS: dict[str, Kind] = {"datetime": "datetime", "timestamp": "datetime", "time": "time"}
_SHAPES = r"geom\w+|(multi)?(point|linestring|polygon)"  # they are read and written as bytes
_PLAIN = {
    "float": Type("float", 32),
    "double": Type("float", 64),
    "date": Type("date"),
    "json": Type("json", parsed=True),
    "year": Type("other", pattern=r"\s*[0-9]{4}(\.0*)?\s*"),  # 24 would become 2024
}


def declared_type(declared: str) -> Type:
    name = re.split(r"\W", declared)[0]
    size, scale, *_ = [*map(int, re.findall(r"\d+", declared)), None, None]
    if name in _BITS:
        return Type("integer", _BITS[name], unsigned="unsigned" in declared)
    if name == "bit":
        return Type("integer", size, unsigned=True, packed=True)
    if name in _TEXT_BYTES:
        return Type("text", most_bytes=_TEXT_BYTES[name])
    if name in ("char", "varchar"):
        return Type("text", size)
    if name in _CLOCKS:
        return Type(_CLOCKS[name], scale=size or 0)
    if name == "decimal":
        return Type("decimal", size, scale)
    if name in ("float", "double") and scale is not None:
        return Type("float", _PLAIN[name].size, scale)
    if name == "binary":  # a shorter value would be filled with zeros
        return Type("binary", size, pattern=f"(..){{{size}}}")
    if name.endswith(("blob", "binary")) or re.fullmatch(_SHAPES, name):
        return Type("binary", size)
    if name in ("enum", "set"):
        return Type("other", pattern=_members(declared, several=name == "set"))
    return _PLAIN.get(name, Type("other"))


def _members(declared: str, several: bool) -> str:
    """The server would take 2 for the second member, and "A" for "a"."""
    quoted = re.findall(r"'((?:[^']|'')*)'", declared)
    members = (pl.escape_regex(each.replace("''", "'").replace("\\\\", "\\")) for each in quoted)
    # It lists a character beyond U+FFFF as a question mark.
    one = "(" + "|".join(members).replace(r"\?", r"[?\x{10000}-\x{10ffff}]") + ")"
    return f"({one}(,{one})*)?" if several else one

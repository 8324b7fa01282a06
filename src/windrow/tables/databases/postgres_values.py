"""PostgreSQL's values, read so that they can be written back the same."""

import json
import re
from typing import Any

import orjson
import polars as pl
import psycopg
from psycopg.abc import AdaptContext, Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format
from psycopg.types.json import set_json_loads
from psycopg.types.multirange import MultirangeInfo
from psycopg.types.range import RangeInfo
from psycopg.types.string import TextLoader

from windrow.tables.databases.fitting import text_of
from windrow.tables.databases.types import Odd

# A month is no number of days, and a column of times holds no offset.
_AS_TEXT = ("interval", "timetz")
# What an array's text shows, by the type of its items, if a JSON list could not stand for it.
_NO_LIST = {
    **dict.fromkeys(["float4", "float8", "numeric"], rb"NaN|Infinity"),
    **dict.fromkeys(["json", "jsonb"], rb'^\{\{|[{,]"null"[,}]'),
    **dict.fromkeys(["bytea", "box"], rb"^"),
}


def register_loaders(connection: psycopg.Connection[Any]) -> None:
    adapters = connection.adapters
    set_json_loads(orjson.Fragment, connection)
    for type in adapters.types:
        if type.name in _AS_TEXT or isinstance(type, RangeInfo | MultirangeInfo):
            adapters.register_loader(type.oid, TextLoader)
        if type.array_oid:
            adapters.register_loader(type.array_oid, _ArrayLoader)
    for name in ("date", "time", "timestamp", "timestamptz"):
        adapters.register_loader(name, _ClockLoader)


class _UsualLoader(Loader):
    def __init__(self, oid: int, context: AdaptContext | None = None) -> None:
        super().__init__(oid, context)
        usual = psycopg.adapters.get_loader(oid, Format.TEXT) or TextLoader
        self.usual = usual(oid, context).load


class _ClockLoader(_UsualLoader):
    """The driver's own loader would end the whole read at infinity, a year BC or 24:00:00."""

    def load(self, data: Buffer) -> Any:
        try:
            return self.usual(data)
        except psycopg.DataError:
            return Odd(bytes(data).decode())


class _ArrayLoader(_UsualLoader):
    """An array as a list; as the server's text if a list would lose something, such as a start at 0."""

    def load(self, data: Buffer) -> Any:
        text, unlike = bytes(data), _NO_LIST.get(psycopg.adapters.types[self.oid].name)
        if text.startswith(b"[") or (unlike and re.search(unlike, text)):
            return text.decode()
        return self.usual(data)


def array_texts(values: pl.Series, of_documents: bool) -> pl.Series:
    """Lists as PostgreSQL writes arrays. Any other value stays text, for the server to judge."""

    def written(text: str | None) -> str | None:
        if not text or not text.startswith("["):
            return text
        try:
            items = json.loads(text, parse_int=orjson.Fragment, parse_float=orjson.Fragment)
            return _array(items, of_documents)
        except (ValueError, TypeError, RecursionError):
            return text

    return pl.Series(values.name, map(written, text_of(values)), pl.String)


def _array(items: list[Any], of_documents: bool) -> str:
    def written(item: Any) -> str:
        if item is None:
            return "NULL"
        if isinstance(item, list) and not of_documents:
            return _array(item, of_documents)
        text = item if isinstance(item, str) and not of_documents else orjson.dumps(item).decode()
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    return "{" + ",".join(map(written, items)) + "}"

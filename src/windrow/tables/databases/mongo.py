"""MongoDB: connecting, and rows as documents."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import bson
import polars as pl
import pymongo
from bson import Decimal128, ObjectId
from bson.errors import BSONError
from pymongo.database import Database
from pymongo.errors import ConnectionFailure, OperationFailure, PyMongoError

from windrow.tables.databases.address import Address
from windrow.tables.databases.database import Denied
from windrow.tables.databases.reading import FIRST_BATCH_ROWS, next_height, no_such_table, typed
from windrow.tables.databases.selection import Selection

Document = dict[str, Any]

_UNAUTHORIZED = 13
_PLAIN = {str, int, float, bool, datetime, type(None)}


@contextmanager
def translating(address: Address) -> Iterator[None]:
    try:
        yield
    except ConnectionFailure as error:
        raise address.lost(_brief(error)) from None
    except (PyMongoError, BSONError) as error:
        if isinstance(error, OperationFailure) and error.code == _UNAUTHORIZED:
            # The message goes on to quote the whole command.
            raise Denied(str(address.error(_brief(error).partition(", ")[0]))) from None
        raise address.error(_brief(error)) from None


def connect(address: Address) -> Database[Document]:
    # A write must be in the journal before the run counts it as done.
    defaults: dict[str, Any] = {"serverSelectionTimeoutMS": 5000, "journal": True}
    given = set(map(str.lower, address.options))
    client: pymongo.MongoClient[Document] | None = None
    try:
        client = pymongo.MongoClient(
            address.url, **{key: value for key, value in defaults.items() if key.lower() not in given}
        )
        client.admin.command("ping")
        return client[address.database]
    except (PyMongoError, ValueError) as error:
        if client is not None:
            client.close()
        raise address.unreachable(_brief(error)) from None


def collections(db: Database[Document]) -> list[str]:
    """Asked this way, the server also answers an account that has rights on only some."""
    return db.list_collection_names(authorizedCollections=True)


def _brief(error: Exception) -> str:
    return str(error).partition(" (configured timeouts")[0].partition(", full error")[0]


def to_bson(value: Any) -> Any:
    """A value in BSON's terms. A number too long even for its decimals becomes text."""
    if value is None or isinstance(value, str | float):
        return value
    if isinstance(value, dict):
        return {key: to_bson(item) for key, item in value.items()}
    if isinstance(value, list):
        return [to_bson(item) for item in value]
    if isinstance(value, Decimal) or (isinstance(value, int) and not -(2**63) <= value < 2**63):
        try:
            return Decimal128(str(value))
        except ArithmeticError:
            return str(value)
    if isinstance(value, date) and not isinstance(value, datetime):
        return datetime.combine(value, time())
    return str(value) if isinstance(value, time | timedelta) else value


def _from_bson(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _from_bson(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_from_bson(item) for item in value]
    if isinstance(value, Decimal128):
        return value.to_decimal()
    if isinstance(value, int) and not isinstance(value, bool):
        return int(value)  # 64-bit numbers come as a type of their own
    return str(value) if isinstance(value, ObjectId) else value


def _column(field: str, documents: list[Document]) -> pl.Series:
    cells = [document.get(field) for document in documents]
    return typed(field, cells if set(map(type, cells)) <= _PLAIN else list(map(_from_bson, cells)))


def frame_of(documents: list[Document], fields: Iterable[str] = ()) -> pl.DataFrame:
    """By default, with all the fields that any of them has."""
    names = dict.fromkeys(fields or chain.from_iterable(documents))
    return pl.DataFrame([_column(field, documents) for field in names])


def matching(selection: Selection) -> Document:
    tests: list[Document] = [{name: {"$in": to_bson(list(each))}} for name, each in selection.among.items()]
    tests += [{name: None} for name in selection.null]
    tests += [{name: {"$not": {"$lt": to_bson(value)}}} for name, value in selection.not_below.items()]
    return {"$and": tests} if tests else {}


def read_collection(
    address: Address, name: str, match: Mapping[str, Any], fields: Sequence[str] = ()
) -> Iterator[pl.DataFrame]:
    db = connect(address)
    with closing(db.client), translating(address):
        if name not in (names := collections(db)):
            raise no_such_table(address, name, names)
        documents, height = db[name].find(match, list(fields) or None), FIRST_BATCH_ROWS
        while rows := list(islice(documents, height)):
            batch = frame_of(rows, fields)
            yield batch
            height = next_height(batch)


def exact(value: Any) -> bytes:
    """Bytes that are equal only for the same value: 1 equals 1.0, but neither true nor "1"."""
    return bson.encode({"v": _settled(value)})


def _settled(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _settled(item) for key, item in sorted(value.items()) if item is not None}
    if isinstance(value, list):
        return [_settled(item) for item in value]
    whole = isinstance(value, bson.Int64) or (
        isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    )
    return int(value) if whole else value

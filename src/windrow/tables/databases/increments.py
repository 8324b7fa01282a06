"""Reading a table, or a query's result, from some value of a column on."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import polars as pl

from windrow.errors import WindrowError, did_you_mean
from windrow.flow.template import Template
from windrow.language import tr
from windrow.tables.databases import reading
from windrow.tables.databases.address import Address
from windrow.tables.databases.connecting import connect
from windrow.tables.databases.database import SLOT, Database
from windrow.tables.databases.selection import Selection
from windrow.tables.databases.statements import Statement
from windrow.tables.databases.types import dtype_for


def no_such_column(address: Address, column: str, names: list[str]) -> WindrowError:
    return address.error(
        tr(f'there is no column "{column}".', f"没有列“{column}”。") + did_you_mean(column, names)
    )


@dataclass(frozen=True)
class SqlIncrements:
    address: Address
    source: Template | Statement  # a table's name, or a query
    column: str

    def unique_key(self) -> list[str]:
        """Columns that tell the rows apart, if the table says so."""
        if isinstance(self.source, Statement):
            return []
        with closing(connect(self.address, "read")) as db:
            indexes = db.indexes(reading.find_table(db, self.source))
        keys = [list(each.columns) for each in indexes if each.unique and "" not in each.columns]
        return min(keys, key=lambda key: (key != [self.column], len(key), key), default=[])

    def count_below(self, value: Any) -> int:
        with self._opened() as (db, source, values, _):
            query = f"SELECT COUNT(*) FROM {source} WHERE {db.quote(self.column)} < {SLOT}"
            return int(db.run(query, *values, db.adapt(value))[0][0])

    def read(self, start: Any) -> Iterator[pl.DataFrame]:
        """In the column's order. A `start` of None is the first row."""
        selection = Selection(not_below={} if start is None else {self.column: start})
        with self._opened() as (db, source, values, dtypes):
            query, bounds = selection.query(db, source)
            query += f" ORDER BY {db.quote(self.column)}"
            yield from reading.read_batches(db, query, [*values, *bounds], dtypes)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Database, str, list[Any], dict[str, pl.DataType | None]]]:
        """A connection, what follows FROM, the values bound in that, and the types that are known."""
        with closing(connect(self.address, "read")) as db:
            if isinstance(self.source, Statement):  # it may end in a comment
                yield db, f"({self.source.sql}\n) windrow_rows", list(self.source.values({}, {})), {}
                return
            name = reading.find_table(db, self.source)
            dtypes = {each.name: dtype_for(each.type) for each in db.columns(name)}
            if self.column not in dtypes:
                raise no_such_column(self.address, self.column, list(dtypes))
            yield db, db.quote(name), [], dtypes


@dataclass(frozen=True)
class MongoIncrements:
    address: Address
    collection: str
    match: Mapping[str, Any]
    column: str

    def unique_key(self) -> list[str]:
        return ["_id"]

    def count_below(self, value: Any) -> int:
        from windrow.tables.databases import mongo

        db, below = mongo.connect(self.address), {self.column: {"$lt": mongo.to_bson(value)}}
        with closing(db.client), mongo.translating(self.address):
            return db[self.collection].count_documents({"$and": [self.match, below]})

    def read(self, start: Any) -> Iterator[pl.DataFrame]:
        from windrow.tables.databases import mongo

        later = mongo.matching(Selection(not_below={} if start is None else {self.column: start}))
        return mongo.read_collection(self.address, self.collection, {"$and": [self.match, later]})

"""Receipts kept in a small table of the SQL database that they are about, until the run is published."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import polars as pl

from windrow.tables.databases.database import SLOT, Database, Rejected
from windrow.tables.databases.store import Receipt
from windrow.tables.databases.types import INTEGER, TEXT

T = TypeVar("T")
_SPLIT = 16


class Marks:
    def __init__(self, db: Database, table: str) -> None:
        self.db = db
        self.table = table
        self.exists = table in db.tables()

    def read(self) -> list[Receipt]:
        if not self.exists:
            return []
        found = self.db.run(f"SELECT receipt FROM {self.db.quote(self.table)} ORDER BY first_row")
        return [Receipt.load(text) for (text,) in found]

    def create(self) -> None:
        if not self.exists:
            # The key stops a resumed run from repeating a batch whose commit was still under way.
            self.db.create(
                self.table, {"first_row": INTEGER, "end_row": INTEGER, "receipt": TEXT}, ["first_row"]
            )
            self.exists = True

    @contextmanager
    def transaction(self, settled: int = -1) -> Iterator[None]:
        """A transaction to `add` receipts in. It drops those that end by `settled`."""
        self.create()
        with self.db.transaction():
            self.db.run(f"DELETE FROM {self.db.quote(self.table)} WHERE end_row <= {settled}")
            yield

    def add(self, receipt: Receipt) -> None:
        self.db.run(
            f"INSERT INTO {self.db.quote(self.table)} VALUES ({receipt.start}, {receipt.end}, {SLOT})",
            receipt.dump(),
        )


def isolating(
    db: Database,
    rows: pl.DataFrame,
    write: Callable[[pl.DataFrame], T],
    reject: Callable[[pl.DataFrame, str], None],
) -> Iterator[T]:
    """Write rows in order, in pieces small enough that each row that the database rejects fails alone."""
    try:
        with db.attempt():
            result = write(rows)
    except Rejected as rejected:
        cause = str(rejected)
    else:
        yield result
        return
    if rows.height == 1:
        reject(rows, cause)
        return
    for piece in rows.iter_slices(-(-rows.height // _SPLIT)):
        yield from isolating(db, piece, write, reject)

"""Receipts kept in a small table of the SQL database that they are about, until the run is published.

Where the account may create no table, they are kept in a file instead.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import polars as pl

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.tables.databases.database import SLOT, Database, Denied, Rejected
from windrow.tables.databases.receipt_file import ReceiptFile
from windrow.tables.databases.store import Receipt
from windrow.tables.databases.types import INTEGER, TEXT

T = TypeVar("T")
_SPLIT = 16


class Marks:
    def __init__(self, db: Database, table: str, folder: Path) -> None:
        self.db = db
        self.table = table
        self.exists = table in db.tables()
        self.file = ReceiptFile(folder)
        self._anchored = db.anchored(table)
        self._added: list[Receipt] | None = None  # for the file, in the open transaction

    def read(self, repeat: Callable[[list[Receipt]], None] | None = None) -> list[Receipt]:
        """`repeat` harmlessly writes a batch again, when nobody can say whether it was committed."""
        if self.file.in_use:
            self._end_doubt(repeat)
            return list(self.file.committed)
        if not self.exists:
            return []
        found = self.db.run(f"SELECT receipt FROM {self._anchored} ORDER BY first_row")
        return [Receipt.load(text) for (text,) in found]

    def _end_doubt(self, repeat: Callable[[list[Receipt]], None] | None) -> None:
        file = self.file
        if file.doubted is None:
            return
        committed = self.db.was_committed(file.transaction) if file.transaction else None
        if committed is None:
            if not repeat:
                raise self._cannot_resume()
            repeat(file.doubted)
        file.resolve(committed is not False)

    def _cannot_resume(self) -> WindrowError:
        return self.db.address.error(
            tr(
                "the run stopped during a commit, and the account may create no table for receipts. "
                "So its last batch may or may not be stored, and going on could store it twice. "
                "Remove what this run wrote, and start a new one. "
                "With mode: upsert, or the right to create tables, a run can always be resumed.",
                "运行在提交过程中中断，而该账号无权建立回执表，因此无法确定最后一批是否已写入，续跑可能造成重复。"
                "请删除本次运行写入的内容后重新运行。"
                "改用 mode: upsert，或授予建表权限，即可随时续跑。",
            )
        )

    def create(self) -> None:
        if self.exists or self.file.in_use:
            return
        try:
            self.db.drop(self.table)  # an account that could only create it would leave it behind
            # The key stops a resumed run from repeating a batch whose commit was still under way.
            self.db.create(
                self.table, {"first_row": INTEGER, "end_row": INTEGER, "receipt": TEXT}, ["first_row"]
            )
            self.exists = True
        except Denied:
            self.file.in_use = True

    def drop(self) -> None:
        self.file.remove()
        if self.exists:
            self.db.run(f"DROP TABLE {self._anchored}")
            self.exists = False

    @contextmanager
    def transaction(self, settled: int = -1, may_commit: bool = False) -> Iterator[None]:
        """A transaction to `add` receipts in. It drops those that end by `settled`.

        `may_commit` says that a statement in it may commit by itself, as TRUNCATE does in MySQL.
        """
        self.create()
        if self.exists:
            with self.db.transaction():
                self.db.run(f"DELETE FROM {self._anchored} WHERE end_row <= {settled}")
                yield
            return
        self.file.forget(settled)
        self._added = []
        try:
            with self.db.transaction():
                transaction = self.db.transaction_id()
                if may_commit and not transaction:
                    self.file.doubt([])
                yield
                self.file.doubt(self._added, transaction)
        finally:
            self._added = None
        self.file.resolve(True)

    def add(self, receipt: Receipt) -> None:
        if self.exists:
            self.db.run(
                f"INSERT INTO {self._anchored} (first_row, end_row, receipt) "
                f"VALUES ({receipt.start}, {receipt.end}, {SLOT})",
                receipt.dump(),
            )
        elif self._added is None:
            self.file.add(receipt)
        else:
            self._added.append(receipt)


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

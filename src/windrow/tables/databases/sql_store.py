"""Writing rows to the tables of a SQL database, one transaction for each batch and its receipt."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import polars as pl

from windrow.errors import WindrowError
from windrow.flow.held_files import delete
from windrow.language import tr
from windrow.tables.databases.current_rows import current_rows
from windrow.tables.databases.database import Database
from windrow.tables.databases.fitting import text_of
from windrow.tables.databases.marks import Marks, isolating
from windrow.tables.databases.merging import Merger
from windrow.tables.databases.store import (
    GONE,
    IDENTITY,
    POSITION,
    Job,
    Lookup,
    Parts,
    Receipt,
    Store,
    TableNotes,
    cell_fault,
)
from windrow.tables.databases.table import Table
from windrow.tables.databases.taken_keys import TakenKeys
from windrow.tables.databases.tracking import Tracker, VersionKeeper
from windrow.tables.frames import HIDDEN, col
from windrow.tables.keys import joint_key
from windrow.tables.operators.spool import Spool

_TABLE = f"{HIDDEN}table"


class Undo(Exception):
    """Rolls back a transaction that was only a trial."""


class SqlStore(Store):
    def __init__(self, db: Database, job: Job, schema: str = "") -> None:
        """`schema` is the "schema." that the connection has entered, if it has."""
        super().__init__(db.address, job)
        self.db, self.schema = db, schema
        db.use_own_sql()
        self.longest_name = db.longest_name
        self.names_ignore_case = db.table_names_ignore_case
        self._marks = Marks(db, self.marks, job.scratch)
        self._open: dict[str, tuple[Table, Tracker]] = {}
        self._taken = TakenKeys()
        self._last_batch = job.scratch / "batch.spool"

    def receipts(self) -> list[Receipt]:
        repeatable = self.job.key or all(notes.spooled is not None for notes in self.notes.values())
        return self._marks.read(self._repeat if repeatable else None)

    def drop_receipts(self) -> None:
        self._marks.drop()

    def write(self, parts: Parts, start: int, end: int, settled: int) -> list[Receipt]:
        receipt = Receipt(start, end)
        if not self.job.dry:
            self._marks.create()
        # Definitions change first, and apart: MySQL commits whenever one does.
        ready = [self._prepare(wanted, rows, receipt) for wanted, rows in parts.items()]
        if self.trying and all(table.exists and not table.imagined for table, _, _ in ready):
            with suppress(Undo), self.db.transaction():
                self._store(ready, receipt)
                raise Undo
            return [receipt]
        if self.job.dry:
            for table, merger, rows in (each for each in ready if each[2].height):
                self._plan_in(table, merger, rows, receipt)
            return [receipt]
        if self._marks.file.in_use and self.job.key:
            self._note_batch(parts)
        with self._marks.transaction(settled):
            self._store(ready, receipt)
            self.journal.save(start)
            self._marks.add(receipt)
        return [receipt]

    def _plan_in(self, table: Table, merger: Tracker, rows: pl.DataFrame, receipt: Receipt) -> None:
        if table.key:
            with self.db.transaction():
                receipt.counts += merger.plan(rows)
        else:
            refused = self._taken.refused(table, rows)
            receipt.rejected |= refused
            receipt.counts += Counter(new=rows.height - len(refused))

    def _store(self, ready: Sequence[tuple[Table, Tracker, pl.DataFrame]], receipt: Receipt) -> None:
        for table, merger, rows in (each for each in ready if each[2].height):
            self._store_in(table, merger, rows, receipt)

    def _store_in(self, table: Table, merger: Tracker, rows: pl.DataFrame, receipt: Receipt) -> None:
        write = merger.merge if table.key else table.insert
        for counts in isolating(self.db, rows, write, partial(self._reject, table, receipt)):
            receipt.counts += counts

    def _note_batch(self, parts: Parts) -> None:
        delete(self._last_batch)
        spool = Spool(self._last_batch)
        for wanted, rows in parts.items():
            spool.append(rows.with_columns(pl.lit(wanted).alias(_TABLE)))
        spool.save()

    def _repeat(self, receipts: list[Receipt]) -> None:
        """Write the noted batch again, which by key does no harm. Its receipt has the first time's counts."""
        if not self._last_batch.exists():  # it had no rows, or they went to a file
            return
        (noted,), again = receipts, Receipt(0, 0)
        rows = Spool(self._last_batch, self._last_batch.stat().st_size).collect()
        rows = rows.filter(~pl.col(POSITION).is_in(list(noted.rejected)))
        parts = rows.partition_by(_TABLE, include_key=False, as_dict=True)
        ready = [self._prepare(wanted, part, again) for (wanted,), part in parts.items()]
        with self.db.transaction():
            self._store(ready, again)
        self.journal.pending.clear()
        noted.rejected |= again.rejected

    def known(self, wanted: str, rows: pl.DataFrame) -> list[int]:
        _, merger, rows = self._prepare(wanted, rows, Receipt(0, 0))
        with self.db.transaction():
            return merger.known(rows)

    def look_up(self, wanted: str, rows: pl.DataFrame) -> Lookup:
        receipt = Receipt(0, 0)
        table, tracker, rows = self._prepare(wanted, rows, receipt)
        identities = rows.select(POSITION, joint_key(table.key, rows.schema).alias(IDENTITY))
        stored = tracker.stored_keys(rows) if rows.height else pl.DataFrame()
        return Lookup(
            identities, stored.select(map(col, table.key if stored.width else ())), receipt.rejected
        )

    def current(
        self, wanted: str, columns: Sequence[str], among: Mapping[str, Sequence[Any]]
    ) -> Iterator[pl.DataFrame]:
        versioned = self.job.mode == "history"
        return current_rows(self.db, self.schema, self.noted(wanted), columns, among, versioned=versioned)

    def create_empty(self, wanted: str, columns: Sequence[str]) -> None:
        rows = pl.DataFrame(schema={POSITION: pl.Int64, **dict.fromkeys(columns, pl.String)})
        self._prepare(wanted, rows, Receipt(0, 0))

    def _prepare(
        self, wanted: str, rows: pl.DataFrame, receipt: Receipt
    ) -> tuple[Table, Tracker, pl.DataFrame]:
        if wanted not in self._open:
            table = self._open_table(self.noted(wanted))
            kind = VersionKeeper if self.job.mode == "history" else Tracker
            self._open[wanted] = table, kind(table, self.journal)
        table, merger = self._open[wanted]
        marks = [pl.lit(True).alias(GONE)] if GONE in rows.columns else []
        rows, faults = table.prepare(merger.with_own_columns(rows.drop(GONE, strict=False)))
        rows = rows.with_columns(marks)
        receipt.rejected |= faults
        if table.key:
            merger.get_ready()
        if not table.notes.written:
            table.notes.written = True
            self.save_notes()
        return table, merger, rows

    def _open_table(self, notes: TableNotes) -> Table:
        exists = notes.target in self.tables()
        frozen = exists and not self.db.may_alter(notes.target)
        return Table(self.db, self.job, notes.target, notes, self.save_notes, exists, (), frozen=frozen)

    def _reject(self, table: Table, receipt: Receipt, row: pl.DataFrame, cause: str) -> None:
        cause = self.db.with_rule(table.name, cause)
        for internal in (table.name, Merger(table).scratch):
            cause = cause.replace(internal, table.notes.target)
        why = tr(f"was rejected by the database: {cause}", f"被数据库拒绝：{cause}")
        # PostgreSQL goes on to quote the whole row, whose values could pass for names.
        said = cause.partition("Failing row")[0]
        named = [
            (found.start(), source, name)
            for source, name in table.notes.columns.items()
            if (found := re.search(rf"(?:(?<=[\"'`.(_])|(?<=: )){re.escape(name)}(?![^\W_])", said))
        ]
        if "0x00" in cause:  # PostgreSQL's text has no NUL character, and it does not say where it met one
            columns = table.notes.columns.items()
            named = [(0, source, name) for source, name in columns if "\0" in (text_of(row[name])[0] or "")]
        if named:
            _, source, name = min(named)
            why = cell_fault(source, text_of(row[name])[0], why)
        receipt.rejected[row[POSITION][0]] = why if named else tr(f"The row {why}", f"该行{why}")

    def tables(self) -> list[str]:
        return self.db.tables()

    def is_ours(self, table: str) -> bool:
        return self.db.is_ours(table)

    def has_defaults(self, table: str) -> bool:
        return any(column.self_filling for column in self.db.columns(table))

    def height(self, table: str) -> int:
        return int(self.db.run(f"SELECT COUNT(*) FROM {self.db.quote(table)}")[0][0])

    def rename(self, table: str, name: str) -> None:
        self.db.rename(table, name)

    def drop(self, table: str) -> None:
        if table in self.tables():  # MySQL wants the right to drop even what is not there
            self.db.drop(table)

    def close(self) -> None:
        with suppress(WindrowError):
            for _, merger in self._open.values():
                merger.close()
        self.db.close()

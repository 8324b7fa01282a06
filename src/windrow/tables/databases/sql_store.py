"""Writing rows to the tables of a SQL database, one transaction for each batch and its receipt."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import polars as pl

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.tables.databases.database import Database
from windrow.tables.databases.fitting import text_of
from windrow.tables.databases.marks import Marks, isolating
from windrow.tables.databases.merging import Merger
from windrow.tables.databases.names import index_name
from windrow.tables.databases.store import POSITION, Job, Parts, Receipt, Store, TableNotes, cell_fault
from windrow.tables.databases.table import Table


class SqlStore(Store):
    def __init__(self, db: Database, job: Job) -> None:
        super().__init__(db.address, job)
        self.db = db
        db.use_own_sql()
        self.longest_name = db.longest_name
        self.names_ignore_case = db.table_names_ignore_case
        self._marks = Marks(db, self.marks)
        self._open: dict[str, tuple[Table, Merger]] = {}

    def receipts(self) -> list[Receipt]:
        return self._marks.read()

    def write(self, parts: Parts, start: int, end: int, settled: int) -> list[Receipt]:
        receipt = Receipt(start, end)
        # Definitions change first, and apart: MySQL commits whenever one does.
        ready = [self._prepare(wanted, rows, receipt) for wanted, rows in parts.items()]
        dry = self.job.dry
        with self.db.transaction() if dry else self._marks.transaction(settled):
            for table, merger, rows in ready:
                if not rows.height:
                    continue
                if dry:
                    receipt.counts += merger.plan(rows) if table.key else Counter(new=rows.height)
                    continue
                write = merger.merge if table.key else table.insert
                for counts in isolating(self.db, rows, write, partial(self._reject, table, receipt)):
                    receipt.counts += counts
            if not dry:
                self._marks.add(receipt)
        return [receipt]

    def first_known(self, wanted: str, rows: pl.DataFrame) -> int | None:
        _, merger, rows = self._prepare(wanted, rows, Receipt(0, 0))
        with self.db.transaction():
            return merger.first_known(rows)

    def create_empty(self, wanted: str, columns: Sequence[str]) -> None:
        rows = pl.DataFrame(schema={POSITION: pl.Int64, **dict.fromkeys(columns, pl.String)})
        self._prepare(wanted, rows, Receipt(0, 0))

    def _prepare(
        self, wanted: str, rows: pl.DataFrame, receipt: Receipt
    ) -> tuple[Table, Merger, pl.DataFrame]:
        if wanted not in self._open:
            table = self._open_table(self.noted(wanted))
            self._open[wanted] = table, Merger(table)
        table, merger = self._open[wanted]
        rows, faults = table.prepare(rows)
        receipt.rejected |= faults
        if table.key:
            merger.get_ready()
        if not table.notes.written:
            table.notes.written = True
            self.save_notes()
        return table, merger, rows

    def _open_table(self, notes: TableNotes) -> Table:
        name, tables = self.destination(notes), self.tables()
        exists, unique = name in tables, tuple[str, ...]()
        if self.job.mode == "replace" and notes.target in tables:
            self._require_replaceable(notes.target)
            unique = next((index.columns for index in self.db.indexes(notes.target) if index.unique), ())
            if not exists and not (self.db.is_ours(notes.target) and self.job.alter):
                if self.job.dry:
                    name = notes.target
                else:
                    self.db.create_like(name, notes.target)
                exists = True
        return Table(self.db, self.job, name, notes, self.save_notes, exists, unique)

    def _require_replaceable(self, table: str) -> None:
        self.db.require_transactions(table)
        if referrers := ", ".join(self.db.referrers(table)):
            raise self.address.error(
                tr(
                    f'table "{table}" cannot be replaced: {referrers} refers to its rows. Use upsert.',
                    f"表“{table}”的行被 {referrers} 的外键引用，不能整表替换。请改用 upsert。",
                )
            )

    def _reject(self, table: Table, receipt: Receipt, row: pl.DataFrame, cause: str) -> None:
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

    def swap(self, notes: TableNotes, staged: str | None) -> None:
        db, target = self.db, notes.target
        self._require_replaceable(target)
        if staged is None:
            db.refill(target, "", [])
            return
        old, new = ({column.name: column for column in db.columns(name)} for name in (target, staged))
        same = [(name, each.type) for name, each in old.items()] == [
            (name, each.type) for name, each in new.items()
        ]
        # A table of our own follows the rows. Moving rows into it instead keeps all that hangs on it.
        if not same and db.is_ours(target) and db.is_ours(staged) and db.can_drop(target):
            have = {(index.columns, index.unique) for index in db.indexes(staged)}
            kept = [index for index in db.indexes(target) if set(index.columns) <= {*new, ""}]
            db.swap(target, staged, [index for index in kept if (index.columns, index.unique) not in have])
            return
        written = list(notes.columns.values())
        for name in written:
            if name not in old:
                db.add_column(target, name, new[name].type)
            elif old[name].type != new[name].type and db.can_retype:
                db.retype(target, old[name], new[name].type)
        have_columns = [index.columns for index in db.indexes(target)]
        for columns in (tuple(notes.columns[name] for name in names) for names in self.job.indexes):
            if columns not in [each[: len(columns)] for each in have_columns]:
                db.create_index(target, index_name(target), columns)
        if empty := ", ".join(
            name for name, each in old.items() if name not in written and not each.self_filling
        ):
            self.job.warn(
                tr(
                    f'Table "{target}" keeps columns that the new rows lack: {empty}. They are empty now.',
                    f"表“{target}”中有新数据没有的列：{empty}。这些列已保留，现为空。",
                )
            )
        db.refill(target, staged, written)

    def tables(self) -> list[str]:
        return self.db.tables()

    def height(self, table: str) -> int:
        return int(self.db.run(f"SELECT COUNT(*) FROM {self.db.quote(table)}")[0][0])

    def rename(self, table: str, name: str) -> None:
        self.db.rename(table, name)

    def drop(self, table: str) -> None:
        self.db.drop(table)

    def close(self) -> None:
        with suppress(WindrowError):
            for _, merger in self._open.values():
                merger.close()
        self.db.close()

"""`replace` in a SQL database: where the new rows wait, and how they take the old ones' place."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import polars as pl

from windrow.language import tr
from windrow.tables.databases.address import Address
from windrow.tables.databases.database import Database, Denied, Rejected
from windrow.tables.databases.names import index_name
from windrow.tables.databases.sql_store import SqlStore, Undo
from windrow.tables.databases.store import (
    POSITION,
    Job,
    Receipt,
    TableNotes,
)
from windrow.tables.databases.table import Table
from windrow.tables.databases.tracking import Tracker
from windrow.tables.operators.spool import Spool


@contextmanager
def _keeping(address: Address, table: str) -> Iterator[None]:
    try:
        yield
    except Rejected as rejected:
        raise address.error(
            tr(
                f'table "{table}" keeps its old rows, because it rejects a new one: {rejected}',
                f"表“{table}”拒绝了某一新行，因此保留原有的行：{rejected}",
            )
        ) from None


class ReplacingStore(SqlStore):
    """The rows wait in a staging table, or in a file where the account may create none."""

    def __init__(self, db: Database, job: Job, schema: str = "") -> None:
        super().__init__(db, job, schema)
        self._spools: dict[str, Spool] = {}

    def _store_in(self, table: Table, merger: Tracker, rows: pl.DataFrame, receipt: Receipt) -> None:
        if table.notes.spooled is None:
            super()._store_in(table, merger, rows, receipt)
            return
        spool = self._spool(table.notes)
        spool.append(rows)
        table.notes.spooled = spool.save()
        self.save_notes()
        receipt.counts["new"] += rows.height

    def _open_table(self, notes: TableNotes) -> Table:
        name, tables = self.destination(notes), self.tables()
        db, target = self.db, notes.target
        exists, unique = name in tables, tuple[str, ...]()
        frozen = target in tables and not db.may_alter(target)
        if target in tables:
            self._require_replaceable(target)
            unique = next((index.columns for index in db.indexes(target) if index.unique), ())
            if not exists and notes.spooled is None and self._marks.file.in_use:
                notes.spooled = 0
            if (
                not exists
                and notes.spooled is None
                and (frozen or not (db.is_ours(target) and self.job.alter))
            ):
                try:
                    if self.job.dry:
                        name = target
                    else:
                        db.create_like(name, target)
                except Denied:
                    notes.spooled = 0
                exists = True
            if notes.spooled is not None:
                name, exists, frozen = target, True, True
        return Table(db, self.job, name, notes, self.save_notes, exists, unique, frozen=frozen)

    def _require_replaceable(self, table: str) -> None:
        self.db.require_transactions(table)
        if referrers := ", ".join(self.db.referrers(table)):
            raise self.address.error(
                tr(
                    f'table "{table}" cannot be replaced: {referrers} refers to its rows. Use upsert.',
                    f"表“{table}”的行被 {referrers} 的外键引用，不能整表替换。请改用 upsert。",
                )
            )

    def _spool(self, notes: TableNotes) -> Spool:
        name = self.destination(notes)
        if name not in self._spools:
            self._spools[name] = Spool(self.job.scratch / f"{name}.spool", notes.spooled or 0)
        return self._spools[name]

    def hold(self, notes: TableNotes) -> str | None:
        return super().hold(notes) if notes.spooled is None else None

    def try_replacing(self, notes: TableNotes) -> None:
        db, target, staged = self.db, notes.target, self.staged(notes)
        if target not in self.tables() or not notes.written:
            return
        self._require_replaceable(target)
        if notes.spooled is not None:
            with suppress(Undo):
                self._refill_from_spool(notes, undo=True)
        # The staging table has had the rows, but it has none of the triggers and foreign keys.
        elif staged and not (db.is_ours(target) and db.can_drop(target)):
            old, new = ({each.name: each.type for each in db.columns(name)} for name in (target, staged))
            written = list(notes.columns.values())
            if all(old.get(name) == new[name] for name in written):  # else it must be altered first
                with suppress(Undo), _keeping(self.address, target), db.transaction():
                    db.refill_within(target, staged, written)
                    raise Undo

    def put_in_place(self, notes: TableNotes) -> None:
        if notes.spooled is None:
            super().put_in_place(notes)
        elif not notes.replaced:
            self._refill_from_spool(notes)
            notes.swapping = notes.replaced = True
            self.save_notes()

    def _refill_from_spool(self, notes: TableNotes, *, undo: bool = False) -> None:
        db, target = self.db, notes.target
        self._require_replaceable(target)
        types = {column.name: column.type for column in db.columns(target)}
        passed = -1
        with _keeping(self.address, target), db.transaction():
            db.empty(target)
            for rows in self._spool(notes):
                # A batch that was killed before its receipt is there twice.
                rows = rows.filter(pl.col(POSITION) > passed, pl.col(POSITION).is_first_distinct())
                if rows.height:
                    passed = rows[POSITION][-1]
                    db.insert(target, rows.drop(POSITION), types)
            if undo:
                raise Undo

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
                with suppress(Denied):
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

"""Writing by key while noting what changes: rows that are added, overwritten or removed, and versions."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

import polars as pl

from windrow.language import tr
from windrow.tables.databases.database import SLOT, Incoming, Rejected, Row
from windrow.tables.databases.fitting import fit
from windrow.tables.databases.journal import Fate, Journal
from windrow.tables.databases.merging import AT, Merger
from windrow.tables.databases.names import index_name
from windrow.tables.databases.reading import typed
from windrow.tables.databases.store import GONE, POSITION
from windrow.tables.databases.table import Table
from windrow.tables.databases.types import Column, dtype_for
from windrow.tables.databases.versions import (
    EARLIER,
    VALID_FROM,
    VALID_TO,
    VALIDITY,
    keeps_versions,
    moment_after,
    one_row_per_key,
)
from windrow.tables.frames import col


class Tracker(Merger):
    def __init__(self, table: Table, journal: Journal) -> None:
        super().__init__(table)
        self.journal = journal
        self._checked = False

    def with_own_columns(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows with what the mode itself stores in them."""
        return rows

    def get_ready(self) -> None:
        if not self._checked and self.table.exists:
            self._check_indexes()
        self._checked = True
        super().get_ready()

    def merge(self, rows: pl.DataFrame) -> Counter[str]:
        """Rows that have the column `GONE` stand for keys to remove."""
        noted = len(self.journal.pending)
        try:
            return self._remove(rows.drop(GONE)) if GONE in rows.columns else super().merge(rows)
        except Rejected:
            del self.journal.pending[noted:]
            raise

    def stored_keys(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The keys of these rows as reading the table would give them. New ones may be left out."""
        keys = self._keys()
        if not self._can_compare():
            return pl.DataFrame()
        rows = self._as_table_stands(rows)[0]
        if all(map(is_read_as_written, keys)):
            return rows.select(map(col, self.table.key))
        with self.db.transaction():
            return self._stored(self._send(rows, keys), keys).drop(POSITION)

    def _check_indexes(self) -> None:
        table = self.table
        if table.job.mode == "insert_new" or VALID_TO not in table.columns or VALID_TO in table.notes.columns:
            return
        if (*table.key, VALID_FROM) in [each.columns for each in self.db.indexes(table.name)]:
            raise keeps_versions(self.db.address, table.name, table.job.mode)

    def _keys(self) -> list[Column]:
        return [each for each in self.columns if each.name in self.table.key]

    def _apply(self, rows: pl.DataFrame, new: pl.DataFrame, changed: list[int]) -> None:
        self.journal.note("new", new.select(POSITION).head(self.journal.wanted("new", new.height)))
        if noted := sorted(changed)[: self.journal.wanted("changed", len(changed))]:
            if self.has_scratch:  # it still has the rows that were compared
                sent = iter([Incoming(self.db.quote(self.scratch))])
            else:
                sent = self._send(rows.filter(pl.col(POSITION).is_in(noted)), self._keys())
            among = f"WHERE s.{AT} IN ({', '.join(map(str, noted))})" if self.has_scratch else ""
            self._note("changed", self._stored(sent, self._values(), among))
        self._write(rows, new, changed)

    def _write(self, rows: pl.DataFrame, new: pl.DataFrame, changed: list[int]) -> None:
        super()._apply(rows, new, changed)

    def _remove(self, rows: pl.DataFrame) -> Counter[str]:
        if noted := self.journal.wanted("gone", rows.height):
            sent = self._send(rows.head(noted), self._keys())
            self._note("gone", self._stored(sent, self._values() or self._kept()))
        self._end(rows)
        return Counter(gone=rows.height)

    def _end(self, rows: pl.DataFrame) -> None:
        for incoming in self._send(rows, self._keys()):
            self.db.delete_from(self.table.name, incoming, self._keys(), self._same_key())

    def _kept(self) -> list[Column]:
        """The table's columns that hold a row's values, whether or not this run writes them."""
        return [
            each
            for each in self.table.columns.values()
            if each.name not in self.table.key and (each.constant_default or not each.self_filling)
        ]

    def _note(self, fate: Fate, old: pl.DataFrame) -> None:
        sources = {name: source for source, name in self.table.notes.columns.items()}
        self.journal.note(fate, old.unique(POSITION).rename(sources, strict=False))

    def _stored(self, sent: Iterable[Incoming], columns: Sequence[Column], where: str = "") -> pl.DataFrame:
        """These columns of the table's rows that have the keys which were sent, with their positions."""
        db, found = self.db, list[Row]()
        chosen = ", ".join([f"s.{AT}", *(f"t.{db.quote(each.name)}" for each in columns)])
        for incoming in sent:
            joined = f"{incoming.sql} s JOIN {db.quote(self.table.name)} t ON {self._same_key()}"
            found += db.run(f"SELECT {chosen} FROM {joined} {where}", *incoming.values)
        positions, *cells = zip(*found, strict=True) if found else [()] * (len(columns) + 1)
        values = (
            typed(column.name, each, dtype_for(column.type))
            for column, each in zip(columns, cells, strict=True)
        )
        return pl.DataFrame([pl.Series(POSITION, list(map(int, positions)), pl.Int64), *values])


class VersionKeeper(Tracker):
    """For `history`: only current rows are compared, and they are closed instead of overwritten."""

    def with_own_columns(self, rows: pl.DataFrame) -> pl.DataFrame:
        notes = self.table.notes
        if notes.moment is None:
            notes.moment = self._next_moment().isoformat()
            self.table.save_notes()
        moment = pl.lit(datetime.fromisoformat(notes.moment))
        return rows.with_columns(moment.alias(VALID_FROM), pl.when(False).then(moment).alias(VALID_TO))

    def plan(self, rows: pl.DataFrame) -> Counter[str]:
        return super().plan(rows.with_columns(rows[self._to].alias(self._from)))

    @property
    def _from(self) -> str:
        return self.table.notes.columns[VALID_FROM]

    @property
    def _to(self) -> str:
        return self.table.notes.columns[VALID_TO]

    def _next_moment(self) -> datetime:
        db, table = self.db, self.table
        columns = [each for each in table.columns.values() if each.name.lower() in VALIDITY]
        for column in (each for each in columns if each.type.kind not in ("datetime", "instant", "text")):
            raise db.address.error(
                tr(
                    f'column "{column.name}" is {column.declared}, but must hold a date and a time.',
                    f"列“{column.name}”的类型是 {column.declared}，而 mode: history 要在其中保存日期和时间。",
                )
            )
        latest: Row = ()
        if columns and not table.job.dry:
            chosen = ", ".join(f"MAX({db.quote(each.name)})" for each in columns)
            (latest,) = db.run(f"SELECT {chosen} FROM {db.quote(table.name)}")
        digits = min([6, *(each.type.scale for each in columns if each.type.scale is not None)])
        moment = moment_after(table.job.started, latest, digits, db.address)
        zoned = any(each.type.kind == "instant" for each in columns)
        return moment.replace(tzinfo=table.job.started.tzinfo) if zoned else moment

    def _check_indexes(self) -> None:
        """Make a table that had one row for each key fit for more. Safe to repeat after a kill."""
        db, table = self.db, self.table
        indexes = db.indexes(table.name)
        blocking = [
            each
            for each in indexes
            if each.unique and set(each.columns) <= set(table.key) and self._to not in each.definition
        ]
        if blocking and not (table.ours and table.job.alter):
            raise one_row_per_key(db.address, table.name, f"({', '.join(blocking[0].columns)})")
        if table.job.dry:
            return
        if self._from in table.notes.made and table.notes.moment:
            before = pl.Series([datetime.fromisoformat(table.notes.moment) - EARLIER])
            name, value = db.quote(self._from), fit(before, table.columns[self._from], db, True).values[0]
            db.run(f"UPDATE {db.quote(table.name)} SET {name} = {SLOT} WHERE {name} IS NULL", value)
        if blocking and (*table.key, self._from) not in [each.columns for each in indexes]:
            db.create_index(table.name, index_name(table.name), [*table.key, self._from])
        for index in blocking:
            db.drop_index(table.name, index.name)

    def _values(self) -> list[Column]:
        return [each for each in super()._values() if each.name not in (self._from, self._to)]

    def _kept(self) -> list[Column]:
        return [each for each in super()._kept() if each.name not in (self._from, self._to)]

    def _same_key(self) -> str:
        if self.table.imagined.get(self._to, True) is None:  # in a plan, of a table with no history yet
            return super()._same_key()
        return f"{super()._same_key()} AND t.{self.db.quote(self._to)} IS NULL"

    def _write(self, rows: pl.DataFrame, new: pl.DataFrame, changed: list[int]) -> None:
        later = rows.filter(pl.col(POSITION).is_in(changed))
        if changed:
            self._end(later)
        written = {each.name for each in self.columns}
        if changed and (others := [each.name for each in self._kept() if each.name not in written]):
            self._insert_with(later, others)
        elif changed:
            new = pl.concat([new, later]).sort(POSITION)
        if new.height:
            self.table.insert(new)

    def _end(self, rows: pl.DataFrame) -> None:
        end = self.table.columns[self._to]
        for incoming in self._send_closing(rows, [*self._keys(), end]):
            self.db.update_from(self.table.name, incoming, [end], self.table.key, self._same_key())

    def _insert_with(self, rows: pl.DataFrame, others: list[str]) -> None:
        """Add versions that take the columns which the run lacks from those that were just closed."""
        db, table, end = self.db, self.db.quote(self.table.name), self.db.quote(self._to)
        names = [each.name for each in self.columns if each.name != self._to]
        for incoming in self._send_closing(rows, self.columns):
            db.run(
                f"INSERT INTO {table} ({db.listed([*names, *others])}, {end}) "
                f"SELECT {db.listed(names, 's.')}, {db.listed(others, 't.')}, NULL "
                f"FROM {incoming.sql} s JOIN {table} t ON {super()._same_key()} AND t.{end} = s.{end}",
                *incoming.values,
            )

    def _send_closing(self, rows: pl.DataFrame, columns: Sequence[Column]) -> Iterator[Incoming]:
        return self._send(rows.with_columns(rows[self._from].alias(self._to)), columns)


def is_read_as_written(column: Column) -> bool:
    """False where the server may spell a value its own way, as it pads CHAR(n) and lowers a UUID."""
    padded = column.declared.lower().partition("(")[0] in ("char", "character", "bpchar")
    return column.type.kind in ("text", "integer") and not padded

"""The running form of `write_table`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import polars as pl

from windrow.errors import Refusal, WindrowError
from windrow.flow.escaping import double_braces
from windrow.flow.template import Cell, Template
from windrow.language import tr
from windrow.steps._stopping import KnownGround
from windrow.steps.delivery import REPLACED, Change
from windrow.steps.options import Column
from windrow.steps.runtime import Context, Delivery, Outcome
from windrow.steps.sinks._database import ReceiptWriter, token
from windrow.steps.sinks._repeated_keys import RepeatedKeys
from windrow.steps.sinks._table_options import TableOptions
from windrow.tables.databases.address import locate
from windrow.tables.databases.connecting import connect
from windrow.tables.databases.fitting import text_of
from windrow.tables.databases.reading import read_table
from windrow.tables.databases.schemas import enter_schema_of
from windrow.tables.databases.store import POSITION, Job, Store, is_working_table
from windrow.tables.databases.types import DOCUMENTS_MARK
from windrow.tables.files.paths import spelled_like
from windrow.tables.frames import ROW, col, visible
from windrow.tables.keys import joint_key
from windrow.tables.operators.differences import count_missing


class TableWriter(ReceiptWriter):
    def __init__(self, step: TableOptions, context: Context) -> None:
        super().__init__(context)
        self.step = step
        self.address = locate(step.db, context.folder, context.workspace)
        self.schema = ""  # the "schema." that the table's name starts with, if it does
        self.checked = False
        counts_keys = step.key and step.by_key() and not context.endless
        self.repeats = (
            RepeatedKeys(context, step.key or [], self.state.get("keys", 0)) if counts_keys else None
        )
        if step.key and not step.by_key():
            context.warn(
                tr(
                    f'"key" has no effect with mode: {step.mode}. To avoid duplicates, use mode: upsert.',
                    f"mode: {step.mode} 时“key”不起作用。要避免重复，请用 mode: upsert。",
                )
            )
        # A server that is down or a wrong password shows now, not after the crawl. A file waits for rows.
        if context.saved is None and self.address.kind != "sqlite":
            self._check()

    @cached_property
    def store(self) -> Store:
        step, context = self.step, self.context
        key = step.stored_names(step.key or []) if step.by_key() else []
        indexes = [step.stored_names(names) for names in step.index or []]
        job = Job(
            token(context),
            step.mode,
            key,
            indexes,
            step.alter,
            context.dry,
            context.started,
            context.scratch,
            context.warn,
        )
        if self.address.kind == "mongodb":
            from windrow.tables.databases.mongo_store import MongoStore

            return MongoStore(self.address, job)
        from windrow.tables.databases.sql_replacing import ReplacingStore
        from windrow.tables.databases.sql_store import SqlStore

        db = connect(self.address, "plan" if context.dry else "write")
        try:
            self.schema = enter_schema_of(step.table, db)
        except WindrowError:
            db.close()
            raise
        kind = ReplacingStore if step.mode == "replace" else SqlStore
        return kind(db, job, self.schema)

    def _check(self) -> None:
        if not self.checked:
            receipts = self.store.receipts()
            self.store.require_intact(self.consumed, receipts[-1].end if receipts else 0)
            self.recover(receipts)
            self.checked = True

    def wants(self, ended: list[bool]) -> int | None:
        return None if self.state.get("stopped") else super().wants(ended)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        self._check()
        rows, offered = self.numbered(rows), rows.height
        tables, faults = self._route(rows)
        fresh = rows[POSITION] >= self.written
        if faults:
            fresh &= ~rows[POSITION].is_in(list(faults))
        fresh = self._to_write(rows, fresh)
        parts, stopped_at = self._parts(rows, tables, fresh), None
        if self.step.stop_at_known and (kept := self._rows_before_known(rows, parts)) is not None:
            self.state["stopped"], stopped_at = True, rows[ROW][kept] if ROW in rows.columns else None
            rows, tables = rows[:kept], tables[:kept]
            parts = self._parts(rows, tables, fresh[:kept])
        end = self.consumed + rows.height
        if end > self.written:
            self.ahead += self.store.write(parts, self.written, end, self.settled)
        outputs = self._outputs(rows)
        outcome = self.settle(rows, faults)
        outcome.outputs = outputs
        if outcome.failed is not None:
            tables = tables.filter(rows[ROW].is_in(outcome.failed[ROW].implode()).not_())
        if self.repeats and outcome.rows is not None:
            self.repeats.note(outcome.rows, tables if self.step.table.columns else None)
        stored = Counter(self.state.get("stored")) + Counter(dict(tables.value_counts().iter_rows()))
        self.state["stored"] = dict(stored)
        outcome.filtered, outcome.stopped_at = offered - rows.height, stopped_at
        return outcome

    def _to_write(self, rows: pl.DataFrame, fresh: pl.Series) -> pl.Series:
        """Which of the rows that the database has not seen it is to get."""
        return fresh

    def _outputs(self, rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
        """The named outputs for numbered rows that the database has seen."""
        return {}

    def end(self, input: int) -> None:
        if self.repeats:
            self.repeats.report(overwriting=self.step.mode != "insert_new")

    def save(self) -> Any:
        if self.repeats:
            self.state["keys"] = self.repeats.save()
        return super().save()

    def needs_all_columns(self, input: int) -> bool:
        # The rows before a late column would get its default, and those after it null.
        if self.step.mode != "replace" or not self.address.may_exist():
            return False
        return any(map(self.store.has_defaults, self._tables_alike()))

    def left_over(self) -> list[str]:
        if self.step.mode != "replace" or not self.step.table.columns:
            return []
        written = {notes.target for notes in self.store.notes.values()}
        left = (name for name in self._tables_alike() if name not in written and self.store.is_ours(name))
        return [f"{self.address.shown}: {self.schema}{name}" for name in left]

    def _tables_alike(self) -> list[str]:
        """The tables that are there of those that the step may write."""
        tables, table = self.store.tables(), self.step.table
        pattern = spelled_like(
            table.render(dict.fromkeys(table.columns, "{}")).removeprefix(self.schema).lower()
        )
        return sorted(
            name for name in tables if pattern.fullmatch(name.lower()) and not is_working_table(name)
        )

    def _rows_before_known(self, rows: pl.DataFrame, parts: Mapping[str, pl.DataFrame]) -> int | None:
        """A key from a run that was not complete is no reason to stop: there may be a gap after it."""
        known = {at for name, part in parts.items() for at in self.store.known(name, part)}
        keys = rows.select(joint_key(self.step.key or (), rows.schema)).to_series().to_list()
        met = zip(rows[POSITION], self.context.met(keys), strict=True)
        ground = KnownGround(self.state.get("ground"))
        reached = ground.reached_at(rows, [at in known and sure is not False for at, sure in met])
        self.state["ground"] = ground.save()
        return reached

    def _route(self, rows: pl.DataFrame) -> tuple[pl.Series, dict[int, str]]:
        """Each row's table, and the rows that lack what their table's name or their key needs."""
        step, faults = self.step, dict[int, str]()
        for name in (*step.table.columns, *((step.key or []) if step.by_key() else [])):
            values = rows.get_column(name, default=pl.repeat(None, rows.height, eager=True))
            if name in step.table.columns:
                empty = text_of(values).fill_null("").str.strip_chars() == ""
                why = tr(f'column "{name}" is empty, but names the table', f"列“{name}”为空，无法确定表名")
            else:
                empty = values.is_null()
                why = tr(f'column "{name}" is empty, but is the key', f"列“{name}”是键，不能为空")
            faults = dict.fromkeys(rows[POSITION].filter(empty), why) | faults
        cells = {name: text_of(rows[name]) for name in step.table.columns if name in rows.columns}
        pieces = [
            pl.lit(cells.get(part.column, ""))
            if isinstance(part, Cell)
            else pl.lit(getattr(part, "text", part))
            for part in step.table.parts
        ]
        names = rows.with_columns(pl.concat_str(pieces).str.strip_prefix(self.schema).alias(POSITION))
        return names[POSITION], faults

    def _parts(self, rows: pl.DataFrame, tables: pl.Series, chosen: pl.Series) -> dict[str, pl.DataFrame]:
        step = self.step
        names = step.columns or {Column(name): name for name in visible(rows.columns)}
        indexed = {name: name for names in step.index or [] for name in names}
        if not names:
            raise Refusal(tr("The rows have no columns to store.", "这些行没有可写入的列。"))
        step.require_free_names(names.values())
        self.store.job.documents.update(
            name for source, name in names.items() if DOCUMENTS_MARK + source in rows
        )
        cells = [
            (col(source) if source in rows.columns else pl.lit(None)).alias(name)
            for source, name in {**names, **indexed, **names}.items()
        ]
        stored = rows.select(POSITION, *cells, tables.alias(ROW))
        stored = stored if chosen.all() else stored.filter(chosen)
        if not step.table.columns:
            return {tables[0]: stored.drop(ROW)} if stored.height else {}
        found = stored.partition_by(ROW, include_key=False, as_dict=True)
        return {name: part for (name,), part in found.items()}

    def ready(self, *, alone: bool) -> None:
        if self.step.mode == "replace" and not (alone or self.context.dry):
            self._check()
            for notes in (notes for notes in self.store.notes.values() if not notes.swapping):
                self.store.try_replacing(notes)

    def try_out(self, rows: pl.DataFrame) -> Outcome:
        self.store.trying = True
        return self.push(rows, 0)

    def changes(self) -> list[Change] | None:
        if self.step.mode != "replace":
            return None
        store, found = self.store, []
        if not self.step.table.columns:
            store.noted(self.step.table.render().removeprefix(self.schema))
        for wanted, notes in store.notes.items():
            change = Change(self._shown(notes.target), self.state.get("stored", {}).get(wanted, 0))
            if notes.target in store.tables() and not notes.swapping:
                staged = store.staged(notes)
                had, lost = count_missing(
                    self._rows_of(notes.target), self._rows_of(staged) if staged else ()
                )
                change = Change(change.target, change.rows, lost, had)
            found.append(change)
        return found

    def is_as_left(self, rows: Iterable[pl.DataFrame]) -> bool:
        if len(self.store.notes) != 1:
            return False
        (notes,) = self.store.notes.values()

        def as_stored(batch: pl.DataFrame) -> pl.DataFrame:
            # A database may spell dates, truth and nested values its own way.
            plain = {name for name, type in batch.schema.items() if type == pl.String or type.is_numeric()}
            stored = {
                notes.columns[name]: source
                for source, name in (self.step.columns or {Column(each): each for each in plain}).items()
                if source in plain and name in notes.columns
            }
            return batch.select(col(source).alias(name) for name, source in stored.items())

        had, gone = count_missing(map(as_stored, rows), self._rows_of(notes.target))
        return not gone and had == self.store.height(notes.target)

    def _rows_of(self, table: str) -> Iterator[pl.DataFrame]:
        if self.address.kind == "mongodb":
            from windrow.tables.databases.mongo import read_collection

            return (rows.drop("_id", strict=False) for rows in read_collection(self.address, table, {}))
        return read_table(self.address, Template(double_braces(self.schema + table)))

    def _shown(self, table: str) -> str:
        return f"{self.address.shown}: {self.schema}{table}"

    def hold(self) -> list[Delivery]:
        return self._deliver(replace=False, create=False)

    def publish(self, complete: bool) -> list[Delivery]:
        return self._deliver(replace=complete, create=True)

    def _deliver(self, *, replace: bool, create: bool) -> list[Delivery]:
        self._check()
        store, step, stored = self.store, self.step, self.state.get("stored", {})
        if not step.table.columns:
            wanted = step.table.render().removeprefix(self.schema)
            known = step.stored_names([Column(name) for name in step.columns or self.context.inputs[0].names])
            # Later steps and queries can rely on the table, even after a run without rows.
            notes = store.noted(wanted)
            if not notes.written and notes.target not in store.tables() and known:
                store.create_empty(
                    wanted, [*known, *store.job.key, *(name for each in store.job.indexes for name in each)]
                )
        if not self.context.dry:
            store.finish()
        deliveries = []
        for wanted, notes in store.notes.items():
            rows, waiting = stored.get(wanted, 0), None
            if step.mode == "replace":
                replaces = notes.target in store.tables() and not notes.swapping
                if self.context.dry:
                    if replaces:
                        self._plan_replacing(notes.target)
                elif not (notes.swapping or (replace and rows) or (create and not replaces)):
                    waiting = store.hold(notes) or Delivery.IN_RUN
                else:
                    store.put_in_place(notes)
            deliveries.append(Delivery(self._shown(notes.target), rows, waiting))
        return deliveries

    def _plan_replacing(self, table: str) -> None:
        height = self.store.height(table)
        self.context.count(REPLACED, height)
        self.context.warn(
            tr(
                f'Would replace the {height} rows of table "{table}".',
                f"将会替换表“{table}”现有的 {height} 行。",
            )
        )

    def accept(self) -> list[Delivery]:
        if self.step.mode != "replace":
            return []
        for notes in self.store.notes.values():
            self.store.put_in_place(notes)
        return self.publish(complete=True)

    def rows_ahead(self) -> int:
        if self.address.may_exist():
            self._check()
        return sum(receipt.counts["new"] for receipt in self.ahead)

    def discard(self) -> None:
        if self.address.may_exist():
            self.store.discard()

    def close(self) -> None:
        if "store" in vars(self):
            self.store.close()

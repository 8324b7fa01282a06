"""Writing rows to MongoDB: the collections, and the rows as documents in batches."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Any

import bson
import polars as pl
from bson.errors import BSONError
from pymongo import IndexModel

from windrow.language import tr
from windrow.tables import frames
from windrow.tables.databases import mongo
from windrow.tables.databases.address import Address
from windrow.tables.databases.database import Denied
from windrow.tables.databases.mongo_batches import Batches
from windrow.tables.databases.mongo_merging import MongoMerger, Row, without_repeats
from windrow.tables.databases.mongo_versions import begin_versions, require_no_versions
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
)
from windrow.tables.databases.versions import VALID_FROM, VALID_TO

_BATCH_ROWS = 5000
_LARGEST_DOCUMENT = 16 * 2**20 - 100


class MongoStore(Store):
    longest_name = 120

    def __init__(self, address: Address, job: Job) -> None:
        super().__init__(address, job)
        for name in (name for names in (job.key, *job.indexes) for name in names):
            if "." in name or name.startswith("$"):  # the server would look for a field within a field
                raise address.error(
                    tr(
                        f'MongoDB cannot look up "{name}". Give it another name under "columns".',
                        f"MongoDB 无法按“{name}”查找。请在“columns”中为它另取一个名称。",
                    )
                )
        self.db = mongo.connect(address)
        self._batches = Batches(self.db, address, job, self.marks)
        self._prepared: set[str] = set()
        self._merger = MongoMerger(self.db, job, self.journal)

    def receipts(self) -> list[Receipt]:
        return self._batches.receipts()

    def drop_receipts(self) -> None:
        self._batches.file.remove()
        self.drop(self.marks)

    def write(self, parts: Parts, start: int, end: int, settled: int) -> list[Receipt]:
        receipts = []
        with mongo.translating(self.address):
            for first in range(start, end, _BATCH_ROWS):
                last, rejected = min(end, first + _BATCH_ROWS), dict[int, str]()
                within = pl.col(POSITION).is_between(first, last, closed="left")
                rows = [
                    row
                    for name, part in parts.items()
                    for row in self._rows(name, part.filter(within), rejected)
                ]
                stretches = list(without_repeats(sorted(rows, key=lambda row: row.at)))
                edges = [first, *(stretch[0].at for stretch in stretches[1:]), last]
                for stretch, low, high in zip(stretches, edges, edges[1:], strict=False):
                    receipt = Receipt(
                        low, high, rejected={at: why for at, why in rejected.items() if low <= at < high}
                    )
                    changes = self._merger.decide(stretch, receipt)
                    if not self.job.dry:
                        self._batches.commit(receipt, changes)
                    receipts.append(receipt)
            self._batches.forget(settled)
        return receipts

    def known(self, wanted: str, rows: pl.DataFrame) -> list[int]:
        with mongo.translating(self.address):
            given = self._rows(wanted, rows, {})
            known = set(self._merger.stored(given))
        found = []
        for row in given:
            if (row.collection, row.key) in known:
                found.append(row.at)
            known.add((row.collection, row.key))
        return found

    def _rows(self, wanted: str, part: pl.DataFrame, rejected: dict[int, str]) -> list[Row]:
        collection, rows = self._prepare(wanted), []
        for values in part.select(pl.selectors.datetime()):
            if (values.dt.nanosecond() % 10**6 != 0).any():
                self.job.warn(
                    tr(
                        f'Column "{values.name}" is stored to the millisecond, the finest that MongoDB has.',
                        f"列“{values.name}”只保存到毫秒，这是 MongoDB 的最高精度。",
                    )
                )
        for at, cells in zip(part[POSITION], frames.to_dicts(part), strict=True):
            document = mongo.to_bson(cells)
            if document.get("_id", "") is None:
                del document["_id"]
            try:
                if len(bson.encode(document)) > _LARGEST_DOCUMENT:
                    raise BSONError(tr("it is larger than 16 MB", "超过 16 MB"))
            except BSONError as error:
                rejected[at] = tr(
                    f"The row cannot be a MongoDB document: {error}", f"该行无法存为 MongoDB 文档：{error}"
                )
                continue
            rows.append(Row(at, collection, document, self._merger.key(document), GONE in part.columns))
        return rows

    def look_up(self, wanted: str, rows: pl.DataFrame) -> Lookup:
        faults: dict[int, str] = {}
        with mongo.translating(self.address):
            given = self._rows(wanted, rows, faults)
            found = (
                self._merger.stored(given[at : at + _BATCH_ROWS]) for at in range(0, len(given), _BATCH_ROWS)
            )
            keys = {row.key for row in given}
            stored = [olds[0] for each in found for (_, key), olds in each.items() if key in keys]
        schema = {POSITION: pl.Int64, IDENTITY: pl.Binary}
        identities = pl.DataFrame([(row.at, row.key) for row in given], schema, orient="row")
        return Lookup(identities, mongo.frame_of(stored, self.job.key), faults)

    def current(
        self, wanted: str, columns: Sequence[str], among: Mapping[str, Sequence[Any]]
    ) -> Iterator[pl.DataFrame]:
        name = self.noted(wanted).target
        if name in self.tables():
            match = {VALID_TO: None} if self.job.mode == "history" else {}
            yield from mongo.read_collection(self.address, name, match, columns)

    def _prepare(self, wanted: str) -> str:
        """The collection that the rows go to, with its indexes."""
        notes = self.noted(wanted)
        name = self.destination(notes)
        if name in self._prepared:
            return name
        self._prepared.add(name)
        tables, job = self.tables(), self.job
        if job.mode == "history":
            self._merger.moments[name] = begin_versions(
                self.db[name], self.address, job, notes, self.save_notes
            )
        elif job.mode in ("upsert", "sync") and name in tables:
            require_no_versions(self.db[name], self.address, job)
        if job.dry:
            if notes.target not in tables:
                job.warn(tr(f'Would create table "{notes.target}".', f"将会创建表“{notes.target}”。"))
            return name
        model = self.db[notes.target]
        if job.mode == "replace" and self._batches.file.in_use:
            raise self.address.error(
                tr(
                    "mode: replace needs the rights to create, rename and drop collections, "
                    "as in the role readWrite. Use upsert, or ask for that role.",
                    "mode: replace 需要建立、重命名和删除集合的权限（如 readWrite 角色）。"
                    "请改用 upsert，或申请该角色。",
                )
            )
        if name not in tables:
            self.db.create_collection(name, **(model.options() if notes.target in tables else {}))
        # Rows need no index to be right, so an account with only data rights goes without.
        with (
            suppress(Denied) if self._batches.file.in_use else nullcontext(),
            mongo.translating(self.address),
        ):
            self._index(name, notes)
        notes.written = True
        self.save_notes()
        return name

    def _index(self, name: str, notes: TableNotes) -> None:
        job, model = self.job, self.db[notes.target]
        indexes = [
            IndexModel(list(index.pop("key").items()), **index)
            for index in map(dict, model.list_indexes())
            if index["name"] != "_id_"
        ]
        present = [["_id"], *(list(index.document["key"]) for index in indexes)]
        fresh = not notes.written and self.height(name) == 0
        key = [*job.key, VALID_FROM] if job.mode == "history" else list(job.key)
        for names in filter(None, map(list, (key if fresh or job.alter else [], *job.indexes))):
            if names not in [each[: len(names)] for each in present]:
                indexes.append(IndexModel([(each, 1) for each in names], unique=fresh and names == key))
                present.append(names)
        if indexes:
            self.db[name].create_indexes(indexes)

    def create_empty(self, wanted: str, columns: Sequence[str]) -> None:
        with mongo.translating(self.address):
            self._prepare(wanted)

    def swap(self, notes: TableNotes, staged: str | None) -> None:
        with mongo.translating(self.address):
            if staged:
                self.db[staged].rename(notes.target, dropTarget=True)
            else:
                self.db[notes.target].delete_many({})

    def tables(self) -> list[str]:
        with mongo.translating(self.address):
            return mongo.collections(self.db)

    def height(self, table: str) -> int:
        with mongo.translating(self.address):
            return self.db[table].estimated_document_count()

    def rename(self, table: str, name: str) -> None:
        with mongo.translating(self.address):
            self.db[table].rename(name)

    def drop(self, table: str) -> None:
        if table in self.tables():  # the server wants the right to drop even what is not there
            with mongo.translating(self.address):
                self.db.drop_collection(table)

    def close(self) -> None:
        self.db.client.close()

"""Writing rows to MongoDB: which documents each batch adds or changes, and in which collection."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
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
from windrow.tables.databases.journal import FATES
from windrow.tables.databases.mongo import Document, exact
from windrow.tables.databases.mongo_batches import Batches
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
from windrow.tables.databases.versions import VALID_FROM, VALID_TO, VALIDITY

_BATCH_ROWS = 5000
_LARGEST_DOCUMENT = 16 * 2**20 - 100


@dataclass
class _Row:
    at: int
    collection: str
    document: Document
    key: bytes
    gone: bool = False  # it stands for a key to remove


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
        self._moments: dict[str, datetime] = {}  # for `history`: when this run's versions begin
        self._planned: dict[tuple[str, bytes], bytes] = {}  # for a plan: a digest of each key's last row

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
                stretches = list(self._without_repeats(sorted(rows, key=lambda row: row.at)))
                edges = [first, *(stretch[0].at for stretch in stretches[1:]), last]
                for stretch, low, high in zip(stretches, edges, edges[1:], strict=False):
                    receipt = Receipt(
                        low, high, rejected={at: why for at, why in rejected.items() if low <= at < high}
                    )
                    self._write_stretch(stretch, receipt)
                    receipts.append(receipt)
            self._batches.forget(settled)
        return receipts

    def known(self, wanted: str, rows: pl.DataFrame) -> list[int]:
        with mongo.translating(self.address):
            given = self._rows(wanted, rows, {})
            known = set(self._stored(given))
        found = []
        for row in given:
            if (row.collection, row.key) in known:
                found.append(row.at)
            known.add((row.collection, row.key))
        return found

    def _rows(self, wanted: str, part: pl.DataFrame, rejected: dict[int, str]) -> list[_Row]:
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
            rows.append(_Row(at, collection, document, self._key(document), GONE in part.columns))
        return rows

    def _key(self, document: Document) -> bytes:
        return exact([document.get(name) for name in self.job.key]) if self.job.key else b""

    def _without_repeats(self, rows: list[_Row]) -> Iterator[list[_Row]]:
        """Stretches in which no key repeats: what a repeat does depends on how the earlier row fared."""
        stretch: dict[tuple[str, object], _Row] = {}
        for row in rows:
            key = row.collection, row.key or row.at
            if key in stretch:
                yield list(stretch.values())
                stretch = {}
            stretch[key] = row
        yield list(stretch.values())

    def _stored(self, rows: list[_Row]) -> dict[tuple[str, bytes], list[Document]]:
        found: dict[tuple[str, bytes], list[Document]] = {}
        for collection in {row.collection for row in rows if row.key}:
            documents = [row.document for row in rows if row.collection == collection]
            wanted = {name: {"$in": [each[name] for each in documents]} for name in self.job.key}
            current = {VALID_TO: None} if self.job.mode == "history" else {}
            # The server's match is wider than ours: it may ignore case, and it looks into lists.
            for document in self.db[collection].find(wanted | current):
                found.setdefault((collection, self._key(document)), []).append(document)
        return found

    def _write_stretch(self, rows: list[_Row], receipt: Receipt) -> None:
        stored, changes = self._stored(rows), []
        noted: dict[str, list[Document]] = defaultdict(list)
        for row in rows:
            olds = stored.get((row.collection, row.key), [])
            if row.gone and not olds:
                continue
            differing = [
                old for old in olds if exact(old) != exact({**old, **row.document, "_id": old["_id"]})
            ]
            fate = "changed" if differing else "unchanged" if olds else "new"
            if self.job.dry and row.key:
                digest = hashlib.sha256(exact(row.document)).digest()[:8]
                if before := self._planned.get((row.collection, row.key)):
                    fate = "unchanged" if before == digest else "changed"
                self._planned[row.collection, row.key] = digest
            if fate == "changed" and self.job.mode == "insert_new":
                fate = "unchanged"
            fate, affected = ("gone", olds) if row.gone else (fate, differing)
            receipt.counts[fate] += 1
            if fate != "unchanged" and not self.job.dry:
                noted[fate].append({POSITION: row.at, **self._old_values(row, affected)})
                changes += [
                    {"at": row.at, "in": row.collection, "fate": fate, "action": action, "document": each}
                    for action, each in self._actions(row, fate, affected)
                ]
        if not self.job.dry:
            for kind in FATES:
                self.journal.note(kind, mongo.frame_of(noted[kind][: self.journal.wanted(kind, len(rows))]))
            self.journal.save(receipt.start)
            self._batches.commit(receipt, changes)

    def _old_values(self, row: _Row, olds: list[Document]) -> Document:
        own = {"_id", *self.job.key, *(VALIDITY if self.job.mode == "history" else ())}
        old = olds[0] if olds else {}
        return {
            name: value
            for name, value in old.items()
            if name not in own and (row.gone or name in row.document)
        }

    def _actions(self, row: _Row, fate: str, olds: list[Document]) -> Iterator[tuple[str, Document]]:
        """What to do to which documents."""
        if self.job.mode != "history":
            yield from [(fate, {"_id": self._id(row.at), **row.document})] if fate == "new" else ()
            yield from ((fate, {**old, **row.document, "_id": old["_id"]}) for old in olds)
            return
        moment = self._moments[row.collection]
        if not row.gone:
            values = {**(olds[0] if olds else {}), **row.document}
            yield "new", {**values, "_id": self._id(row.at), VALID_FROM: moment, VALID_TO: None}
        yield from (("close", {**old, VALID_TO: moment}) for old in olds)

    def look_up(self, wanted: str, rows: pl.DataFrame) -> Lookup:
        faults: dict[int, str] = {}
        with mongo.translating(self.address):
            given = self._rows(wanted, rows, faults)
            found = (self._stored(given[at : at + _BATCH_ROWS]) for at in range(0, len(given), _BATCH_ROWS))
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

    def _id(self, at: int) -> bson.ObjectId:
        """Like the server's own ids it starts with the time, so that ids sort as the rows came."""
        return bson.ObjectId(f"{int(self.job.started.timestamp() * 256):010x}{self.job.token[:5]}{at:09x}")

    def _prepare(self, wanted: str) -> str:
        """The collection that the rows go to, with its indexes."""
        notes = self.noted(wanted)
        name = self.destination(notes)
        if name in self._prepared:
            return name
        self._prepared.add(name)
        tables, job = self.tables(), self.job
        if job.mode == "history":
            self._moments[name] = begin_versions(self.db[name], self.address, job, notes, self.save_notes)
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

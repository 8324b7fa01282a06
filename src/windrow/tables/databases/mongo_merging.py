"""Which documents a batch of rows adds, changes or removes in MongoDB."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import bson
from pymongo.database import Database

from windrow.tables.databases import mongo
from windrow.tables.databases.journal import FATES, Journal
from windrow.tables.databases.mongo import Document, exact
from windrow.tables.databases.store import (
    POSITION,
    Job,
    Receipt,
)
from windrow.tables.databases.versions import VALID_FROM, VALID_TO, VALIDITY


@dataclass
class Row:
    at: int
    collection: str
    document: Document
    key: bytes
    gone: bool = False  # it stands for a key to remove


def without_repeats(rows: list[Row]) -> Iterator[list[Row]]:
    """Stretches in which no key repeats: what a repeat does depends on how the earlier row fared."""
    stretch: dict[tuple[str, object], Row] = {}
    for row in rows:
        key = row.collection, row.key or row.at
        if key in stretch:
            yield list(stretch.values())
            stretch = {}
        stretch[key] = row
    yield list(stretch.values())


class MongoMerger:
    def __init__(self, db: Database[Document], job: Job, journal: Journal) -> None:
        self.db, self.job, self.journal = db, job, journal
        self.moments: dict[str, datetime] = {}  # for `history`: when this run's versions begin
        self._planned: dict[tuple[str, bytes], bytes] = {}  # for a plan: a digest of each key's last row

    def key(self, document: Document) -> bytes:
        return exact([document.get(name) for name in self.job.key]) if self.job.key else b""

    def stored(self, rows: list[Row]) -> dict[tuple[str, bytes], list[Document]]:
        found: dict[tuple[str, bytes], list[Document]] = {}
        for collection in {row.collection for row in rows if row.key}:
            documents = [row.document for row in rows if row.collection == collection]
            wanted = {name: {"$in": [each[name] for each in documents]} for name in self.job.key}
            current = {VALID_TO: None} if self.job.mode == "history" else {}
            # The server's match is wider than ours: it may ignore case, and it looks into lists.
            for document in self.db[collection].find(wanted | current):
                found.setdefault((collection, self.key(document)), []).append(document)
        return found

    def decide(self, rows: list[Row], receipt: Receipt) -> list[Document]:
        """The changes to send for rows of distinct keys. They are counted, and noted in the journal."""
        stored, changes = self.stored(rows), []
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
            fate = "gone" if row.gone else fate
            # A new version ends all the documents of its key, so that only one is current.
            affected = olds if row.gone or self.job.mode == "history" else differing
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
        return changes

    def _old_values(self, row: Row, olds: list[Document]) -> Document:
        own = {"_id", *self.job.key, *(VALIDITY if self.job.mode == "history" else ())}
        old = olds[0] if olds else {}
        return {
            name: value
            for name, value in old.items()
            if name not in own and (row.gone or name in row.document)
        }

    def _actions(self, row: Row, fate: str, olds: list[Document]) -> Iterator[tuple[str, Document]]:
        """What to do to which documents."""
        if self.job.mode != "history":
            yield from [(fate, {"_id": self._id(row.at), **row.document})] if fate == "new" else ()
            yield from ((fate, {**old, **row.document, "_id": old["_id"]}) for old in olds)
            return
        moment = self.moments[row.collection]
        if not row.gone:
            values = {**(olds[0] if olds else {}), **row.document}
            yield "new", {**values, "_id": self._id(row.at), VALID_FROM: moment, VALID_TO: None}
        yield from (("close", {**old, VALID_TO: moment}) for old in olds)

    def _id(self, at: int) -> bson.ObjectId:
        """Like the server's own ids it starts with the time, so that ids sort as the rows came."""
        return bson.ObjectId(f"{int(self.job.started.timestamp() * 256):010x}{self.job.token[:5]}{at:09x}")

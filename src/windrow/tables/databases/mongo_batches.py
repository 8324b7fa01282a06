"""Batches sent to MongoDB exactly once, although a single server has no transactions.

Each batch is decided first, then noted on disk, then sent. Every document has a fixed id, so a resumed run
can send the noted batch again without harm.
"""

import os
from collections import Counter
from itertools import groupby

import bson
from pymongo import DeleteOne, InsertOne, ReplaceOne
from pymongo.database import Database
from pymongo.errors import BulkWriteError

from windrow.flow.held_files import delete
from windrow.flow.workspace import put_in_place, require_format
from windrow.language import tr
from windrow.tables import frames
from windrow.tables.databases import mongo
from windrow.tables.databases.address import Address
from windrow.tables.databases.database import Denied
from windrow.tables.databases.mongo import Document, exact
from windrow.tables.databases.receipt_file import ReceiptFile
from windrow.tables.databases.store import (
    FORMAT,
    Job,
    Receipt,
    cell_fault,
)

_DUPLICATE_KEY = 11000


class Batches:
    def __init__(self, db: Database[Document], address: Address, job: Job, marks: str) -> None:
        self.db, self.address, self.job, self.marks = db, address, job, marks
        self._pending = job.scratch / "pending.bson"
        self.file = ReceiptFile(job.scratch)
        if not (self.file.in_use or job.dry or self._has_marks()):
            try:
                with mongo.translating(address):  # an account that may drop it may be taken to create it too
                    self.db.drop_collection(self.marks)
            except Denied:
                self.file.in_use = True

    def _has_marks(self) -> bool:
        with mongo.translating(self.address):
            return self.marks in mongo.collections(self.db)

    def receipts(self) -> list[Receipt]:
        if self._pending.exists():
            batch, *changes = bson.decode_all(self._pending.read_bytes())
            require_format(self._pending, batch["format"], FORMAT)
            self._send(Receipt.load(batch["receipt"]), changes, again=True)
        if self.file.in_use or self.job.dry:
            return list(self.file.committed)
        with mongo.translating(self.address):
            return [Receipt.load(mark["receipt"]) for mark in self.db[self.marks].find().sort("_id")]

    def forget(self, settled: int) -> None:
        """Drop the receipts that end by this position."""
        self.file.forget(settled)
        if not (self.job.dry or self.file.in_use):
            self.db[self.marks].delete_many({"end": {"$lte": settled}})

    def commit(self, receipt: Receipt, changes: list[Document]) -> None:
        draft = self._pending.with_suffix(".tmp")
        draft.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.writelines(map(bson.encode, [{"format": FORMAT, "receipt": receipt.dump()}, *changes]))
            file.flush()
            os.fsync(file.fileno())
        put_in_place(draft, self._pending)
        self._send(receipt, changes)

    def _send(self, receipt: Receipt, changes: list[Document], again: bool = False) -> None:
        with mongo.translating(self.address):
            for (closes, collection), group in groupby(sorted(changes, key=_turn), key=_turn):
                sent = list(group)
                # A version is closed only once the next one is there, so that a rejected one costs nothing.
                sent = [each for each in sent if not (closes and each["at"] in receipt.rejected)]
                try:
                    if sent:
                        self.db[collection].bulk_write(list(map(_request, sent)), ordered=False)
                except BulkWriteError as error:
                    if error.details["writeConcernErrors"]:
                        raise
                    for fault in error.details["writeErrors"]:
                        change = sent[fault["index"]]
                        if not (again and fault["code"] == _DUPLICATE_KEY and self._has(change)):
                            self._reject(receipt, change, fault)
            if not self.file.in_use:
                mark = {"end": receipt.end, "receipt": receipt.dump()}
                self.db[self.marks].update_one({"_id": receipt.start}, {"$setOnInsert": mark}, upsert=True)
            elif receipt.start not in [each.start for each in self.file.committed]:
                self.file.add(receipt)
        delete(self._pending)

    def _has(self, change: Document) -> bool:
        document = change["document"]
        return exact(self.db[change["in"]].find_one({"_id": document["_id"]})) == exact(document)

    def _reject(self, receipt: Receipt, change: Document, fault: Document) -> None:
        if change["at"] not in receipt.rejected:
            receipt.counts -= Counter([change["fate"]])
        cause = " ".join(
            [
                fault["errmsg"],
                *([frames.dump_json(fault["errInfo"]["details"])] if fault.get("errInfo") else []),
            ]
        )
        why = tr(f"was rejected by the database: {cause}", f"被数据库拒绝：{cause}")
        named = [cell_fault(name, str(value), why) for name, value in fault.get("keyValue", {}).items()]
        receipt.rejected[change["at"]] = named[0] if named else tr(f"The row {why}", f"该行{why}")


def _turn(change: Document) -> tuple[bool, str]:
    return change.get("action") == "close", str(change["in"])


def _request(change: Document) -> InsertOne[Document] | ReplaceOne[Document] | DeleteOne:
    document, action = change["document"], change.get("action", change["fate"])
    if action == "new":
        return InsertOne(document)
    which = {"_id": document["_id"]}
    return DeleteOne(which) if action == "gone" else ReplaceOne(which, document)

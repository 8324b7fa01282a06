"""Making a MongoDB collection fit to keep a history."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from pymongo.collection import Collection

from windrow.language import tr
from windrow.tables.databases import mongo
from windrow.tables.databases.address import Address
from windrow.tables.databases.database import Denied
from windrow.tables.databases.mongo import Document
from windrow.tables.databases.store import Job, TableNotes
from windrow.tables.databases.versions import (
    EARLIER,
    VALID_FROM,
    VALID_TO,
    VALIDITY,
    keeps_versions,
    moment_after,
    one_row_per_key,
)


def begin_versions(
    collection: Collection[Document], address: Address, job: Job, notes: TableNotes, save: Callable[[], None]
) -> datetime:
    """Returns when this run's versions begin. Safe to repeat after a kill."""
    if "_id" in job.key:
        raise address.error(
            tr(
                'each version needs an "_id" of its own. Give the key another name under "columns".',
                "每个版本须有各自的“_id”。请在“columns”中为键另取一个名称。",
            )
        )
    indexes = _indexes(collection, address)
    blocking = [each for each in indexes if each.get("unique") and set(each["key"]) <= set(job.key)]
    if blocking and not job.alter:
        raise one_row_per_key(address, collection.name, blocking[0]["name"])
    if job.dry:
        return job.started
    if notes.moment is None:
        latest = {"_id": None} | {name: {"$max": f"${name}"} for name in VALIDITY}
        found = next(collection.aggregate([{"$group": latest}]), {})
        notes.moment = moment_after(job.started, map(found.get, VALIDITY), 3, address).isoformat()
        save()
    moment = datetime.fromisoformat(notes.moment)
    if blocking or collection.find_one({VALID_FROM: None}):
        collection.update_many({VALID_FROM: None}, {"$set": {VALID_FROM: moment - EARLIER, VALID_TO: None}})
    for index in blocking:
        collection.drop_index(index["name"])
    return moment


def require_no_versions(collection: Collection[Document], address: Address, job: Job) -> None:
    if VALID_FROM not in job.key and any(
        list(each["key"]) == [*job.key, VALID_FROM] for each in _indexes(collection, address)
    ):
        raise keeps_versions(address, collection.name, job.mode)


def _indexes(collection: Collection[Document], address: Address) -> list[Document]:
    with suppress(Denied), mongo.translating(address):
        return list(map(dict, collection.list_indexes()))
    return []

"""The workspace's queue and schedules on disk. Any number of processes may use them at once."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import msgspec

from windrow.flow.workspace import Workspace, require_format

JOBS_FORMAT = 1
Item = TypeVar("Item")


class Store:
    """Dataclasses as JSON, by their class and their key, in the order in which they were added."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def all(self, kind: type[Item]) -> list[Item]:
        found = self.db.execute("select data from items where kind = ? order by rowid", [kind.__name__])
        return [msgspec.json.decode(data, type=kind) for (data,) in found]

    def get(self, kind: type[Item], key: str) -> Item | None:
        found = self.db.execute(
            "select data from items where kind = ? and key = ?", [kind.__name__, key]
        ).fetchone()
        return msgspec.json.decode(found[0], type=kind) if found else None

    def put(self, key: str, item: Any) -> None:
        self.db.execute(
            "insert into items values (?, ?, ?) on conflict do update set data = excluded.data",
            [type(item).__name__, key, msgspec.json.encode(item)],
        )

    def drop(self, kind: type, key: str) -> None:
        self.db.execute("delete from items where kind = ? and key = ?", [kind.__name__, key])


@contextmanager
def transaction(workspace: Workspace, *, create: bool = False) -> Iterator[Store]:
    """One at a time. A workspace that has no store yet is left without one, unless told to `create` it."""
    path = (workspace.prepare() if create else workspace.state) / "jobs.db"
    with closing(sqlite3.connect(path if create or path.exists() else ":memory:", timeout=60)) as db, db:
        db.execute("begin immediate")
        (version,) = db.execute("pragma user_version").fetchone()
        require_format(path, version, JOBS_FORMAT)
        if not version:
            db.execute("create table items (kind text, key text, data blob, primary key (kind, key))")
            db.execute(f"pragma user_version = {JOBS_FORMAT}")
        yield Store(db)

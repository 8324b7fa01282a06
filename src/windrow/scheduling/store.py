"""The workspace's queue, schedules and outages on disk. Any number of processes may use them at once."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import ClassVar, Protocol, TypeVar

import msgspec

from windrow.flow.workspace import Workspace, require_format

JOBS_FORMAT = 3  # since which an alert may be a map
# Format 1 had two more states for a ticket: "launched" until its process took it, then "taken".
_FROM_FORMAT_1 = """
update items set data = json_set(
    cast(data as text),
    '$.state', 'running',
    '$.process', case json_extract(cast(data as text), '$.state')
        when 'taken' then json_extract(cast(data as text), '$.process') else 0 end
) where kind = 'Ticket' and json_extract(cast(data as text), '$.state') in ('launched', 'taken')
"""


class Tagged(Protocol):
    tag: ClassVar[str]  # stored with each item, so it must stay the same if the class is renamed


Item = TypeVar("Item", bound=Tagged)


class Store:
    """Dataclasses as JSON, by their class's tag and their key, in the order in which they were added."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def all(self, kind: type[Item]) -> list[Item]:
        found = self.db.execute("select data from items where kind = ? order by rowid", [kind.tag])
        return [msgspec.json.decode(data, type=kind) for (data,) in found]

    def get(self, kind: type[Item], key: str) -> Item | None:
        found = self.db.execute(
            "select data from items where kind = ? and key = ?", [kind.tag, key]
        ).fetchone()
        return msgspec.json.decode(found[0], type=kind) if found else None

    def put(self, key: str, item: Tagged) -> None:
        self.db.execute(
            "insert into items values (?, ?, ?) on conflict do update set data = excluded.data",
            [item.tag, key, msgspec.json.encode(item)],
        )

    def drop(self, kind: type[Tagged], key: str) -> None:
        self.db.execute("delete from items where kind = ? and key = ?", [kind.tag, key])


@contextmanager
def transaction(workspace: Workspace, *, create: bool = False) -> Iterator[Store]:
    """Open the store and keep all others out until the block ends, when its changes are committed.

    A workspace that has no store yet is left without one, unless told to `create` it.
    """
    path = (workspace.prepare() if create else workspace.state) / "jobs.db"
    with closing(sqlite3.connect(path if create or path.exists() else ":memory:", timeout=60)) as db, db:
        db.execute("begin immediate")
        (version,) = db.execute("pragma user_version").fetchone()
        require_format(path, version, JOBS_FORMAT)
        if not version:
            db.execute("create table items (kind text, key text, data blob, primary key (kind, key))")
        elif version == 1:
            db.execute(_FROM_FORMAT_1)
        if version < JOBS_FORMAT:
            db.execute(f"pragma user_version = {JOBS_FORMAT}")
        yield Store(db)

"""A workspace's rows that are due in a digest, and stay until a message has carried them."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout

from windrow.flow.workspace import Workspace
from windrow.tables import frames
from windrow.tables.progress import pulse

_KEPT_SECONDS = 400 * 86400  # for which a run that is resumed finds that it has put its rows here
_MOST_JOINED = 50_000
_TABLES = """
create table if not exists runs (token text primary key, time real);
create table if not exists parcels (
    id integer primary key autoincrement, flow text, slot text, recipient text, title text, columns text,
    height integer, sent integer default 0, rows blob
);
"""


@dataclass(frozen=True)
class Sender:
    """A digest step. It gets the rows of its `slot` after its address was mended, and those of its
    `recipient` after it or its flow was renamed. Both are digests, so no credential is stored.
    """

    flow: str
    slot: str
    recipient: str


@dataclass
class Pile:
    """Parcels with the same title and columns, which may share a message."""

    title: str
    parcels: dict[int, int]  # by id, the rows that are left

    @property
    def height(self) -> int:
        return sum(self.parcels.values())


class Outbox:
    def __init__(self, db: sqlite3.Connection, sender: Sender, workspace: Workspace) -> None:
        self.db, self.sender, self.workspace = db, sender, workspace

    def put(self, token: str, title: str, batches: Iterable[pl.DataFrame]) -> None:
        """Add a run's rows, unless those with this token were added before."""
        with self.db:
            self.db.execute("delete from runs where time < ?", [time.time() - _KEPT_SECONDS])
            if self.db.execute("insert or ignore into runs values (?, ?)", [token, time.time()]).rowcount:
                for rows in batches:
                    about = (title, frames.dump_json(rows.columns), rows.height)
                    self.db.execute(
                        "insert into parcels (flow, slot, recipient, title, columns, height, rows) "
                        "values (?, ?, ?, ?, ?, ?, ?)",
                        [*astuple(self.sender), *about, frames.to_bytes(rows)],
                    )

    def piles(self) -> list[Pile]:
        """What this sender has to send, oldest first."""
        piles: dict[tuple[str, str], Pile] = {}
        query = "select id, flow, slot, recipient, title, columns, height - sent from parcels order by id"
        for id, flow, slot, recipient, title, columns, left in self.db.execute(query).fetchall():
            if self._is_own(Sender(flow, slot, recipient)):
                piles.setdefault((title, columns), Pile(title, {})).parcels[id] = left
        return list(piles.values())

    def first_rows(self, pile: Pile) -> pl.DataFrame:
        batches: list[pl.DataFrame] = []
        for id in pile.parcels:
            data, sent = self.db.execute("select rows, sent from parcels where id = ?", [id]).fetchone()
            batches.append(frames.from_bytes(data).slice(sent))
            if sum(map(len, batches)) >= _MOST_JOINED:
                break
        return frames.concat(batches)

    def take_out(self, pile: Pile, count: int) -> None:
        """Note that so many of a pile's first rows were sent."""
        with self.db:
            for id, left in list(pile.parcels.items()):
                if count < left:
                    self.db.execute("update parcels set sent = sent + ? where id = ?", [count, id])
                    pile.parcels[id] -= count
                    return
                self.db.execute("delete from parcels where id = ?", [id])
                count -= pile.parcels.pop(id)

    def _is_own(self, other: Sender) -> bool:
        own = self.sender
        if other.flow == own.flow:
            return other.slot == own.slot or other.recipient == own.recipient
        return other.recipient == own.recipient and not (self.workspace.folder / other.flow).exists()


@contextmanager
def opened(workspace: Workspace, sender: Sender) -> Iterator[Outbox]:
    """One run at a time has it, so that no two send the same rows."""
    path = workspace.prepare() / "outbox-1.db"
    with _locked(path.with_suffix(".lock")), closing(sqlite3.connect(path)) as db:
        db.execute("pragma auto_vacuum = full")
        db.executescript(_TABLES)
        yield Outbox(db, sender, workspace)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    lock = FileLock(path)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            pulse()
    try:
        yield
    finally:
        lock.release()

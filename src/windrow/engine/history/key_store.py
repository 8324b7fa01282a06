"""The keys that are known to be in one target: a SQLite file in the workspace, with a list for each step."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from itertools import chain, islice
from pathlib import Path

import orjson

from windrow.flow.workspace import require_format

KNOWN_FORMAT = 2
_SCHEMA = f"""
begin immediate;
create table if not exists lists (id integer primary key, flow, has_file, step, key, source, recipe, updated);
create table if not exists keys (list, key, version, sure, primary key (list, key)) without rowid;
create table if not exists parts (list, mark, digest, primary key (list, mark, digest)) without rowid;
create table if not exists facts (name primary key, value);
pragma user_version = {KNOWN_FORMAT};
commit;
"""
_KEYS_AT_ONCE = 900  # old SQLite takes 999 parameters; a whole number of entries

# The version with which a key was stored, or None if it was only met; and whether a complete run met it.
Entry = tuple[str | None, bool]


@dataclass(frozen=True)
class Owner:
    """The step whose keys a list holds. The digests let it be known again under another name or id."""

    flow: str  # its place in the workspace
    has_file: bool  # a flow that was built in Python has none to go missing
    step: str  # its name
    key: str  # its key columns as JSON, or else a digest of the columns that it reads
    source: str  # of the steps before it
    recipe: str  # of all the steps on the way to the target


@dataclass(frozen=True)
class KeyList:
    store: "KeyStore"
    id: int | str
    owner: Owner
    updated: float

    def entries(self, keys: Sequence[str]) -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        with self.store.open() as db:
            for start in range(0, len(keys), _KEYS_AT_ONCE):
                some = keys[start : start + _KEYS_AT_ONCE]
                query = f"{self.store.SELECT} and key in ({', '.join('?' * len(some))})"
                found |= {key: (version, sure) for key, version, sure in db.execute(query, [self.id, *some])}
        return found

    def all_entries(self) -> Iterator[tuple[str, str | None, bool]]:
        with self.store.open() as db:
            yield from db.execute(self.store.SELECT, [self.id])

    def parts(self) -> set[tuple[str, str]]:
        """The mark and digest of each row that was appended for a key whose other rows were not."""
        return self.store.parts(self.id)


class KeyStore:
    SELECT = "select key, version, sure from keys where list = ?"

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def open(self) -> Iterator[sqlite3.Connection]:
        """What the block changes is committed together."""
        self.path.parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=60)) as db, db:
            (version,) = db.execute("pragma user_version").fetchone()
            require_format(self.path, version, KNOWN_FORMAT)
            if not version:
                db.executescript(_SCHEMA)
            yield db

    def lists(self) -> list[KeyList]:
        if not self.path.exists():
            return []
        with self.open() as db:
            found = db.execute("select * from lists order by id").fetchall()
        return [KeyList(self, id, Owner(*owner), updated) for id, *owner, updated in found]

    def parts(self, list: int | str) -> set[tuple[str, str]]:
        with self.open() as db:
            return set(db.execute("select mark, digest from parts where list = ?", [list]))

    def facts(self) -> dict[str, str]:
        if not self.path.exists():
            return {}
        with self.open() as db:
            return dict(db.execute("select * from facts"))

    def note(self, **facts: str) -> None:
        with self.open() as db:
            db.executemany("replace into facts values (?, ?)", facts.items())

    def forget(self) -> None:
        """The target was emptied."""
        with self.open() as db:
            for table in ("lists", "keys", "parts"):
                db.execute(f"delete from {table}")
            db.execute("replace into facts values ('emptied', 'yes'), ('still empty', 'yes')")

    def rename_flow(self, old: str, new: str) -> None:
        with self.open() as db:
            db.execute("update lists set flow = ? where flow = ?", [new, old])

    @contextmanager
    def updating(self, id: int | str | None, owner: Owner, now: float) -> Iterator["ListUpdate"]:
        """Change the list with that id, or a new one, in one transaction."""
        with self.open() as db:
            query = "replace into lists values (?, ?, ?, ?, ?, ?, ?, ?)"
            yield ListUpdate(db, db.execute(query, [id, *astuple(owner), now]).lastrowid or 0)


class FirstFormatStore(KeyStore):
    """Format 1 had a file for each flow, with a scope for each step. It is only read."""

    SELECT = "select key, version, 1 from known where scope = ?"

    def scopes(self) -> set[str]:
        with self.open() as db:
            if not db.execute("select 1 from sqlite_master where name = 'known'").fetchone():
                return set()
            return {scope for (scope,) in db.execute("select distinct scope from known")}

    def parts(self, list: int | str) -> set[tuple[str, str]]:
        return set()


@dataclass
class ListUpdate:
    db: sqlite3.Connection
    id: int

    def add(self, entries: Iterable[Sequence[str | int | None]]) -> None:
        """Each is a key, its version and whether it is sure. A key stays stored, and stays sure."""
        values = chain.from_iterable(entries)
        # Many to a statement take half the time of `executemany`.
        while some := list(islice(values, _KEYS_AT_ONCE)):
            slots = ",".join([f"({self.id}, ?, ?, ?)"] * (len(some) // 3))
            self.db.execute(
                f"insert into keys values {slots} on conflict do update"
                " set version = coalesce(excluded.version, version), sure = max(sure, excluded.sure)",
                some,
            )

    def add_parts(self, parts: Iterable[Sequence[str]]) -> None:
        self.db.executemany(f"insert or ignore into parts values ({self.id}, ?, ?)", parts)

    def clear(self) -> None:
        for table in ("keys", "parts"):
            self.db.execute(f"delete from {table} where list = ?", [self.id])

    def drop_finished_parts(self) -> None:
        marks = self.db.execute("select distinct mark from parts where list = ?", [self.id]).fetchall()
        for (mark,) in marks:
            query = "select 1 from keys where list = ? and key = ? and version = ?"
            if self.db.execute(query, [self.id, *orjson.loads(mark)]).fetchone():
                self.db.execute("delete from parts where list = ? and mark = ?", [self.id, mark])

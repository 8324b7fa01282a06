"""A run's truth on disk. All that is written between two commits is kept or lost together."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from windrow.flow.workspace import require_format
from windrow.tables.frames import KNOWN

LEDGER_FORMAT = 1
_SCHEMA = f"""
begin;
create table facts (name text primary key, value blob not null);
create table batches (queue text, start integer, height integer, data blob, primary key (queue, start));
create table visits (step text, row integer, number integer, data blob, primary key (step, row, number));
create table failures (step text, row integer, cause text, input text, page integer);
create table frontier (id integer primary key autoincrement, step text, row integer, depth integer, url text);
create index frontier_order on frontier (step, id);
create table marks (step text, mark text, stored integer, primary key (step, mark)) without rowid;
pragma user_version = {LEDGER_FORMAT};
commit;
"""


@dataclass(frozen=True)
class Failure:
    step: str
    row: int | None  # its number in the step's input, from 1
    cause: str
    input: dict[str, Any]
    page: int | None = None  # the kept page, for `Result.page`


class Ledger:
    def __init__(self, path: Path, *, durable: bool = True) -> None:
        self.db = sqlite3.connect(path, timeout=30)
        try:
            self.db.execute(f"pragma synchronous = {'full' if durable else 'off'}")
            self.db.execute("pragma cache_size = -32768")
            (version,) = self.db.execute("pragma user_version").fetchone()
            require_format(path, version, LEDGER_FORMAT)
            if not version:
                self.db.execute("pragma journal_mode = wal")
                self.db.executescript(_SCHEMA)
        except BaseException:
            self.db.close()
            raise

    def commit(self) -> None:
        self.db.commit()

    def rollback(self) -> None:
        self.db.rollback()

    def close(self) -> None:
        self.db.close()

    def get(self, name: str) -> Any:
        found = self.db.execute("select value from facts where name = ?", [name]).fetchone()
        return found and orjson.loads(found[0])

    def put(self, name: str, value: Any) -> None:
        self.db.execute("replace into facts values (?, ?)", [name, orjson.dumps(value)])

    def batches(self, queue: str) -> list[tuple[int, int]]:
        """The start and height of each batch that waits in a queue."""
        query = "select start, height from batches where queue = ? order by start"
        return self.db.execute(query, [queue]).fetchall()

    def batch(self, queue: str, start: int) -> bytes:
        query = "select data from batches where queue = ? and start = ?"
        data: bytes = self.db.execute(query, [queue, start]).fetchone()[0]
        return data

    def put_batch(self, queue: str, start: int, height: int, data: bytes) -> None:
        self.db.execute("insert into batches values (?, ?, ?, ?)", [queue, start, height, data])

    def drop_batches(self, queue: str, before: int) -> None:
        self.db.execute("delete from batches where queue = ? and start < ?", [queue, before])

    def visits(self, step: str, last_row: int = 2**62, limit: int = -1) -> Iterator[bytes]:
        """Fetched pages' results that wait for their turn, in order."""
        query = "select data from visits where step = ? and row <= ? order by row, number limit ?"
        return (data for (data,) in self.db.execute(query, [step, last_row, limit]))

    def put_visits(self, step: str, visits: Iterable[tuple[int, int, bytes]]) -> None:
        self.db.executemany("insert into visits values (?, ?, ?, ?)", ((step, *visit) for visit in visits))

    def drop_visits(self, step: str, row: int, number: int) -> None:
        """Up to this one."""
        self.db.execute("delete from visits where step = ? and (row, number) <= (?, ?)", [step, row, number])

    def failures(self, limit: int = -1) -> Iterator[Failure]:
        query = "select step, row, cause, input, page from failures order by rowid limit ?"
        for step, row, cause, input, page in self.db.execute(query, [limit]):
            yield Failure(step, row, cause, orjson.loads(input), page)

    def put_failures(self, failures: Iterable[tuple[str, int | None, str, str, int | None]]) -> None:
        self.db.executemany("insert into failures values (?, ?, ?, ?, ?)", failures)

    def drop_failures(self, step: str, first_row: int) -> int:
        return self.db.execute("delete from failures where step = ? and row >= ?", [step, first_row]).rowcount

    def drop_group_failures(self, step: str, first_row: int, column: str, group: int) -> int:
        query = (
            "delete from failures where step = ? and row >= ? and json_valid(input)"
            " and exists (select 1 from json_each(input) where key = ? and value = ?)"
        )
        return self.db.execute(query, [step, first_row, column, group]).rowcount

    def put_links(self, step: str, links: Iterable[tuple[int, int, str]]) -> None:
        """Add to a crawl's frontier: the input row that each link descends from, its depth and its URL."""
        query = "insert into frontier (step, row, depth, url) values (?, ?, ?, ?)"
        self.db.executemany(query, ((step, *link) for link in links))

    def links(self, step: str, after: int, limit: int) -> list[tuple[int, int, int, str]]:
        """Oldest first, each led by its id."""
        query = "select id, row, depth, url from frontier where id > ? and step = ? order by id limit ?"
        return self.db.execute(query, [after, step, limit]).fetchall()

    def drop_links(self, ids: Iterable[int]) -> None:
        self.db.executemany("delete from frontier where id = ?", ((id,) for id in ids))

    def put_marks(self, rows: pl.DataFrame, *, stored: bool) -> None:
        """Note that rows from incremental steps were stored, or failed. One failure outweighs the rest."""
        query = (
            "insert into marks select ?, value, ? from json_each(?) where true order by value"
            " on conflict do update set stored = stored and excluded.stored"
        )
        for name in (name for name in rows.columns if name.startswith(KNOWN)):
            marks = orjson.dumps(rows[name].drop_nulls().unique().to_list()).decode()
            self.db.execute(query, [name.removeprefix(KNOWN), stored, marks])

    def stored_marks(self, step: str) -> Iterator[list[str]]:
        found = self.db.execute("select mark from marks where step = ? and stored", [step])
        return (orjson.loads(mark) for (mark,) in found)

    def first_seen(self, step: str, keys: Iterable[str]) -> pl.Series:
        """Add text keys to a step's set, and mark those that were new to it."""
        table = f'"seen {step.encode().hex()}"'
        if not self.db.in_transaction:
            self.db.execute("begin")
        self.db.execute(f"create table if not exists {table} (key text primary key) without rowid")
        # SQLite's JSON reader ends a text at a NUL. Sorted keys reach the tree page by page.
        texts = [key.replace("\x01", "\x011").replace("\x00", "\x010") for key in keys]
        query = (
            f"insert or ignore into {table} select value from json_each(?) order by value returning key, 1"
        )
        new = dict(self.db.execute(query, [orjson.dumps(list(set(texts))).decode()]))
        return pl.Series([text in new and bool(new.pop(text)) for text in texts], dtype=pl.Boolean)

    def forget_work(self) -> None:
        """Free what only an unfinished run needs."""
        seen = self.db.execute("select name from sqlite_master where name like 'seen %'").fetchall()
        for (name,) in seen:
            self.db.execute(f'drop table "{name}"')
        self.db.executescript("delete from batches; delete from visits; delete from frontier;")
        if self.db.execute("pragma freelist_count").fetchone()[0] > 1000:
            self.db.execute("vacuum")

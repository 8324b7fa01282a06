"""A spider's queue, seen requests and results, as tables of the ledger. A retry starts from a copy."""

import sqlite3
from collections.abc import Iterable, Iterator

from msgspec import Struct, msgpack

from windrow.engine.spiders.messages import CookieChanges, Items, Wanted

_TABLES = {
    "queue": "(id integer primary key, step text, leased integer, priority integer, rank integer, data blob)",
    "seen": "(step text, key blob, primary key (step, key)) without rowid",
    # How often `start` has given each output: at most, and in this process.
    "starts": "(step text, key blob, failed integer, most integer, now integer, primary key (step, key))"
    " without rowid",
    "results": "(id integer primary key autoincrement, step text, data blob)",
    # The cookies, and under the empty key `spider.state`.
    "memory": "(step text, key blob, value blob, primary key (step, key))",
}
_STATE = b""


class Pending(Struct, array_like=True):
    """A request in the queue, with what a retry of it must know."""

    request: Wanted
    origin: Wanted | None = None  # the spider's own request, if this is a redirect or a further try of it
    trail: list[bytes] = []  # the keys that those redirects have marked as seen
    # What it gave before it failed in an earlier run: its items, and the keys of its requests.
    items: Items | None = None
    led_to: list[bytes] = []


class Result(Struct, array_like=True):
    """What a request gave the flow."""

    items: Items | None
    failures: list[tuple[str, str]]
    redo: Pending | None = None  # if it failed, or closed the spider
    inherited: list[bool] = []  # for each item: whether the run that is being retried had it


_PENDING, _RESULT = msgpack.Decoder(Pending), msgpack.Decoder(Result)


class SpiderStore:
    def __init__(self, db: sqlite3.Connection, step: str) -> None:
        self._db, self._step = db, step
        self._last_rank = 0

    def open(self) -> None:
        """Make ready for new processes, which hold no request and begin `start` anew."""
        for name, columns in _TABLES.items():
            self._db.execute(f"create table if not exists spider_{name} {columns}")
        self._db.execute(
            "create index if not exists spider_order on spider_queue (step, leased, priority desc, rank)"
        )
        self._db.execute("update spider_queue set leased = 0 where step = ? and leased = 1", [self._step])
        self._db.execute("update spider_starts set now = 0 where step = ?", [self._step])

    def exists(self) -> bool:
        return bool(self._db.execute("select 1 from sqlite_master where name = 'spider_results'").fetchone())

    def put(self, pending: Pending) -> None:
        self._last_rank = self._last_rank or self._highest_rank()
        self._last_rank += 1
        request = pending.request
        rank = -self._last_rank if request.newest_first else self._last_rank
        query = "insert into spider_queue (step, leased, priority, rank, data) values (?, 0, ?, ?, ?)"
        self._db.execute(query, [self._step, request.priority, rank, msgpack.encode(pending)])

    def _highest_rank(self) -> int:
        query = "select coalesce(max(abs(rank)), 0) from spider_queue where step = ?"
        return int(self._db.execute(query, [self._step]).fetchone()[0])

    def lease(self, most: int) -> list[tuple[int, int, Pending]]:
        """The next requests that no process has, each with its id and rank."""
        query = (
            "update spider_queue set leased = 1 where id in (select id from spider_queue"
            " where step = ? and leased = 0 order by priority desc, rank limit ?) returning id, rank, data"
        )
        found = self._db.execute(query, [self._step, most])
        return [(id, rank, _PENDING.decode(data)) for id, rank, data in found]

    def drop(self, id: int) -> None:
        self._db.execute("delete from spider_queue where id = ?", [id])

    def queued(self) -> Iterator[Pending]:
        query = "select data from spider_queue where step = ? order by id"
        return (_PENDING.decode(data) for (data,) in self._db.execute(query, [self._step]))

    def count_queued(self) -> int:
        query = "select count(*) from spider_queue where step = ?"
        return int(self._db.execute(query, [self._step]).fetchone()[0])

    def first_seen(self, key: bytes) -> bool:
        query = "insert or ignore into spider_seen values (?, ?)"
        return bool(self._db.execute(query, [self._step, key]).rowcount)

    def unsee(self, keys: Iterable[bytes]) -> None:
        query = "delete from spider_seen where step = ? and key = ?"
        self._db.executemany(query, ((self._step, key) for key in keys))

    def is_new_start(self, key: bytes, *, failed: bool) -> bool:
        """Count an output of `start`, and tell whether no earlier process gave it as often."""
        counting = "insert into spider_starts values (?, ?, ?, 0, 1) on conflict do update set now = now + 1"
        self._db.execute(counting, [self._step, key, failed])
        raising = "update spider_starts set most = now where step = ? and key = ? and now > most"
        return bool(self._db.execute(raising, [self._step, key]).rowcount)

    def misses_starts(self) -> bool:
        """Whether `start` gave an earlier process something that it has not given this one."""
        query = "select 1 from spider_starts where step = ? and now < most and not failed"
        return bool(self._db.execute(query, [self._step]).fetchone())

    def put_result(self, result: Result) -> None:
        query = "insert into spider_results (step, data) values (?, ?)"
        self._db.execute(query, [self._step, msgpack.encode(result)])

    def results(self, after: int = 0) -> Iterator[tuple[int, Result]]:
        query = "select id, data from spider_results where id > ? and step = ? order by id limit 200"
        while found := self._db.execute(query, [after, self._step]).fetchall():
            yield from ((id, _RESULT.decode(data)) for id, data in found)
            after = found[-1][0]

    def drop_results(self, last: int) -> None:
        self._db.execute("delete from spider_results where id <= ? and step = ?", [last, self._step])

    def remember(self, cookies: CookieChanges, state: bytes | None) -> None:
        values = cookies | ({_STATE: state} if state else {})
        query = "replace into spider_memory values (?, ?, ?)"
        self._db.executemany(query, ((self._step, *pair) for pair in values.items()))

    def memory(self) -> tuple[CookieChanges, bytes | None]:
        """The cookies and the state."""
        query = "select key, value from spider_memory where step = ? order by rowid"
        found = dict(self._db.execute(query, [self._step]))
        state = found.pop(_STATE, None)
        return found, state

    def copy_knowledge(self, earlier: "SpiderStore") -> None:
        """Take over the seen requests, the good outputs of `start`, the cookies and the state."""
        self.remember(*earlier.memory())
        seen = earlier._db.execute("select * from spider_seen where step = ?", [self._step])
        self._db.executemany("insert into spider_seen values (?, ?)", seen)
        query = "select * from spider_starts where step = ? and not failed"
        starts = (row[:-1] for row in earlier._db.execute(query, [self._step]))
        self._db.executemany("insert into spider_starts values (?, ?, ?, ?, 0)", starts)


def drop_spider_tables(db: sqlite3.Connection) -> None:
    for name in _TABLES:
        db.execute(f"drop table if exists spider_{name}")

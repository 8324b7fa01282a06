"""A run's truth on disk, and all the SQL that touches it.

What is written between two commits is kept or lost together.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import orjson
from msgspec import Struct, convert, structs

from windrow.engine.history.record import Record, RecordKind
from windrow.engine.runtime.checkpoint import Checkpoint
from windrow.engine.runtime.listing_log import ListingLog
from windrow.engine.spiders.store import SpiderStore, drop_spider_tables
from windrow.flow.workspace import require_format
from windrow.language import tr

LEDGER_FILE = "ledger.db"
LEDGER_FORMAT = 2  # 1 is read as it is: it only lacks pages that are kept as gzip
# `frames.SITE`, `FILE` and `FILE_ROW`, which are stored among a failed row's cells
_SITE, _FILE, _FILE_ROW = "__windrow_site", "__windrow_from_file", "__windrow_from_row"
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
# Only a flow's run has these tables, and only until it is trimmed. `kept` has a row for each request, and
# `recalled` one for each key that an incremental step found to be known.
_REQUEST_LOG = (
    "create table if not exists kept (request text, step text, row integer, number integer, good integer,"
    " page integer, visit blob, reused integer)",
    "create table if not exists recalled (step text, key text, version text)",
)


@dataclass(frozen=True)
class Failure:
    step: str
    row: int | None  # its number in the step's input, from 1
    cause: str
    input: dict[str, Any]
    page: int | None = None  # the kept page, for `Result.page`
    site: str | None = None  # the one that its row began at, if the flow may visit several
    file: str | None = None  # the file, and sheet, that the row was read from
    file_row: int | None = None  # its number there, as Excel or an editor shows it

    @property
    def place(self) -> str:
        """Where a person finds the row: in its file if it has one, or else in the step's input."""
        if self.file and self.file_row:
            return tr(f"{self.file}, row {self.file_row}", f"{self.file} 第 {self.file_row} 行")
        return tr(f"row {self.row}", f"第 {self.row} 行") if self.row else ""


class LoggedRequest(NamedTuple):
    """A request and its answer, noted so that a retry or a replay need not ask again."""

    request: str  # its method, address and body, without credentials
    step: str
    row: int  # the step's input row that caused it
    number: int  # among that row's requests
    good: bool
    page: int | None
    visit: bytes | None  # the whole answer, if it has no page: a download, or a request without a response
    reused: bool = False  # it was answered from an earlier run


class Ledger:
    def __init__(self, path: Path, *, durable: bool = True) -> None:
        self._db = sqlite3.connect(path, timeout=30)
        self.listings = ListingLog(self._db)
        try:
            self._db.execute(f"pragma synchronous = {'full' if durable else 'off'}")
            self._db.execute("pragma cache_size = -32768")
            (version,) = self._db.execute("pragma user_version").fetchone()
            require_format(path, version, LEDGER_FORMAT)
            if not version:
                self._db.execute("pragma journal_mode = wal")
                self._db.executescript(_SCHEMA)
        except BaseException:
            self._db.close()
            raise

    def commit(self) -> None:
        self._db.commit()

    def rollback(self) -> None:
        self._db.rollback()

    def close(self) -> None:
        self._db.close()

    # The run as a whole.

    def record(self, kind: type[RecordKind]) -> RecordKind | None:
        stored = self.get("run")
        return convert(stored, kind) if stored else None

    def put_record(self, record: Record) -> None:
        self.put("run", record)

    def checkpoint(self) -> Checkpoint:
        return convert(self.get("checkpoint") or {}, Checkpoint)

    def put_checkpoint(self, checkpoint: Checkpoint) -> None:
        self.put("checkpoint", checkpoint)

    def get(self, name: str) -> Any:
        """A JSON value that some part of the engine has `put` for itself, or None."""
        found = self._db.execute("select value from facts where name = ?", [name]).fetchone()
        return found and orjson.loads(found[0])

    def put(self, name: str, value: Any) -> None:
        self._db.execute("replace into facts values (?, ?)", [name, orjson.dumps(value, _as_json)])

    def put_late_input(self, step: str, place: int, cells: dict[str, str], versions: dict[str, str]) -> None:
        """Note the versions of files that could not be known at the run's start, over any at that `place`."""
        self.put(f"input {place} {step}", [step, cells, versions])

    def late_inputs(self) -> Iterator[tuple[str, dict[str, str], dict[str, str]]]:
        """The step, cells and versions of each."""
        found = self._db.execute("select value from facts where name like 'input %'")
        return (tuple(orjson.loads(value)) for (value,) in found)

    # Rows that wait between two steps.

    def batches(self, queue: str) -> list[tuple[int, int]]:
        """The start and height of each batch that waits in a queue."""
        query = "select start, height from batches where queue = ? order by start"
        return self._db.execute(query, [queue]).fetchall()

    def batch(self, queue: str, start: int) -> bytes:
        query = "select data from batches where queue = ? and start = ?"
        data: bytes = self._db.execute(query, [queue, start]).fetchone()[0]
        return data

    def put_batch(self, queue: str, start: int, height: int, data: bytes) -> None:
        self._db.execute("insert into batches values (?, ?, ?, ?)", [queue, start, height, data])

    def drop_batches(self, queue: str, before: int) -> None:
        self._db.execute("delete from batches where queue = ? and start < ?", [queue, before])

    # Fetched pages that wait for the rows before them.

    def visits(self, step: str, last_row: int = 2**62, limit: int = -1) -> Iterator[bytes]:
        """A step's waiting results, in the order of its input."""
        query = "select data from visits where step = ? and row <= ? order by row, number limit ?"
        return (data for (data,) in self._db.execute(query, [step, last_row, limit]))

    def put_visits(self, step: str, visits: Iterable[tuple[int, int, bytes]]) -> None:
        self._db.executemany("insert into visits values (?, ?, ?, ?)", ((step, *visit) for visit in visits))

    def drop_visits(self, step: str, row: int, number: int) -> None:
        """Drop a step's results up to and including that page of that input row."""
        self._db.execute("delete from visits where step = ? and (row, number) <= (?, ?)", [step, row, number])

    # Failed rows.

    def failures(self, limit: int = -1) -> Iterator[Failure]:
        query = "select step, row, cause, input, page from failures order by rowid limit ?"
        for step, row, cause, input, page in self._db.execute(query, [limit]):
            cells = orjson.loads(input)
            labels = [cells.pop(name, None) for name in (_SITE, _FILE, _FILE_ROW)]
            yield Failure(step, row, cause, cells, page, *labels)

    def failures_by_site(self) -> list[tuple[str, int, str]]:
        """Each site that has failed rows, with their number and the first one's cause."""
        query = (
            f"select json_extract(input, '$.{_SITE}') as site, count(*), cause, min(rowid) from failures"
            " where json_valid(input) group by site having site not null"
        )
        return [(site, count, cause) for site, count, cause, _ in self._db.execute(query)]

    def put_failures(self, failures: Iterable[tuple[str, int | None, str, str, int | None]]) -> None:
        self._db.executemany("insert into failures values (?, ?, ?, ?, ?)", failures)

    def drop_failures(self, step: str, first_row: int) -> int:
        return self._db.execute(
            "delete from failures where step = ? and row >= ?", [step, first_row]
        ).rowcount

    def drop_group_failures(self, step: str, first_row: int, column: str, group: int) -> int:
        query = (
            "delete from failures where step = ? and row >= ? and json_valid(input)"
            " and exists (select 1 from json_each(input) where key = ? and value = ?)"
        )
        return self._db.execute(query, [step, first_row, column, group]).rowcount

    def failed_row_numbers(self, step: str) -> list[int]:
        query = "select row from failures where step = ? and row not null"
        return [row for (row,) in self._db.execute(query, [step])]

    def failed_pages(self, steps: Iterable[str]) -> set[int]:
        """The pages of the rows that failed in these steps."""
        query = "select page from failures where step = ? and page not null"
        return {page for step in steps for (page,) in self._db.execute(query, [step])}

    def move_failed_pages(self, first: int, last: int, move: Callable[[int], int]) -> None:
        """Point the failed rows whose pages are in this range at `move(page)`, called once for each page."""
        query = "select rowid, page from failures where page between ? and ?"
        found = self._db.execute(query, [first, last]).fetchall()
        moved = {page: move(page) for page in dict.fromkeys(page for _, page in found)}
        self._db.executemany(
            "update failures set page = ? where rowid = ?", ((moved[page], id) for id, page in found)
        )

    # A crawl's frontier.

    def put_links(self, step: str, links: Iterable[tuple[int, int, str]]) -> None:
        """Add to a crawl's frontier: the input row that each link descends from, its depth and its URL."""
        query = "insert into frontier (step, row, depth, url) values (?, ?, ?, ?)"
        self._db.executemany(query, ((step, *link) for link in links))

    def links(self, step: str, after: int, limit: int) -> list[tuple[int, int, int, str]]:
        """The frontier after the link with that id, oldest first: each link's id, row, depth and URL."""
        query = "select id, row, depth, url from frontier where id > ? and step = ? order by id limit ?"
        return self._db.execute(query, [after, step, limit]).fetchall()

    def drop_links(self, ids: Iterable[int]) -> None:
        self._db.executemany("delete from frontier where id = ?", ((id,) for id in ids))

    def spider(self, step: str) -> SpiderStore:
        return SpiderStore(self._db, step)

    # Keys that steps have met.

    def put_marks(self, step: str, marks: list[str], *, stored: bool) -> None:
        """Note that an incremental step's rows were stored, or failed. One failure outweighs the rest.

        A mark is a row's key and version, as JSON text.
        """
        query = (
            "insert into marks select ?, value, ? from json_each(?) where true"
            " on conflict do update set stored = stored and excluded.stored"
        )
        self._db.execute(query, [step, stored, orjson.dumps(sorted(marks)).decode()])

    def stored_marks(self, step: str) -> Iterator[list[str]]:
        """The key and version of each of the step's rows that reached its sinks."""
        found = self._db.execute("select mark from marks where step = ? and stored", [step])
        batches = iter(lambda: ",".join(chain.from_iterable(found.fetchmany(250))), "")
        return chain.from_iterable(orjson.loads(f"[{batch}]") for batch in batches)

    def failed_marks(self, step: str) -> set[str]:
        found = self._db.execute("select mark from marks where step = ? and not stored", [step])
        return {mark for (mark,) in found}

    def has_marked(self, step: str, key: str) -> bool:
        """Whether a row with this key was stored or failed, in any version."""
        start = orjson.dumps([key]).decode()[:-1]
        query = "select 1 from marks where step = ? and mark between ? and ?"
        return bool(self._db.execute(query, [step, start + ",", start + "-"]).fetchone())

    def put_taken(self, sink: str, step: str, rows: Iterable[tuple[str, str]]) -> None:
        """Note the mark and digest of each row of a step that a sink has written as it went."""
        self._create_taken()
        self._db.executemany("insert into taken values (?, ?, ?, ?)", ((sink, step, *row) for row in rows))

    def taken(self, sink: str, step: str) -> Iterator[list[tuple[str, str]]]:
        """In batches, in the order in which they were written."""
        self._create_taken()
        query = "select mark, digest from taken where sink = ? and step = ? order by rowid"
        found = self._db.execute(query, [sink, step])
        while rows := found.fetchmany(50_000):
            yield rows

    def drop_taken(self, sink: str) -> None:
        self._create_taken()
        self._db.execute("delete from taken where sink = ?", [sink])

    def _create_taken(self) -> None:
        self._db.execute("create table if not exists taken (sink text, step text, mark text, digest text)")

    def first_seen(self, step: str, keys: Iterable[str]) -> list[bool]:
        """Add text keys to a step's set, and tell for each whether it was new to it."""
        table = f'"seen {step.encode().hex()}"'
        if not self._db.in_transaction:
            self._db.execute("begin")
        self._db.execute(f"create table if not exists {table} (key text primary key) without rowid")
        # SQLite's JSON reader ends a text at a NUL. Sorted keys reach the tree page by page.
        texts = [key.replace("\x01", "\x011").replace("\x00", "\x010") for key in keys]
        query = (
            f"insert or ignore into {table} select value from json_each(?) order by value returning key, 1"
        )
        new = dict(self._db.execute(query, [orjson.dumps(list(set(texts))).decode()]))
        return [text in new and bool(new.pop(text)) for text in texts]

    # The request log.

    def create_request_log(self) -> None:
        for statement in _REQUEST_LOG:
            self._db.execute(statement)

    def has_request_log(self) -> bool:
        return bool(self._db.execute("select 1 from sqlite_master where name = 'kept'").fetchone())

    def index_request_log(self) -> None:
        """Call it before looking requests up. Most runs are never read again, so they go without."""
        self._db.execute("create index if not exists kept_requests on kept (request, step, row, number)")
        self._db.execute("create index if not exists recalled_keys on recalled (step, key)")

    def log_request(self, request: LoggedRequest) -> None:
        self._db.execute("insert into kept values (?, ?, ?, ?, ?, ?, ?, ?)", request)

    def logged_requests(self) -> Iterator[LoggedRequest]:
        return map(LoggedRequest._make, self._db.execute("select * from kept"))

    def find_request(self, request: str, step: str, row: int, number: int) -> LoggedRequest | None:
        """Of equal requests, the one made at the same place; else a good one of that step; else any."""
        select = "select * from kept where request = ?"
        same_place = f"{select} and step = ? and row = ? and number = ?"
        found = (
            self._db.execute(same_place, [request, step, row, number]).fetchone()
            or self._db.execute(f"{select} and step = ? and good limit 1", [request, step]).fetchone()
            or self._db.execute(f"{select} order by good desc limit 1", [request]).fetchone()
        )
        return LoggedRequest(*found) if found else None

    def request_at(self, step: str, row: int, number: int) -> LoggedRequest | None:
        self._db.execute("create index if not exists kept_places on kept (step, row, number)")
        query = "select * from kept where step = ? and row = ? and number = ?"
        found = self._db.execute(query, [step, row, number]).fetchone()
        return LoggedRequest(*found) if found else None

    def requests_beginning(self, stem: str, mark: str, limit: int) -> list[LoggedRequest]:
        """The requests that are `stem`, alone or followed by the control character `mark` and more."""
        query = "select * from kept where request >= ? and request < ? limit ?"
        return list(
            map(LoggedRequest._make, self._db.execute(query, [stem, stem + chr(ord(mark) + 1), limit]))
        )

    def requests_of_pages(self, pages: list[int]) -> dict[int, str]:
        self._db.execute("create index if not exists kept_pages on kept (page)")
        query = "select page, request from kept where page in (select value from json_each(?))"
        return dict(self._db.execute(query, [orjson.dumps(pages).decode()]))

    def requested_pages(self, step: str, limit: int) -> list[tuple[str, int]]:
        """A step's first requests that gave a page, each with that page."""
        query = "select request, page from kept where step = ? and page not null order by row, number limit ?"
        return self._db.execute(query, [step, limit]).fetchall()

    def has_requested_pages(self) -> bool:
        return bool(self._db.execute("select 1 from kept where page not null").fetchone())

    def count_reused_pages(self) -> int:
        return int(self._db.execute("select count(*) from kept where reused and page not null").fetchone()[0])

    def log_known_keys(self, keys: Iterable[Sequence[str]]) -> None:
        """Note what incremental steps found to be known: each with its step, key and version."""
        self._db.executemany("insert into recalled values (?, ?, ?)", keys)

    def logged_known_keys(self) -> Iterator[tuple[str, str, str]]:
        return self._db.execute("select * from recalled")

    def known_versions(self, step: str, keys: Iterable[str]) -> list[str | None]:
        """The version under which the step knew each key in this run, or None if it was new."""
        query = "select version from recalled where step = ? and key = ?"
        return [(self._db.execute(query, [step, key]).fetchone() or [None])[0] for key in keys]

    def shorten_request_log(self, most: int) -> None:
        """Keep only that many of the latest requests, and no keys."""
        self._db.execute("delete from kept where rowid <= (select max(rowid) from kept) - ?", [most])
        self._db.execute("delete from recalled where rowid > 0")
        self.listings.shorten(most)

    def drop_requests_of_pages(self, first: int, last: int) -> None:
        self._db.execute("delete from kept where page between ? and ?", [first, last])

    # Freeing space. Both commit.

    def drop_request_log(self) -> None:
        drop_spider_tables(self._db)
        self._db.executescript("drop table if exists kept; drop table if exists recalled; vacuum")

    def forget_work(self) -> None:
        """Free what only an unfinished run needs."""
        seen = self._db.execute(
            "select name from sqlite_master where name like 'seen %' or name = 'taken'"
        ).fetchall()
        for (name,) in seen:
            self._db.execute(f'drop table "{name}"')
        self._db.executescript("delete from batches; delete from visits; delete from frontier;")
        if self._db.execute("pragma freelist_count").fetchone()[0] > 1000:
            self._db.execute("vacuum")


def _as_json(value: object) -> Any:
    """Teaches orjson our own types. msgspec's encoder would refuse subclasses of str in a step's state."""
    if isinstance(value, Struct):
        return dict(zip(value.__struct_encode_fields__, structs.astuple(value), strict=True))
    if isinstance(value, tuple):
        return list(value)
    raise TypeError

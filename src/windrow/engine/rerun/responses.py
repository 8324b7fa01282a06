"""What each request of a run was answered with, so that a retry or a replay need not ask again."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from windrow.engine.history.folders import LEDGER_FILE, PAGES_FOLDER
from windrow.errors import WindrowError
from windrow.language import tr

# It stands for a credential, both in a request's key and throughout an exported run.
REDACTED = "REDACTED"
TABLES = {
    "kept": "request text, step text, row integer, number integer, good integer, page integer, visit blob, "
    "reused integer",
    "recalled": "step text, key text, version text",
}


@dataclass(frozen=True, slots=True)
class Answer:
    good: bool
    page: int | None
    visit: bytes | None  # all of it, if it has no page: a download, or a request that got no response


def prepare(db: sqlite3.Connection) -> None:
    for table, columns in TABLES.items():
        db.execute(f"create table if not exists {table} ({columns})")


def reused_pages(db: sqlite3.Connection) -> int:
    return int(db.execute("select count(*) from kept where reused and page not null").fetchone()[0])


class KeptRun:
    """An earlier run, as far as its pages are still there."""

    def __init__(self, folder: Path) -> None:
        self.pages = folder / PAGES_FOLDER
        gone = WindrowError(
            tr(
                "The pages of that run are no longer kept. Run the flow anew.",
                "该次运行的页面已不再保留。请重新运行流程。",
            )
        )
        if not (folder / LEDGER_FILE).exists():
            raise gone
        self.db = sqlite3.connect(folder / LEDGER_FILE, timeout=30, isolation_level=None)
        tables = {name for (name,) in self.db.execute("select name from sqlite_master")}
        query = "select 1 from kept where page not null"
        if "kept" not in tables or (self.db.execute(query).fetchone() and not self.pages.is_dir()):
            self.db.close()
            raise gone
        # Made only now, since most runs are never looked at again.
        self.db.execute("create index if not exists kept_requests on kept (request, step, row, number)")
        self.db.execute("create index if not exists recalled_keys on recalled (step, key)")

    def answer(self, request: str, step: str, row: int, number: int) -> Answer | None:
        """The same request may have been made several times: the one in the same place is meant."""
        select = "select good, page, visit from kept where request = ?"
        found = (
            self.db.execute(
                f"{select} and step = ? and row = ? and number = ?", [request, step, row, number]
            ).fetchone()
            or self.db.execute(f"{select} and step = ? and good limit 1", [request, step]).fetchone()
            or self.db.execute(f"{select} order by good desc limit 1", [request]).fetchone()
        )
        return Answer(*found) if found else None

    def failed_pages(self, steps: Sequence[str]) -> set[int]:
        query = "select page from failures where step = ? and page not null"
        return {page for step in steps for (page,) in self.db.execute(query, [step])}

    def requests(self, step: str, limit: int) -> Iterator[tuple[str, int]]:
        query = "select request, page from kept where step = ? and page not null order by row, number limit ?"
        return self.db.execute(query, [step, limit])

    def recalled(self, step: str, keys: Sequence[str]) -> list[str | None]:
        query = "select version from recalled where step = ? and key = ?"
        return [(self.db.execute(query, [step, key]).fetchone() or [None])[0] for key in keys]

    def close(self) -> None:
        self.db.close()

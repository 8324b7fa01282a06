"""The ledger's table of pagers that have ended."""

import sqlite3
from typing import Any, NamedTuple

from windrow.engine.audit.coverage import NAMED_LISTINGS, Coverage, Listing

# How a list went: its records, and what came after the last.
Course = tuple[int, str]
_LISTING = "url, pages, found, listed, listed_pages, rough, short, reason, repeats, unchecked"
_TABLE = f"""
create table if not exists listings (step text, row integer, key integer, {_LISTING},
    now_found, now_ending, usual_found, usual_ending, again_from, primary key (step, row)) without rowid
"""


class Ended(NamedTuple):
    step: str
    row: int  # of the step's input, from 0
    key: int  # the same for the same list in any run
    listing: Listing
    now: Course
    usual: Course | None  # when it was last read to its end, in this run or before
    again_from: int | None  # the first page that a retry must request anew


class ListingLog:
    """A run that has no pager, or is of release 0.1.0, lacks the table."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def create(self) -> None:
        self._db.execute(_TABLE)
        self._db.execute("create index if not exists listing_keys on listings (step, key)")

    def put(self, ended: Ended) -> None:
        step, row, key, listing, now, usual, again_from = ended
        values = [step, row, key, *vars(listing).values(), *now, *(usual or (None, None)), again_from]
        self._db.execute(f"replace into listings values ({', '.join('?' * len(values))})", values)

    def usual(self, step: str, key: int, *, accepted: bool) -> Course | None:
        """How the list went when it was last whole. In a run that the user accepted, every list was."""
        columns = "now_found, now_ending" if accepted else "usual_found, usual_ending"
        found = self._select(f"select {columns} from listings where step = ? and key = ? limit 1", step, key)
        return found[0] if found and found[0][0] is not None else None

    def is_doubted(self, step: str, row: int, number: int) -> bool:
        """Whether that page may be the reason why its list fell short."""
        query = "select 1 from listings where step = ? and row = ? and again_from <= ?"
        return bool(self._select(query, step, row, number))

    def forgive(self, step: str, first_row: int, last_row: int = 2**62) -> None:
        """The lists of these rows do not fall short, since a later step did not want all of them."""
        query = "update listings set short = 0, again_from = null where step = ? and row between ? and ?"
        self._select(query, step, first_row, last_row)

    def shorten(self, most: int) -> None:
        """Keep only that many of each step's latest."""
        newest = "select max(row) from listings as other where other.step = listings.step"
        self._select(f"delete from listings where row <= ({newest}) - ?", most)

    def coverage(self) -> dict[str, Coverage]:
        """By step."""
        by_records, by_pages = "filter (where listed)", "filter (where listed is null and listed_pages)"
        totals = self._select(
            f"select step, count(*), total(found) {by_records}, total(listed), total(rough) {by_records},"
            f" total(pages) {by_pages}, total(listed_pages) {by_pages},"
            " total(listed is null and listed_pages is null), total(short), total(repeats)"
            " from listings where pages group by step"
        )
        found = {}
        for step, *numbers in totals:
            listings, read, listed, rough, pages, listed_pages, uncounted, short, repeats = map(int, numbers)
            query = (
                f"select {_LISTING} from listings where step = ? and pages order by short desc, row limit ?"
            )
            first = [Listing(*each) for each in self._select(query, step, NAMED_LISTINGS)]
            for each in first:
                each.rough, each.short, each.unchecked = map(bool, (each.rough, each.short, each.unchecked))
            found[step] = Coverage(
                listings, read, listed, bool(rough), pages, listed_pages, uncounted, short, first, repeats
            )
        return found

    def _select(self, query: str, *values: object) -> list[Any]:
        exists = self._db.execute("select 1 from sqlite_master where name = 'listings'").fetchone()
        return self._db.execute(query, values).fetchall() if exists else []

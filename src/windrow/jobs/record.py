"""What a job's ledger says of its run: where it stands among its entries, and what they have done."""

from dataclasses import dataclass
from dataclasses import field as data_field
from typing import Any

from msgspec import field

from windrow.engine.history.record import Record, StoredResult
from windrow.engine.history.states import FINISHED, Status
from windrow.steps.delivery import Delivery

# How many entries and deliveries a record lists. The log has all of them.
_LISTED = 500


@dataclass
class Round:
    """Where a `for_each` stood."""

    number: int  # from 1
    cells: dict[str, str]  # the first of its row, with credentials hidden
    earlier_rows: int  # that the rounds before it gave


@dataclass
class EntryRun:
    id: str
    status: Status
    seconds: float
    message: str = ""
    run: str | None = None  # the id of the flow's or job's own run
    rows: int | None = None
    round: Round | None = None


@dataclass(kw_only=True)
class StoredJobResult(StoredResult):
    entries: list[EntryRun] = data_field(default_factory=list)
    variables: dict[str, str] = data_field(default_factory=dict)
    resumable: bool = False  # it ended at an entry, from which it can go on


@dataclass
class Totals:
    """The job's own time, and the sums over the flows that it ran."""

    seconds: float = 0.0
    pages: int = 0
    rows: int = 0
    failed: int = 0


@dataclass(frozen=True)
class Gathered:
    """What an entry has given, over its rounds."""

    pages: int = 0
    rows: int = 0
    failed: int = 0
    size: int = 0  # of the file that keeps its rows


class JobRecord(Record, kw_only=True):
    wired_variables: dict[str, Any] = field(default_factory=dict, name="variables")  # as `to_wire` gives them
    pending: list[str] = field(default_factory=list)  # entries still to visit; the one at work is the last
    round: int = 0  # of a for_each, the rows that are done
    gathered: Gathered = field(default_factory=Gathered)  # by those rounds
    child: str = ""  # the id for the run of the entry at work
    counted: tuple[str | None, Totals] = field(default_factory=lambda: (None, Totals()))  # the last such run
    faults: dict[str, tuple[Status, str]] = field(default_factory=dict)  # by entry, with the message
    entries: list[EntryRun] = field(default_factory=list)
    deliveries: list[Delivery] = field(default_factory=list)
    totals: Totals = field(default_factory=Totals)
    result: StoredJobResult | None = None

    def add_entry(self, entry: EntryRun) -> None:
        self.entries = [*self.entries, entry][-_LISTED:]

    def add_child_run(self, result: StoredResult) -> None:
        """Count the run of the entry at work. One that was resumed reports all again, but counts once."""
        before = self.counted
        counted = before[1] if before[0] == self.child else Totals()
        self.totals.pages += result.pages - counted.pages
        self.totals.rows += result.rows - counted.rows
        self.totals.failed += result.failed - counted.failed
        self.counted = self.child, Totals(pages=result.pages, rows=result.rows, failed=result.failed)
        if result.status in FINISHED and self.counted != before:
            placed = [each for each in result.deliveries if not each.waiting]
            self.deliveries = [*self.deliveries, *placed][-_LISTED:]

"""What writing to any database involves: receipts for exactly-once, and staging for `replace`."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import polars as pl

from windrow.errors import Refusal
from windrow.flow.workspace import require_format, write_atomically
from windrow.language import tr
from windrow.tables.databases.address import Address
from windrow.tables.databases.journal import Journal
from windrow.tables.databases.names import choose, clip, digest, retired
from windrow.tables.frames import HIDDEN

Mode = Literal["append", "replace", "upsert", "insert_new", "sync", "history"]
Parts = Mapping[str, pl.DataFrame]  # rows by the table that they are meant for

POSITION = f"{HIDDEN}position"  # how many rows the step had received before this one
GONE = f"{HIDDEN}gone"  # rows that have this column stand for keys to remove
IDENTITY = f"{HIDDEN}identity"
FORMAT = 1


@dataclass(frozen=True)
class Job:
    """One step's writing, in one run."""

    token: str  # tells it from every other
    mode: Mode
    key: Sequence[str]
    indexes: Sequence[Sequence[str]]
    alter: bool
    dry: bool
    started: datetime
    scratch: Path
    warn: Callable[[str], None]
    documents: set[str] = field(default_factory=set)  # the columns that have come with `DOCUMENTS_MARK`


@dataclass
class Receipt:
    """What became of the rows from position `start` up to `end`. It is committed together with them."""

    start: int
    end: int
    counts: Counter[str] = field(default_factory=Counter)
    rejected: dict[int, str] = field(default_factory=dict)
    answers: dict[int, list[int | None]] = field(default_factory=dict)  # such as a row's generated key

    def dump(self) -> str:
        answers = [self.answers] if self.answers else []
        return json.dumps([FORMAT, self.start, self.end, self.counts, self.rejected, *answers])

    @classmethod
    def load(cls, text: str) -> Self:
        version, start, end, counts, rejected, *more = json.loads(text)
        require_format(Path("_windrow_marks"), version, FORMAT)
        answers = {int(at): numbers for at, numbers in (more[0] if more else {}).items()}
        return cls(start, end, Counter(counts), {int(at): why for at, why in rejected.items()}, answers)


@dataclass
class TableNotes:
    """What a resumed run must know of a table. Each is noted before the database hears of it."""

    target: str
    columns: dict[str, str] = field(default_factory=dict)  # the table's name for each column of the rows
    made: list[str] = field(default_factory=list)  # columns that this run added
    written: bool = False
    swapping: bool = False
    # For `replace`, where there can be no staging table: the size of the file that holds the rows instead.
    spooled: int | None = None
    replaced: bool = False  # that file's rows are in place
    moment: str | None = None  # for `history`: when this run's versions begin


class Lookup(NamedTuple):
    """What a table would make of some rows."""

    rows: pl.DataFrame  # those that it can take: `POSITION`, and an `IDENTITY` that equal keys share
    stored: pl.DataFrame  # at least those of their keys that it has, as `Store.current` gives them
    faults: dict[int, str]


def is_working_table(name: str) -> bool:
    """Whether a table holds a run's receipts, or rows that are staged or wait."""
    return bool(re.search(r"^_windrow_|_waiting_[0-9a-f]{12,}$", name))


def cell_fault(column: str, value: str | None, why: str) -> str:
    if value is None:
        return tr(f'column "{column}" {why}', f"列“{column}”{why}")
    shown = value[:200].replace("\0", "\\0")
    return tr(f'column "{column}": "{shown}" {why}', f"列“{column}”：“{shown}”{why}")


class Store:
    """The tables that one step writes."""

    longest_name = 63
    names_ignore_case = False

    def __init__(self, address: Address, job: Job) -> None:
        self.address = address
        self.job = job
        self.marks = f"_windrow_marks_{job.token}"
        self.notes: dict[str, TableNotes] = {}
        self.finished = False
        self.journal = Journal(job.scratch)
        self.trying = False  # in a dry job: write where the database can take it back, to hear its objections
        self._path = job.scratch / "tables.json"
        if self._path.exists():
            stored = json.loads(self._path.read_bytes())
            require_format(self._path, stored["format"], FORMAT)
            self.notes = {name: TableNotes(**notes) for name, notes in stored["tables"].items()}
            self.finished = stored["finished"]

    def save_notes(self) -> None:
        if not self.job.dry:
            tables = {name: asdict(notes) for name, notes in self.notes.items()}
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(
                self._path, json.dumps({"format": FORMAT, "tables": tables, "finished": self.finished})
            )

    def noted(self, wanted: str) -> TableNotes:
        if wanted not in self.notes:
            given = {name: notes.target for name, notes in self.notes.items()}
            name = choose(wanted, self.tables(), given, self.longest_name, self.names_ignore_case)
            if name.lower() != wanted.lower():
                self.job.warn(
                    tr(
                        f'Table "{wanted}" is stored as "{name}": the database cannot take that name here.',
                        f"表“{wanted}”保存为“{name}”：数据库在此处无法使用原名。",
                    )
                )
            self.notes[wanted] = TableNotes(name)
            self.save_notes()
        return self.notes[wanted]

    def destination(self, notes: TableNotes) -> str:
        """Where the rows go while the run lasts."""
        if self.job.mode != "replace":
            return notes.target
        return f"_windrow_new_{digest(notes.target)}{self.job.token}"

    def require_intact(self, consumed: int, marked: int) -> None:
        """Refuse to go on if rows that were written are no longer there."""
        tables = self.tables()
        gone = any(
            notes.written and notes.spooled is None and self.destination(notes) not in tables
            for notes in self.notes.values()
        )
        if not self.finished and (gone or marked < consumed):
            cause = tr(
                "the rows that this run wrote before it stopped are no longer there. Start a new run.",
                "本次运行在中断前写入的行已不存在。请重新运行，不要续跑。",
            )
            raise Refusal(str(self.address.error(cause)))

    def finish(self) -> None:
        """No more rows will come."""
        self.finished = True
        self.save_notes()
        self.drop_receipts()

    def _waiting_prefix(self, notes: TableNotes) -> str:
        return f"{clip(notes.target, 30)}_waiting_{digest(notes.target)}"

    def hold(self, notes: TableNotes) -> str | None:
        """Leave the staged rows beside the table. Returns their table's name, if there are any."""
        waiting = self._waiting_prefix(notes) + self.job.token
        self._drop_waiting(notes, but=waiting)
        if self.destination(notes) in self.tables():
            self.rename(self.destination(notes), waiting)
        return waiting if waiting in self.tables() else None

    def put_in_place(self, notes: TableNotes) -> None:
        """Replace the table by what was staged. Safe to repeat."""
        tables = self.tables()
        names = [self.destination(notes), self._waiting_prefix(notes) + self.job.token]
        staged = self.staged(notes)
        if not staged and notes.written and not notes.swapping:
            raise self.address.error(
                tr(
                    f'the rows that waited to replace "{notes.target}" are gone. A later run removes them.',
                    f"等待替换“{notes.target}”的行已不存在。之后的运行会清除它们。",
                )
            )
        notes.swapping = True
        self.save_notes()
        if staged and notes.target not in tables:
            self.rename(staged, notes.target)
        elif staged or (notes.target in tables and not notes.written):
            self.swap(notes, staged)
        self._drop_waiting(notes)
        for name in names:
            self.drop(name)
            self.drop(retired(name))

    def try_replacing(self, notes: TableNotes) -> None:
        """Raise if the table would refuse the staged rows. It stays as it is."""

    def staged(self, notes: TableNotes) -> str | None:
        """The table that holds the rows for `replace`, if one does."""
        names = [self.destination(notes), self._waiting_prefix(notes) + self.job.token]
        return next((name for name in names if name in self.tables()), None)

    def _drop_waiting(self, notes: TableNotes, but: str = "") -> None:
        for name in self.tables():
            if name.startswith(self._waiting_prefix(notes)) and name != but:
                self.drop(name)

    def discard(self) -> None:
        self.drop_receipts()
        if self.job.mode == "replace":
            for notes in self.notes.values():
                self.drop(self.destination(notes))
                self.drop(retired(self.destination(notes)))
                self.drop(self._waiting_prefix(notes) + self.job.token)

    def receipts(self) -> list[Receipt]:
        raise NotImplementedError

    def drop_receipts(self) -> None:
        raise NotImplementedError

    def write(self, parts: Parts, start: int, end: int, settled: int) -> list[Receipt]:
        """Store the rows at these positions, with receipts. Those that end by `settled` may be dropped."""
        raise NotImplementedError

    def known(self, wanted: str, rows: pl.DataFrame) -> list[int]:
        """The positions of the rows whose key the table, or an earlier one of the rows, has."""
        raise NotImplementedError

    def look_up(self, wanted: str, rows: pl.DataFrame) -> Lookup:
        raise NotImplementedError

    def current(
        self, wanted: str, columns: Sequence[str], among: Mapping[str, Sequence[Any]]
    ) -> Iterator[pl.DataFrame]:
        """These columns of the rows that no later version has closed. `among` only spares reading others."""
        raise NotImplementedError

    def create_empty(self, wanted: str, columns: Sequence[str]) -> None:
        raise NotImplementedError

    def swap(self, notes: TableNotes, staged: str | None) -> None:
        """At one stroke, give an existing table the staged rows, or none."""
        raise NotImplementedError

    def tables(self) -> list[str]:
        raise NotImplementedError

    def is_ours(self, table: str) -> bool:
        """Whether Windrow may have created the table."""
        return True

    def has_defaults(self, table: str) -> bool:
        """Whether leaving a column out may store something other than null."""
        return False

    def height(self, table: str) -> int:
        raise NotImplementedError

    def rename(self, table: str, name: str) -> None:
        raise NotImplementedError

    def drop(self, table: str) -> None:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

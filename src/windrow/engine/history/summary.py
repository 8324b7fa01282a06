"""What is known of a run without opening its ledger: a summary, a log, and whether it is alive."""

import io
import os
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec
from filelock import FileLock, Timeout

from windrow.engine.history.record import Doubt, Repair, StoredResult
from windrow.engine.history.states import STATES, Action, State
from windrow.engine.history.stopping import STOP_FILE, requested_stop
from windrow.engine.runtime.checkpoint import RESULT_STEP
from windrow.engine.runtime.ledger import LEDGER_FILE, Ledger
from windrow.engine.runtime.progress import Progress
from windrow.errors import WindrowError
from windrow.flow.credentials import CREDENTIAL, hide_passwords
from windrow.flow.held_files import patiently
from windrow.flow.values import masked
from windrow.flow.workspace import require_format, write_atomically
from windrow.language import language, tr

SUMMARY_FORMAT = 1
SUMMARY_FILE = "summary.json"
LOG_FILE = "log.txt"
_ALIVE_FILE = "alive"  # locked by the process that works on the run
_SAVE_SECONDS = 1.0
_LOG_SECONDS = 60.0


@dataclass
class Measure:
    """The rows that left one step, for later runs to compare theirs with."""

    recipe: str  # equal only if the step and all before it are
    inputs: str  # equal only if the files that the flow read are
    rows: int
    filled: dict[str, int]  # by column, the cells that are not null
    kinds: dict[str, dict[str, int]] = field(default_factory=dict)  # by column, those counted of each kind


@dataclass
class RunInfo:
    """A line of the history. The counts of a run that is under way are at most a few seconds old."""

    id: str
    flow: str  # the file, relative to the workspace if it is inside
    state: State
    started: str  # in ISO form, with the offset
    kind: Literal["flow", "job"] = "flow"
    action: Action = "run"  # never "resume": a resumed run keeps its own
    by: str = ""  # what started it: "schedule NAME", "job ID", "api", or nothing for a person
    version: str = ""  # a digest of the file's text
    params: dict[str, str] = field(default_factory=dict)  # with credentials hidden
    seconds: float = 0.0
    pages: int = 0
    rows: int = 0
    failed: int = 0
    rate: float = 0.0
    waiting_for: str | None = None
    problems: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    repairs: list[Repair] = field(default_factory=list)
    held: bool = False  # a result waits beside the old one
    accepted: bool = False
    origin: str = ""  # the run whose pages a retry or a replay goes back to
    language: str = field(default="", repr=False)  # of its texts; empty if it is unknown, or both
    entry_names: dict[str, str] = field(default_factory=dict, repr=False)  # a job's, by made-up id
    measures: dict[str, Measure] = field(default_factory=dict, repr=False)
    process: int = field(default=0, repr=False)
    format: int = field(default=SUMMARY_FORMAT, repr=False)

    @property
    def good(self) -> bool:
        """Whether later runs may be held to this one. A few failed rows do not spoil it."""
        nearly = self.state == "incomplete" and not self.doubts and 0 < 10 * self.failed < self.rows
        return self.state == "complete" or self.accepted or nearly

    def with_names(self, problem: str) -> str:
        """A problem as people should read it: by its entry's name, not by an id such as flow_2."""
        id, colon, rest = problem.partition(": ")
        return self.entry_names.get(id, id) + colon + rest


_DECODER = msgspec.json.Decoder(RunInfo)


def shown_params(params: Mapping[str, str]) -> dict[str, str]:
    """Parameters with their credentials hidden."""
    return {
        name: "***" if CREDENTIAL.search(name) else hide_passwords(masked(value))
        for name, value in params.items()
    }


def read_summary(folder: Path | str) -> RunInfo | None:
    """A run's summary with its state as it is now: if its process is gone, it is not running."""
    info = summary_as_written(folder)
    if info and info.state == "running" and not is_held(Path(folder, _ALIVE_FILE)):
        info = summary_as_written(folder)  # it may just have ended
        if info and info.state == "running":
            info.state, info.rate, info.waiting_for = "interrupted", 0.0, None
            info.problems = [
                tr("The run's process ended without finishing it.", "运行的进程在完成之前已退出。")
            ]
            _take_last_counts(Path(folder), info)
    if info and info.state == "interrupted" and (stop := requested_stop(Path(folder, STOP_FILE))):
        info.state, info.problems = stop, []
    return info


def _take_last_counts(folder: Path, info: RunInfo) -> None:
    """The summary of a run that was killed is older than its last checkpoint."""
    if not (folder / LEDGER_FILE).exists():
        return
    with suppress(sqlite3.Error, WindrowError), closing(Ledger(folder / LEDGER_FILE)) as ledger:
        checkpoint = ledger.checkpoint()
        if result := checkpoint.queues.get(f"{RESULT_STEP}#0"):
            info.pages, info.rows = checkpoint.pages.stored, result.tail
            info.failed = sum(each.unhandled for each in checkpoint.flow_counts().values())


def summary_as_written(folder: Path | str) -> RunInfo | None:
    try:
        # In a long listing, making a Path for each would take longer than reading it.
        with patiently(lambda: io.FileIO(f"{folder}{os.sep}{SUMMARY_FILE}")) as file:
            info = _DECODER.decode(file.read())
    except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
        return None
    if info.format != SUMMARY_FORMAT:
        require_format(Path(folder, SUMMARY_FILE), info.format, SUMMARY_FORMAT)
    return info


def write_summary(folder: Path, info: RunInfo) -> None:
    with suppress(OSError):  # a full disk must not end the run here
        write_atomically(folder / SUMMARY_FILE, msgspec.json.encode(info).decode())


def is_held(lock: Path) -> bool:
    """Whether a live process has the lock. Those who ask take turns, so as not to see each other."""
    if not lock.parent.is_dir():
        return False
    try:
        with FileLock(lock.with_name("asking")), FileLock(lock, blocking=False):
            return False
    except Timeout:
        return True


class Journal:
    """Keeps the summary and the log of a run that is under way."""

    def __init__(self, folder: Path, info: RunInfo) -> None:
        self.folder, self.info = folder, info
        self._earlier = info.seconds
        self._saved = self._logged = time.monotonic()

    @contextmanager
    def alive(self, *, resumed: bool) -> Iterator[None]:
        """Mark the run as running, by a lock that the system frees however the process ends."""
        with FileLock(self.folder / _ALIVE_FILE):
            self.info.state, self.info.process, self.info.problems = "running", os.getpid(), []
            is_mixed = resumed and self.info.language != language.get()
            self.info.language = "" if is_mixed else language.get()
            write_summary(self.folder, self.info)
            self.log(tr("Resumed.", "继续运行。") if resumed else tr("Started.", "开始运行。"))
            yield

    def log(self, message: str) -> None:
        with suppress(OSError), (self.folder / LOG_FILE).open("a", encoding="utf-8") as file:
            file.write(f"{datetime.now():%Y-%m-%d %H:%M:%S} " + "\n    ".join(message.splitlines()) + "\n")

    def advance(self, progress: Progress) -> None:
        info, now = self.info, time.monotonic()
        info.pages, info.rows, info.failed = progress.pages, progress.rows, progress.failed
        info.seconds, info.rate = self._earlier + progress.seconds, progress.rate
        info.waiting_for = progress.waiting_for
        if now > self._saved + _SAVE_SECONDS:
            self._saved = now
            write_summary(self.folder, info)
        if now > self._logged + _LOG_SECONDS:
            self._logged = now
            self.log(totals(info))

    def end(self, result: StoredResult) -> None:
        info = self.info
        info.state, info.seconds, info.rate, info.waiting_for = result.status, result.seconds, 0.0, None
        info.pages, info.rows, info.failed = result.pages, result.rows, result.failed
        info.problems, info.doubts, info.repairs = result.problems, result.doubts, result.repairs
        info.held = any(each.waiting for each in result.deliveries)
        write_summary(self.folder, info)
        for line in (
            *(tr(f"Warning: {each}", f"警告：{each}") for each in result.warnings),
            *result.problems,
        ):
            self.log(line)
        for line in result.counts_of_sites():
            self.log(line)
        for each in (each for each in result.deliveries if not each.waiting):
            self.log(str(each))
        self.log(f"{STATES[info.state]}: {totals(info)}")


def totals(info: RunInfo) -> str:
    return tr(
        f"{info.pages:,} pages, {info.rows:,} rows, {info.failed:,} failed, {info.seconds:,.1f} s",
        f"{info.pages:,} 页，{info.rows:,} 行，{info.failed:,} 行失败，{info.seconds:,.1f} 秒",
    )

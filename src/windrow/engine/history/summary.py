"""What is known of a run without opening its ledger: a summary, a log, and whether it is alive."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
from filelock import FileLock, Timeout

from windrow.flow.credentials import CREDENTIAL, hide_passwords
from windrow.flow.values import masked
from windrow.flow.workspace import require_format, write_atomically
from windrow.language import Text, counted, tr

if TYPE_CHECKING:
    from windrow.engine.history.result import Result
    from windrow.engine.runtime.coordinator import Progress

SUMMARY_FORMAT = 1
SUMMARY_FILE = "summary.json"
LOG_FILE = "log.txt"
STOP_FILE = "stop"  # in a run's folder, it asks the run to stop as Ctrl-C does
CANCEL = "cancel"  # as the stop file's text, it makes the stop a cancellation rather than a pause
_SAVE_SECONDS = 1.0
_LOG_SECONDS = 60.0

State = Literal["queued", "running", "paused", "cancelled", "interrupted", "failed", "incomplete", "complete"]
FINISHED = ("complete", "incomplete")
STATES: dict[State, Text] = {
    "queued": Text("queued", "排队中"),
    "running": Text("running", "运行中"),
    "paused": Text("paused", "已暂停"),
    "cancelled": Text("cancelled", "已取消"),
    "interrupted": Text("interrupted", "已中断"),
    "failed": Text("failed", "失败"),
    "incomplete": Text("incomplete", "不完整"),
    "complete": Text("complete", "完成"),
}


@dataclass
class Measure:
    """The rows that left one step, for later runs to compare theirs with."""

    recipe: str  # equal only if the step and all before it are
    inputs: str  # equal only if the files that the flow read are
    rows: int
    filled: dict[str, int]  # by column, the cells that are not null


@dataclass
class Repair:
    """A selector that finds on the new pages what the old one found on the old."""

    step: str
    field: str | None  # None for `each`
    old: str
    new: str
    samples: list[str]

    def __str__(self) -> str:
        name = f"{self.step}: {self.field or 'each'}"
        return tr(
            f'{name}: "{self.new}" finds what "{self.old}" used to.',
            f"{name}：“{self.new}”能找到“{self.old}”以前找到的内容。",
        )


@dataclass
class Doubt:
    """A way in which a run's rows fall far short of those of the good runs before it."""

    step: str
    column: str | None  # None if it is the number of rows
    message: str


@dataclass
class RunInfo:
    """A line of the history. The counts of a run that is under way are at most a few seconds old."""

    id: str
    flow: str  # the file, relative to the workspace if it is inside
    state: State
    started: str  # in ISO form, with the offset
    kind: Literal["flow", "job"] = "flow"
    action: str = "run"  # or "retry" or "replay"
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
    measures: dict[str, Measure] = field(default_factory=dict, repr=False)
    process: int = field(default=0, repr=False)
    format: int = field(default=SUMMARY_FORMAT, repr=False)

    @property
    def good(self) -> bool:
        """Whether later runs may be held to this one. A few failed rows do not spoil it."""
        nearly = self.state == "incomplete" and not self.doubts and 10 * self.failed < self.rows
        return self.state == "complete" or self.accepted or nearly


def short_id(run: str) -> str:
    """The part of a run's folder name that users type."""
    return run.rpartition("-")[2]


def shown_params(params: Mapping[str, str]) -> dict[str, str]:
    return {
        name: "***" if CREDENTIAL.search(name) else hide_passwords(masked(value))
        for name, value in params.items()
    }


def read_summary(folder: Path) -> RunInfo | None:
    """With the state as it is now: a run whose process is gone is not running, whatever it last wrote."""
    info = _read(folder)
    if info and info.state == "running" and not is_held(folder / "alive"):
        info = _read(folder)  # it may just have ended
        if info and info.state == "running":
            info.state, info.rate, info.waiting_for = "interrupted", 0.0, None
            info.problems = [
                tr("The run's process ended without finishing it.", "运行的进程在完成之前已退出。")
            ]
    if info and info.state == "interrupted":
        with suppress(FileNotFoundError):
            info.state = "cancelled" if (folder / STOP_FILE).read_text("utf-8") == CANCEL else "paused"
            info.problems = []
    return info


def _read(folder: Path) -> RunInfo | None:
    try:
        info = msgspec.json.decode((folder / SUMMARY_FILE).read_bytes(), type=RunInfo)
    except (OSError, msgspec.DecodeError):
        return None
    require_format(folder / SUMMARY_FILE, info.format, SUMMARY_FORMAT)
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
        """The system frees the lock when the process ends, however it ends."""
        with FileLock(self.folder / "alive"):
            self.info.state, self.info.process, self.info.problems = "running", os.getpid(), []
            write_summary(self.folder, self.info)
            self.log(tr("Resumed.", "继续运行。") if resumed else tr("Started.", "开始运行。"))
            yield

    def log(self, message: str) -> None:
        with suppress(OSError), (self.folder / LOG_FILE).open("a", encoding="utf-8") as file:
            file.write(f"{datetime.now():%Y-%m-%d %H:%M:%S} " + "\n    ".join(message.splitlines()) + "\n")

    def advance(self, progress: "Progress") -> None:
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

    def end(self, result: "Result") -> None:
        info = self.info
        info.state, info.seconds, info.rate, info.waiting_for = result.status, result.seconds, 0.0, None
        info.pages, info.rows, info.failed = result.pages, result.rows, result.failed
        info.problems, info.doubts, info.repairs = result.problems, result.doubts, result.repairs
        info.held = any(each.waiting for each in result.deliveries)
        write_summary(self.folder, info)
        for line in (*(tr("Warning: ", "警告：") + each for each in result.warnings), *result.problems):
            self.log(line)
        for each in (each for each in result.deliveries if not each.waiting):
            self.log(
                tr(
                    f"Wrote {counted(each.rows, 'row')} to {each.target}",
                    f"已向 {each.target} 写入 {each.rows:,} 行",
                )
            )
        self.log(f"{STATES[info.state]}: {totals(info)}")


def totals(info: RunInfo) -> str:
    return tr(
        f"{info.pages:,} pages, {info.rows:,} rows, {info.failed:,} failed, {info.seconds:,.1f} s",
        f"{info.pages:,} 页，{info.rows:,} 行，{info.failed:,} 行失败，{info.seconds:,.1f} 秒",
    )

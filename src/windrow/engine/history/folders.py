"""A flow's runs on disk: one folder each, one at a time, and only so many kept."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Self

from filelock import FileLock, Timeout

from windrow.engine.config import read_config
from windrow.engine.history.asked import AskedRun
from windrow.engine.history.listing import RUNS_FOLDER, find_run, run_names, start_time
from windrow.engine.history.record import Record
from windrow.engine.history.stored_run import PAGES_FOLDER, StoredRun
from windrow.engine.history.summary import Journal, RunInfo, shown_params, summary_as_written, write_summary
from windrow.errors import WindrowError
from windrow.flow.document import Flow
from windrow.flow.full_disk import naming_full_disk
from windrow.flow.workspace import Workspace, put_in_place
from windrow.language import tr


class Busy(WindrowError):
    """Another run of the same flow is under way."""


@dataclass(frozen=True)
class Launch:
    """On whose behalf a run starts."""

    id: str | None = None  # chosen beforehand; then no run but this one is resumed
    by: str = ""
    stop_files: tuple[Path, ...] = ()  # those of the jobs that it is a part of

    def pass_stop(self, run: StoredRun) -> None:
        """If the queue or a job around the run was asked to stop, ask the same of the run."""
        for file in self.stop_files:
            with suppress(FileNotFoundError):
                shutil.copyfile(file, run.stop_file)


def new_id() -> str:
    return secrets.token_hex(4)


def place_of(path: Path, workspace: Workspace) -> str:
    """A flow's path as the history stores it: relative where it can be, so that a workspace can move."""
    path = path.resolve()
    return (path.relative_to(workspace.folder) if path.is_relative_to(workspace.folder) else path).as_posix()


class RecordedRun(NamedTuple):
    run: StoredRun
    record: Record


class History:
    """The runs of one flow or job."""

    def __init__(self, flow: Flow, workspace: Workspace) -> None:
        self.flow, self.workspace = flow, workspace
        self.place = place_of(flow.path, workspace)
        digest = hashlib.sha256(os.fsencode(self.place)).hexdigest()[:8]
        self.folder = workspace.state / RUNS_FOLDER / f"{Path(self.place).stem[:40]}-{digest}"
        self.asked = AskedRun(flow.path, workspace)

    @classmethod
    def at(cls, path: Path, workspace: Workspace) -> Self:
        """The history of a file, which is not read and need not exist."""
        return cls(Flow("", path), workspace)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep other runs of the flow out, by a lock that the system frees however the process ends."""
        with naming_full_disk(self.workspace.folder):
            self.workspace.prepare()
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.folder / "lock")
            try:
                lock.acquire(blocking=False)
            except Timeout:
                self.asked.clear()
                raise Busy(
                    tr(
                        f"{self.flow.path} is already running. Wait for that run, or stop it first.",
                        f"{self.flow.path} 正在运行。请等它结束，或先停止它。",
                    )
                ) from None
            try:
                yield
            finally:
                lock.release()

    def runs(self) -> Iterator[StoredRun]:
        """The flow's runs, newest first."""
        return (StoredRun(self.folder / name) for name in run_names(self.folder))

    def newest(self) -> StoredRun | None:
        return next(self.runs(), None)

    def find(self, id: str) -> StoredRun | None:
        return find_run([self.folder], id)

    def summaries(self) -> Iterator[tuple[StoredRun, RunInfo]]:
        """The runs that have begun, newest first. Each is read when it is asked for."""
        for run in self.runs():
            if info := run.info():
                # The folder was moved here when the flow was renamed.
                if info.flow != self.place and (written := summary_as_written(run.folder)):
                    info.flow = written.flow = self.place
                    write_summary(run.folder, written)
                yield run, info

    def latest(self, id: str | None = None) -> RecordedRun | None:
        """The newest run, once it has committed. With `id`, only if it is that run or a rerun of it."""
        run = self.newest()
        record = run and run.record()
        if run and record and id in (None, run.id, record.rerun and record.rerun.origin):
            return RecordedRun(run, record)
        return None

    def to_resume(self, id: str | None) -> RecordedRun | None:
        """The run that a resume means: that with the `id`, or the last, unless a later one never began."""
        latest = self.latest(id)
        overtaken = latest and not id and latest.record.finished and self.asked.is_noted()
        return None if overtaken else latest

    def create(self, id: str | None = None) -> StoredRun:
        """Make the folder of a new run. The caller has the flow's lock."""
        # Numbered, since a clock can be set back.
        number = max((int(name.partition("-")[0]) for name in run_names(self.folder)), default=0) + 1
        if id and (never_begun := self.find(id)):
            shutil.rmtree(never_begun.folder, ignore_errors=True)
        folder = self.folder / f"{number:06}-{datetime.now(UTC):%Y%m%d}-{id or new_id()}"
        # It appears with its ledger made, or a reader might make one at the same moment.
        draft = self.folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        with StoredRun(draft).ledger():
            pass
        run = StoredRun(put_in_place(draft, folder))
        self.asked.clear()
        return run

    def journal(self, run: StoredRun, record: Record, launch: Launch) -> Journal:
        """The keeper of a run's summary and log, which goes on from what a resumed run has in them."""
        info = run.info() or RunInfo(
            id=run.id,
            flow=self.place,
            state="running",
            started=datetime.now().astimezone().isoformat(),
            kind="job" if self.flow.is_job else "flow",
            action=record.rerun.action if record.rerun else "run",
            origin=record.rerun.origin if record.rerun else "",
            by=launch.by,
            version=hashlib.sha256(self.flow.text.encode()).hexdigest()[:8],
            params=shown_params(record.params),
        )
        return Journal(run.folder, info)

    def move_to(self, other: "History") -> None:
        """Hand all runs to the flow under its new name. The caller has both locks."""
        older, newer = sorted((self, other), key=History._last_start)
        early, late = run_names(older.folder), run_names(newer.folder)
        if early and late and early[0] > late[-1]:  # both names have runs, and their numbers overlap
            for name in early:
                put_in_place(older.folder / name, older.folder / f"{0:06}-{name}")
        for name in reversed(run_names(self.folder)):
            put_in_place(self.folder / name, other.folder / name)
        for file in self.folder.glob("*.db"):
            if not (other.folder / file.name).exists():
                put_in_place(file, other.folder / file.name)
        list(other.summaries())  # which gives each the new name

    def _last_start(self) -> float:
        return next((start_time(info) for _, info in self.summaries()), 0.0)

    def prune(self) -> None:
        """Apply the workspace's limits on what is kept.

        The newest run and the last good one stay whole. Runs with failed rows are exempt from the size limit.
        """
        config = read_config(self.workspace)
        good = next((run for run, info in self.summaries() if info.good), None)
        size = 0
        for age, run in enumerate(self.runs()):
            if age < config.keep_data:
                size += sum(file.stat().st_size for file in (run.folder / PAGES_FOLDER).glob("*"))
            if not age or run == good:
                continue
            if age >= config.keep_runs:
                shutil.rmtree(run.folder, ignore_errors=True)
            elif age >= config.keep_data:
                run.trim()
            elif size > config.keep_pages_mb * 1e6 and not ((info := run.info()) and info.failed):
                shutil.rmtree(run.folder / PAGES_FOLDER, ignore_errors=True)

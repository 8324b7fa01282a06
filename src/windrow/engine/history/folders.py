"""A flow's runs on disk: one folder each, one at a time, and only so many kept."""

import hashlib
import os
import secrets
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from windrow.engine.config import read_config
from windrow.engine.history.summary import STOP_FILE as STOP_FILE
from windrow.engine.history.summary import Journal, RunInfo, read_summary, short_id, shown_params
from windrow.errors import WindrowError
from windrow.flow.document import Flow
from windrow.flow.full_disk import naming_full_disk
from windrow.flow.workspace import Workspace, put_in_place
from windrow.language import tr

LEDGER_FILE = "ledger.db"
PAGES_FOLDER = "pages"
ROWS_FILE = "rows.spool"
STORED_FOLDER = "stored"
_TRIMMED_FILE = "trimmed"


class Busy(WindrowError):
    """Another run of the same flow is under way."""


@dataclass(frozen=True)
class Launch:
    """On whose behalf a run starts."""

    id: str | None = None  # chosen beforehand; then no run but this one is resumed
    by: str = ""
    stop_files: tuple[Path, ...] = ()  # those of the jobs that it is a part of

    def pass_stop(self, folder: Path) -> None:
        for file in self.stop_files:
            with suppress(FileNotFoundError):
                shutil.copyfile(file, folder / STOP_FILE)


def new_id() -> str:
    return secrets.token_hex(4)


def place_of(path: Path, workspace: Workspace) -> str:
    """Relative where it can be, so that a workspace can move."""
    path = path.resolve()
    return (path.relative_to(workspace.folder) if path.is_relative_to(workspace.folder) else path).as_posix()


class History:
    def __init__(self, flow: Flow, workspace: Workspace) -> None:
        self.flow, self.workspace = flow, workspace
        self.place = place_of(flow.path, workspace)
        digest = hashlib.sha256(os.fsencode(self.place)).hexdigest()[:8]
        self.folder = workspace.state / "runs" / f"{Path(self.place).stem[:40]}-{digest}"

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """The system frees the lock when the process ends, however it ends."""
        with naming_full_disk(self.workspace.folder):
            self.workspace.prepare()
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.folder / "lock")
            try:
                lock.acquire(blocking=False)
            except Timeout:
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

    def runs(self) -> list[Path]:
        """Oldest first."""
        return sorted(path for path in self.folder.glob("[0-9]*") if path.is_dir())

    def summaries(self) -> Iterator[tuple[Path, RunInfo]]:
        """Newest first."""
        return ((folder, info) for folder in reversed(self.runs()) if (info := read_summary(folder)))

    def latest(self, id: str | None = None) -> tuple[Path, dict[str, Any]] | None:
        """The last run and its record, once committed. With `id`, only if it is or redoes that run."""
        runs = self.runs()
        record = read_record(runs[-1]) if runs else None
        if record and id in (None, short_id(runs[-1].name), record.get("redo", {}).get("origin")):
            return runs[-1], record
        return None

    def create(self, id: str | None = None) -> Path:
        from windrow.engine.runtime.ledger import Ledger

        runs = self.runs()
        # Numbered, since a clock can be set back.
        number = max((int(path.name.partition("-")[0]) for path in runs), default=0) + 1
        for stillborn in (path for path in runs if short_id(path.name) == id):
            shutil.rmtree(stillborn, ignore_errors=True)
        folder = self.folder / f"{number:06}-{datetime.now(UTC):%Y%m%d}-{id or new_id()}"
        # It appears with its ledger made, or a reader might make one at the same moment.
        draft = self.folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        Ledger(draft / LEDGER_FILE).close()
        put_in_place(draft, folder)
        return folder

    def journal(self, folder: Path, params: Mapping[str, str], launch: Launch, **more: Any) -> Journal:
        info = read_summary(folder) or RunInfo(
            id=short_id(folder.name),
            flow=self.place,
            state="running",
            started=datetime.now().astimezone().isoformat(),
            by=launch.by,
            version=hashlib.sha256(self.flow.text.encode()).hexdigest()[:8],
            params=shown_params(params),
            **more,
        )
        return Journal(folder, info)

    def prune(self) -> None:
        """The last good run keeps its pages. Runs with failed rows are exempt from the size limit."""
        config, runs = read_config(self.workspace), self.runs()[::-1]
        good = next((path for path, info in self.summaries() if info.good), None)
        size = 0
        for age, path in enumerate(runs):
            size += sum(file.stat().st_size for file in (path / PAGES_FOLDER).glob("*"))
            if not age or path == good:
                continue
            if age >= config.keep_runs:
                shutil.rmtree(path, ignore_errors=True)
            elif age >= config.keep_data:
                trim(path)
            elif size > config.keep_pages_mb * 1e6 and not getattr(read_summary(path), "failed", 0):
                shutil.rmtree(path / PAGES_FOLDER, ignore_errors=True)


def trimmed(folder: Path) -> bool:
    return (folder / _TRIMMED_FILE).exists()


def trim(folder: Path) -> None:
    """Leave a run its counts, its log and its failed rows."""
    if trimmed(folder):
        return
    for name in (PAGES_FOLDER, STORED_FOLDER, "steps"):
        shutil.rmtree(folder / name, ignore_errors=True)
    with suppress(OSError, sqlite3.Error), closing(sqlite3.connect(folder / LEDGER_FILE)) as db:
        (folder / ROWS_FILE).unlink(missing_ok=True)
        db.executescript("drop table if exists kept; drop table if exists recalled; vacuum")
        (folder / _TRIMMED_FILE).touch()


def read_record(folder: Path) -> dict[str, Any] | None:
    from windrow.engine.runtime.ledger import Ledger  # it brings Polars, which listing runs does without

    try:
        with closing(Ledger(folder / LEDGER_FILE)) as ledger:
            record: dict[str, Any] | None = ledger.get("run")
            return record
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError as error:
        raise WindrowError(
            tr(
                f"The record of a run is damaged ({error}). Delete {folder} and run again.",
                f"运行记录已损坏（{error}）。请删除 {folder} 后重新运行。",
            )
        ) from None

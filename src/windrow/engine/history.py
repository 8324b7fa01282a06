"""A flow's runs on disk: one folder each, one at a time, and only the latest kept."""

import hashlib
import os
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from windrow.engine.ledger import Ledger
from windrow.errors import WindrowError
from windrow.flow.document import Flow
from windrow.flow.workspace import Workspace
from windrow.language import tr

KEPT_RUNS = 10
KEPT_PAGE_BYTES = 2_000_000_000
LEDGER_FILE = "ledger.db"
PAGES_FOLDER = "pages"
STOP_FILE = "stop"  # in a run's folder, it asks the run to stop as Ctrl-C does


class History:
    def __init__(self, flow: Flow, workspace: Workspace) -> None:
        self.flow, self.workspace = flow, workspace
        path = flow.path.resolve()
        # Relative where it can be, so that a workspace can move.
        place = path.relative_to(workspace.folder) if path.is_relative_to(workspace.folder) else path
        digest = hashlib.sha256(os.fsencode(place.as_posix())).hexdigest()[:8]
        self.folder = workspace.state / "runs" / f"{path.stem[:40]}-{digest}"

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """The system frees the lock when the process ends, however it ends."""
        self.workspace.prepare()
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise WindrowError(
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

    def latest(self) -> tuple[Path, dict[str, Any]] | None:
        """The last run with its record, if it got as far as its first commit."""
        runs = self.runs()
        record = read_record(runs[-1]) if runs else None
        return (runs[-1], record) if record else None

    def create(self) -> Path:
        # Numbered, since a clock can be set back.
        number = max((int(path.name.partition("-")[0]) for path in self.runs()), default=0) + 1
        folder = self.folder / f"{number:06}-{datetime.now(UTC):%Y%m%d}-{secrets.token_hex(4)}"
        folder.mkdir()
        return folder

    def prune(self) -> None:
        """Pages that failed rows refer to last as long as their run does."""
        runs = self.runs()
        for path in runs[:-KEPT_RUNS]:
            shutil.rmtree(path, ignore_errors=True)
        size = 0
        for path in reversed(runs[-KEPT_RUNS:]):
            size += sum(file.stat().st_size for file in (path / PAGES_FOLDER).glob("*"))
            if (
                size > KEPT_PAGE_BYTES
                and path != runs[-1]
                and (read_record(path) or {}).get("status") != "incomplete"
            ):
                shutil.rmtree(path / PAGES_FOLDER, ignore_errors=True)


def read_record(folder: Path) -> dict[str, Any] | None:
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

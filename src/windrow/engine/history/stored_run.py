"""One run on disk. Whatever reads or changes a run from outside the engine goes through `StoredRun`."""

import hashlib
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from windrow.engine.history.record import Record, RecordKind
from windrow.engine.history.stopping import STOP_FILE
from windrow.engine.history.summary import LOG_FILE, RunInfo, read_summary
from windrow.engine.runtime.checkpoint import Checkpoint
from windrow.engine.runtime.ledger import LEDGER_FILE, Failure, Ledger
from windrow.errors import WindrowError
from windrow.language import tr

PAGES_FOLDER = "pages"
ROWS_FILE = "rows.spool"  # the rows that left the last step
TYPES_FILE = "types.arrow"  # a frame with their columns, if there were none
CATEGORIES_FILE = "categories.arrow"  # those of their columns that had categories in a frame
SCRATCH_FOLDER = "steps"  # what steps spill and sinks stage
APPENDED_FOLDER = "stored"  # digests of the rows that each sink appended
CHANGES_FOLDER = "changes"  # a sample of what each sink that stores by key changed
WROTE_FILE = "wrote"  # in that folder, once the run is about to append its first row
_TRIMMED_FILE = "trimmed"


def short_id(run: str) -> str:
    """The part of a run's folder name that users type."""
    return run.rpartition("-")[2]


@dataclass(frozen=True, order=True)
class StoredRun:
    """The runs of one flow sort from the oldest to the newest."""

    folder: Path

    @property
    def id(self) -> str:
        return short_id(self.folder.name)

    @property
    def stop_file(self) -> Path:
        return self.folder / STOP_FILE

    @property
    def has_appended(self) -> bool:
        """Whether a sink may have appended rows that must not be appended again."""
        return (self.folder / APPENDED_FOLDER / WROTE_FILE).exists()

    @property
    def trimmed(self) -> bool:
        return (self.folder / _TRIMMED_FILE).exists()

    def info(self) -> RunInfo | None:
        """Its line in the history, or None if it has not begun."""
        return read_summary(self.folder)

    def log(self) -> str:
        return (self.folder / LOG_FILE).read_text("utf-8", errors="replace")

    def ledger(self, *, durable: bool = True) -> closing[Ledger]:
        return closing(Ledger(self.folder / LEDGER_FILE, durable=durable))

    def record(self) -> Record | None:
        """None if the run has committed nothing."""
        return self.record_as(Record)

    def record_as(self, kind: type[RecordKind]) -> RecordKind | None:
        try:
            with self.ledger() as ledger:
                return ledger.record(kind)
        except sqlite3.OperationalError:  # locked, or the disk is full: the record itself may be sound
            raise
        except (sqlite3.DatabaseError, msgspec.ValidationError) as error:
            raise WindrowError(
                tr(
                    f"The record of a run is damaged ({error}). Delete {self.folder} and run again.",
                    f"运行记录已损坏（{error}）。请删除 {self.folder} 后重新运行。",
                )
            ) from None

    def put_record(self, record: Record) -> None:
        with self.ledger() as ledger:
            ledger.put_record(record)
            ledger.commit()

    def require_record(self) -> Record:
        if record := self.record():
            return record
        raise WindrowError(
            tr(f"Run {self.id} has not recorded anything yet.", f"运行 {self.id} 尚未留下任何记录。")
        )

    def checkpoint(self) -> Checkpoint:
        with self.ledger() as ledger:
            return ledger.checkpoint()

    def began_publishing(self) -> bool:
        """Whether an unfinished run may have changed a target with rows that had waited for its verdict."""
        record = self.record()
        if not record or record.finished:
            return False
        return record.publishing or any(each.begun for each in self.checkpoint().held().values())

    def waiting_sizes(self) -> dict[str, int]:
        """By sink, the size of the spool in which rows wait for it, if any do."""
        checkpoint = self.checkpoint()
        return {
            id: held.size
            for id, held in checkpoint.held().items()
            if held.rows and not held.ended and self.held_file(id).exists()
        }

    def held_file(self, sink: str) -> Path:
        """The spool of the rows that wait in front of a sink."""
        return self.folder / SCRATCH_FOLDER / f"held-{hashlib.sha256(sink.encode()).hexdigest()[:16]}.spool"

    def failures(self, limit: int = -1) -> list[Failure]:
        with self.ledger() as ledger:
            return list(ledger.failures(limit))

    def trim(self) -> None:
        """Delete its pages and rows. Its counts, log and failed rows stay."""
        if self.trimmed:
            return
        for name in (PAGES_FOLDER, APPENDED_FOLDER, SCRATCH_FOLDER, CHANGES_FOLDER):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        with suppress(OSError, sqlite3.Error), self.ledger() as ledger:
            for name in (ROWS_FILE, CATEGORIES_FILE):
                (self.folder / name).unlink(missing_ok=True)
            ledger.drop_request_log()
            (self.folder / _TRIMMED_FILE).touch()

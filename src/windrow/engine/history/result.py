"""What a run left behind."""

import shutil
import weakref
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import polars as pl

from windrow.engine.history.folders import LEDGER_FILE, PAGES_FOLDER
from windrow.engine.history.folders import ROWS_FILE as ROWS_FILE
from windrow.engine.history.summary import Doubt, Repair
from windrow.engine.runtime.accounts import Counts
from windrow.engine.runtime.ledger import Failure, Ledger
from windrow.errors import WindrowError
from windrow.language import tr
from windrow.steps.runtime import Delivery
from windrow.tables import frames
from windrow.tables.operators.spool import Spool
from windrow.web.pages import Page, PageStore

Status = Literal["complete", "incomplete", "failed", "interrupted"]
_EXIT_CODES = {"complete": 0, "failed": 1, "incomplete": 3, "interrupted": 1}


@dataclass
class Result:
    """A run's outcome. "incomplete" means that it ended, but rows failed or a result was held back."""

    run_id: str
    status: Status
    seconds: float
    pages: int
    rows: int  # that left the last step
    failed: int
    steps: dict[str, Counts]
    deliveries: list[Delivery]
    warnings: list[str]
    problems: list[str]  # why it is not complete
    columns: list[str]  # of the last step, as far as they are known without rows
    kept_bytes: int | None  # the size of the kept rows; None if they were not kept
    folder: Path = field(repr=False)
    doubts: list[Doubt] = field(default_factory=list)  # they are among the problems too
    repairs: list[Repair] = field(default_factory=list)  # proposed for them
    reused: int = 0  # of the pages, those that a retry or a replay did not request

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.status]

    def __repr__(self) -> str:
        """What a notebook shows."""
        counts = f"{self.status}: {self.rows:,} rows, {self.failed:,} failed, {self.pages:,} pages"
        written = [f"{each.rows:,} rows → {each.waiting or each.target}" for each in self.deliveries]
        return (
            "\n  ".join([f"<{type(self).__name__} {counts}", *written, *self.problems, *self.warnings]) + ">"
        )

    def batches(self, *, nested: bool = False) -> Iterator[pl.DataFrame]:
        """The last step's rows, for results too large for memory.

        Nested and mixed values are text, or with `nested` stay of the type that sinks take.
        """
        for rows in self._spool():
            yield rows.drop(frames.PAGE, strict=False) if nested else _plain(rows)

    def frame(self) -> pl.DataFrame:
        """The last step's rows. Nested values are JSON text."""
        spool = self._spool()
        return (
            _plain(spool.collect())
            if spool.height
            else pl.DataFrame(schema=dict.fromkeys(self.columns, pl.String))
        )

    def dicts(self) -> list[dict[str, Any]]:
        """The last step's rows, with nested values as lists and dicts."""
        return list(self.iter_dicts())

    def iter_dicts(self) -> Iterator[dict[str, Any]]:
        for rows in self._spool():
            yield from frames.to_dicts(rows)

    def failures(self, limit: int = -1) -> list[Failure]:
        with closing(Ledger(self._existing(LEDGER_FILE))) as ledger:
            return list(ledger.failures(limit))

    def page(self, row: Failure | int = 0) -> Page | None:
        """The latest page of a failed row, or of the result's row at that index, as it was received."""
        kept = row.page if isinstance(row, Failure) else self._page_of(row)
        return None if kept is None else PageStore(self.folder / PAGES_FOLDER).page(kept)

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "folder"}

    @classmethod
    def from_json(cls, stored: dict[str, Any], folder: Path) -> Self:
        steps = {id: Counts(**counts) for id, counts in stored["steps"].items()}
        deliveries = [Delivery(**each) for each in stored["deliveries"]]
        doubts = [Doubt(**each) for each in stored.get("doubts", ())]
        restored: dict[str, Any] = {
            "steps": steps,
            "deliveries": deliveries,
            "doubts": doubts,
            "folder": folder,
        }
        restored["repairs"] = [Repair(**each) for each in stored.get("repairs", ())]
        return cls(**stored | restored)

    def own_folder(self) -> None:
        """Remove the folder with this object: a preview is in no history."""
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def _page_of(self, index: int) -> int | None:
        for rows in self._spool():
            if index < rows.height:
                return rows.row(index, named=True).get(frames.PAGE)
            index -= rows.height
        return None

    def _spool(self) -> Spool:
        if self.kept_bytes is None:
            raise WindrowError(
                tr(
                    "The rows went to the sinks and were not kept. Run with keep_rows=True to keep them too.",
                    "这些行已写入流程的输出，未另行保留。如需保留，请在运行时传入 keep_rows=True。",
                )
            )
        return Spool(self._existing(ROWS_FILE) if self.kept_bytes else self.folder, self.kept_bytes)

    def _existing(self, name: str) -> Path:
        if not (self.folder / name).exists():
            raise WindrowError(
                tr("Later runs have pushed this one out.", "该次运行的记录已被之后的运行清理。")
            )
        return self.folder / name


def _plain(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.drop(frames.PAGE, strict=False)
    return rows.with_columns(
        frames.as_text(frames.col(name), dtype).alias(name)
        for name, dtype in rows.schema.items()
        if dtype == frames.JSON
    )


class RunError(WindrowError):
    """The run failed, or was interrupted. `resume=True` continues it."""

    def __init__(self, result: Result) -> None:
        super().__init__("\n".join(result.problems))
        self.result = result

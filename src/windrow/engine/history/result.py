"""What a run left behind."""

import shutil
import weakref
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import polars as pl

from windrow.engine.history import result_html
from windrow.engine.history.record import StoredResult
from windrow.engine.history.states import STATES, exit_code
from windrow.engine.history.stored_run import CATEGORIES_FILE, PAGES_FOLDER, ROWS_FILE, TYPES_FILE, StoredRun
from windrow.engine.runtime.ledger import LEDGER_FILE, Failure
from windrow.errors import WindrowError
from windrow.language import counted, tr
from windrow.tables import categories, frames
from windrow.tables.operators.spool import Spool
from windrow.tables.pandas_frames import to_pandas
from windrow.web.pages import Page, PageStore

_SHOWN_FAILURES = 5


@dataclass(kw_only=True)
class Result(StoredResult):
    """A run's outcome. "incomplete" means that it ended, but rows failed or a result was held back."""

    folder: Path = field(repr=False)

    @classmethod
    def of(cls, stored: StoredResult, folder: Path) -> Self:
        return cls(**vars(stored), folder=folder)

    @property
    def exit_code(self) -> int:
        return exit_code(self.status)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} " + "\n  ".join(self._summary()) + ">"

    def _repr_html_(self) -> str:
        """What a notebook shows: the summary, the first rows, and the first failures."""
        lines, first = self._summary(), []
        with suppress(WindrowError):  # the rows were not kept, or are gone
            for rows in self.batches(nested=True):
                first.append(rows.head(result_html.SHOWN_ROWS))
                if sum(map(len, first)) >= result_html.SHOWN_ROWS:
                    break
        with suppress(WindrowError):
            lines += [f"{each.step}: {each.cause}" for each in self.failures(_SHOWN_FAILURES)]
        tables = [self.site_table(), frames.concat(first)]
        return result_html.page(lines, [table.head(result_html.SHOWN_ROWS) for table in tables])

    def site_table(self) -> pl.DataFrame:
        """`sites` as people read it, with those in trouble first."""
        lines = [
            (each.site, each.pages, each.rows, each.failed, each.trouble) for each in self.sites_by_trouble()
        ]
        return pl.DataFrame(
            lines, tr("site pages rows failed trouble", "网站 页 行 失败 问题").split(), orient="row"
        )

    def _summary(self) -> list[str]:
        rows, pages = counted(self.rows, "row"), counted(self.pages, "page")
        counts = tr(
            f"{self.status}: {rows}, {self.failed:,} failed, {pages}",
            f"{STATES[self.status]}：{self.rows:,} 行，{self.failed:,} 行失败，{self.pages:,} 页",
        )
        written = [each for each in self.deliveries if not each.waiting]
        lines = [counts, *(f"{each.rows:,} {tr('rows', '行')} → {each.target}" for each in written)]
        lines += [*self.counts_of_sites(), *self.problems, *self.warnings]
        if len(written) < len(self.deliveries):
            lines.append(tr("To publish all the same: ", "如仍要写入：") + "windrow.accept(flow)")
        return lines

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self.iter_dicts()

    def batches(self, *, nested: bool = False) -> Iterator[pl.DataFrame]:
        """The last step's rows, for results too large for memory.

        Nested and mixed values are text, or with `nested` stay of the type that sinks take.
        """
        for rows in self._spool():
            yield _without_pages(rows) if nested else _plain(rows)

    def traced_batches(self) -> Iterator[pl.DataFrame]:
        """As `batches` with `nested`, and with the hidden columns that refer to each row's pages."""
        return iter(self._spool())

    def frame(self) -> pl.DataFrame:
        """The last step's rows. Nested values are JSON text."""
        return categories.restored(_plain(self._rows()), self._categories())

    def to_pandas(self) -> Any:
        """The last step's rows as a pandas frame, with their types. Nested values are lists and dicts."""
        return to_pandas(self._rows(), self._categories())

    def dicts(self) -> list[dict[str, Any]]:
        """The last step's rows, with nested values as lists and dicts."""
        return list(self.iter_dicts())

    def iter_dicts(self) -> Iterator[dict[str, Any]]:
        for rows in self._spool():
            yield from frames.to_dicts(rows, exact=True)

    def failures(self, limit: int = -1) -> list[Failure]:
        return StoredRun(self._existing(LEDGER_FILE).parent).failures(limit)

    def page(self, row: Failure | int = 0) -> Page | None:
        """The latest page of a failed row, or of the result's row at that index, as it was received."""
        kept = row.page if isinstance(row, Failure) else self._page_of(row)
        return None if kept is None else PageStore(self.folder / PAGES_FOLDER).page(kept)

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "folder"}

    def own_folder(self) -> None:
        """Remove the folder with this object: a preview is in no history."""
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def _page_of(self, index: int) -> int | None:
        for rows in self._spool():
            if index < rows.height:
                return rows.row(index, named=True).get(frames.PAGE)
            index -= rows.height
        return None

    def _rows(self) -> pl.DataFrame:
        spool, types = self._spool(), self.folder / TYPES_FILE
        if spool.height:
            return _without_pages(spool.collect())
        if types.exists():
            return frames.from_bytes(types.read_bytes())
        return pl.DataFrame(schema=dict.fromkeys(self.columns, pl.String))

    def _categories(self) -> dict[str, categories.Categories]:
        file = self.folder / CATEGORIES_FILE
        return categories.from_bytes(file.read_bytes()) if file.exists() else {}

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


def _without_pages(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.drop(frames.page_columns(rows.columns))


def _plain(rows: pl.DataFrame) -> pl.DataFrame:
    rows = _without_pages(rows)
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

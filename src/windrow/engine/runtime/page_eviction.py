"""Keeps a run that never ends from growing, on disk and in memory."""

import gc
import time
from contextlib import closing, suppress
from pathlib import Path

from windrow.engine.config import read_config
from windrow.engine.runtime.markers import Marker, tails
from windrow.engine.runtime.plan import Plan
from windrow.engine.runtime.queues import Queue
from windrow.engine.runtime.stages.base import Stage
from windrow.web.pages import PageStore

# Requests that left no page, such as downloads, go with no file, so the log is also capped by its length.
_MOST_LOGGED_REQUESTS = 200_000
# Python collects garbage by the count of objects, and one closed connection holds 64 KB in just a few.
_COLLECT_SECONDS = 30
_FILE = 1 << 32  # a page's reference is its file's number times this, plus an offset
# The pages of failed rows move to files numbered from here on, which stay.
_RESCUED = 900_000 * _FILE


class PageEvictor:
    """Drops the oldest files of pages, once no row that is under way can refer to them."""

    def __init__(self, plan: Plan) -> None:
        self.run, self.stages = plan.run, plan.stages
        self.most_bytes = read_config(self.run.graph.variables.workspace).keep_pages_mb * 1e6
        endless = self.run.graph.endless()
        self.finite: list[Stage] = []  # their pages may be held for good, in a lookup table
        self.after_pages: set[Stage] = set()
        paged: set[Queue] = set()
        for stage in plan.stages:
            if paged.intersection(stage.inputs):
                self.after_pages.add(stage)
            if stage in self.after_pages or _holds_pages(stage):
                paged.update(stage.outputs)
            if _holds_pages(stage) and stage.account.node.id not in endless:
                self.finite.append(stage)
        # Where the pages of the finite steps end, once those are done. Nothing before it is dropped.
        self.floor: int | None = self.run.ledger.get("pages of finite steps")
        self._marker: Marker | None = None
        self._collected = time.monotonic()

    def after_commit(self) -> None:
        if time.monotonic() > self._collected + _COLLECT_SECONDS:
            gc.collect()
            self._collected = time.monotonic()
        ledger = self.run.ledger
        ledger.shorten_request_log(_MOST_LOGGED_REQUESTS)
        if self.floor is None and all(stage.done for stage in self.finite):
            self.floor = self.run.pages.end if self.finite else 0
            ledger.put("pages of finite steps", self.floor)
        self._marker = self._marker or Marker(self.run.pages.end, list(self.stages), self._enter)
        surplus = []
        if self.floor is not None and self._marker.has_passed_all():
            surplus, self._marker = self._surplus(self.floor, self._marker.cursor), None
        for file in surplus:
            self._rescue(_start(file))
        ledger.commit()
        for file in surplus:
            with suppress(PermissionError):  # on Windows, while someone looks at one of its pages
                file.unlink()

    def _enter(self, stage: Stage) -> list[int]:
        """For each of the stage's inputs, the position before which rows may refer to a page.

        Rows that have no page yet are not waited for: there may be hours of them.
        """
        if stage in self.after_pages:
            return tails(stage)
        if (begun := stage.rows_begun()) is not None:
            return [begun]
        return tails(stage) if _holds_pages(stage) else [0] * len(stage.inputs)

    def _surplus(self, first: int, stop: int) -> list[Path]:
        """The page files beyond the size limit that lie wholly between two page references."""
        found, size = [], 0
        for file in sorted(self.run.pages.folder.glob("*.pages"), key=_start, reverse=True):
            size += file.stat().st_size if _start(file) < _RESCUED else 0
            if size > self.most_bytes and first <= _start(file) <= stop - _FILE:
                found.append(file)
        return found

    def _rescue(self, start: int) -> None:
        """Before the file that begins at `start` is deleted, copy out the pages of its failed rows."""
        ledger, pages, last = self.run.ledger, self.run.pages, start + _FILE - 1
        with closing(PageStore(pages.folder, ledger.get("rescued pages") or _RESCUED)) as rescued:
            ledger.move_failed_pages(start, last, lambda page: rescued.append([pages.record(page)]))
            ledger.put("rescued pages", rescued.save())
        ledger.drop_requests_of_pages(start, last)


def _holds_pages(stage: Stage) -> bool:
    return any(account.node.columns.pages for account in stage.accounts)


def _start(file: Path) -> int:
    return int(file.stem) * _FILE

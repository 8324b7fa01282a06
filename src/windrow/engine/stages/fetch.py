"""A fetch, and the step that reads its pages right away: rows in, tasks out, rows back in source order."""

import time
from typing import Any

import msgspec
import polars as pl

from windrow.engine.accounts import Account
from windrow.engine.hosts import Hosts
from windrow.engine.queues import Queue
from windrow.engine.stages.base import Run, Stage
from windrow.engine.stages.reorder import Reorder
from windrow.engine.stages.requests import Requests
from windrow.engine.trust import url_secrets
from windrow.language import tr
from windrow.steps.web._page_step import PageStep, page_column
from windrow.steps.web._request_step import PageRequest, RequestStep
from windrow.tables import frames
from windrow.tables.frames import CAUSE, FETCHED, PAGE
from windrow.web import urls
from windrow.web.messages import Task, Visit
from windrow.web.paging import PAGE_VALUE, STOPS
from windrow.web.request import fill_url, has_cells

# How far fetching may run ahead of a slow page.
MAX_AHEAD = 200_000
# Rows are passed on in batches, since each batch costs the later steps about a millisecond.
_RELEASE_SECONDS = 0.05
_TAKEN_AT_ONCE = 1000


class FetchStage(Stage):
    def __init__(
        self, run: Run, accounts: list[Account], inputs: list[Queue], saved: Any, hosts: Hosts
    ) -> None:
        super().__init__(run, accounts, inputs, saved)
        node = self.account.node
        assert isinstance(node.step, RequestStep)
        self.step, self.hosts, (self.queue,) = node.step, hosts, inputs
        first_hand = not any(isinstance(each.step, RequestStep) for each in run.graph.ancestors(node))
        self.spec = self.step.spec(run.context(self.account))
        self.spec.first_hand, self.spec.hidden = first_hand, url_secrets(run.graph)
        self.reader = accounts[1].node.step if len(accounts) > 1 else None
        if isinstance(self.reader, PageStep):
            self.spec.reader, self.reader_context = self.reader.reader(), run.context(accounts[1])
        self.requests = Requests(run, hosts, self.spec, self.step, self._accept)
        self.reorder = Reorder(node.id, run.ledger)
        # The rows that are being fetched. For a pager that is under way, its next page.
        self.open: dict[int, Task | None] = {}
        self.taken = self.queue.head
        self.resumed = {int(row): msgspec.convert(task, Task) for row, task in (self.state or {}).items()}
        self.finished = {visit.row for visit in self.reorder.stored() if visit.successor is None}
        self.released_at = 0.0
        self.releasable = len(self.reorder) > 0
        if not self.done:
            self.requests.pool.warm(self.step.pace()[0] // 8 + 1)

    def congested(self, queue: Queue) -> bool:
        if self.run.preview:
            return len(queue) > 0
        untaken = queue.tail - self.taken
        return untaken + self.requests.queued >= self.requests.enough() or len(queue) >= MAX_AHEAD

    def advance(self) -> bool:
        if self.queue.drained:
            self.complete()
            return True
        progressed = self._release()
        if not self.run.stopping and not (progressed and self.run.preview):
            progressed |= self._take()
            # With the buffer full, only the row that holds it up goes on.
            progressed |= self.requests.dispatch(
                self._frontier() if len(self.reorder) >= self._most_ahead() else self.taken
            )
        return progressed

    def busy(self) -> bool:
        return not self.done and self.requests.active > 0

    def due(self) -> float | None:
        times = [self.requests.next_start, self.releasable and self.released_at + _RELEASE_SECONDS]
        return min(filter(None, times), default=None)

    def waiting_for(self) -> str | None:
        return self.requests.waiting_for()

    def finish(self) -> None:
        self.requests.cancelled = True
        super().finish()

    def save(self) -> Any:
        self.reorder.save()
        pagers = self.resumed | {row: task for row, task in self.open.items() if task}
        return {str(row): msgspec.to_builtins(task) for row, task in pagers.items()}

    def _most_ahead(self) -> int:
        return min(self.run.settings.preview_rows or MAX_AHEAD, MAX_AHEAD)

    def _frontier(self) -> int:
        """The earliest row that is not finished."""
        return next(iter(self.open), self.taken)

    def _take(self) -> bool:
        """Turn more of the input into tasks."""
        room = min(self._most_ahead() - (self.taken - self.queue.head), _TAKEN_AT_ONCE)
        if self.run.preview and self.reader:
            room = min(
                room, self.account.counts.rows_in + 1 - (self.taken - self.queue.head)
            )  # a page may give many rows
        if self.taken == self.queue.tail or room <= 0 or self.requests.queued >= 2 * self.requests.enough():
            return False
        rows = self.account.admit(self.queue.peek(self.taken, self.taken + room), self.taken)
        names = self.step.reads(0)
        cells = rows.select(_cell(name, rows.schema[name]) for name in names).to_dicts() or [{}] * rows.height
        in_url_only = not self.spec.paging and not has_cells(self.spec)
        for row, values in enumerate(cells, self.taken):
            if row in self.finished:
                self.finished.remove(row)
                continue
            self.open[row] = task = self.resumed.pop(row, None)
            if self.spec.paging:
                values = {**values, PAGE_VALUE: self.spec.paging.first}
            try:
                url = fill_url(self.spec.url, values, self.spec.encoding)
            except urls.BadUrl as error:
                self._accept(Visit(row, 1, "", error=str(error)))
                continue
            if self.spec.first_hand:
                self.hosts.name(urls.origin(url))
            self.requests.add(task or Task(row, url, None if in_url_only else values))
        self.taken += rows.height
        self.releasable = True
        return True

    def _accept(self, visit: Visit) -> bool:
        if visit.identity and not visit.void:
            key = pl.Series([f"{visit.row} {visit.identity}"])
            if not self.run.ledger.first_seen(self.account.node.id, key)[0]:
                visit.void, visit.stop, visit.successor = True, "loop", None
        if visit.error and visit.url and visit.url not in visit.error:
            visit.error = f"{visit.url}: {visit.error}"
        # Stopping before the failure is in the ledger lets a resumed run try the page again.
        for account, cause in zip(
            self.accounts, (visit.error, None if visit.void else visit.fault), strict=False
        ):
            if cause and account.node.on_error == "stop":
                self.account = account
                raise account.stop_at(visit.row + 1, cause)
        if visit.successor:
            self.open[visit.row] = visit.successor
        else:
            del self.open[visit.row]
        self.reorder.add(visit)
        self.releasable = True
        return visit.successor is not None

    def _release(self) -> bool:
        now = time.monotonic()
        hurry = not self.requests.active or self.run.preview
        if not self.releasable or (now < self.released_at + _RELEASE_SECONDS and not hurry):
            return False
        visits = self.reorder.take(min(self._frontier(), self.taken - 1))
        self.releasable = bool(visits)
        if not visits:
            return False
        self.released_at = now
        first, stop = visits[0].row, visits[-1].row + 1
        pieces = []
        while first < stop:
            pieces.append(self.account.admit(self.queue.peek(first, stop), first))
            first += pieces[-1].height
        self._pass_on(frames.concat(pieces), visits)
        self.queue.release(stop if visits[-1].successor is None else stop - 1)
        return True

    def _pass_on(self, given: pl.DataFrame, visits: list[Visit]) -> None:
        account, first = self.accounts[0], visits[0].row

        def parents(some: list[Visit]) -> pl.DataFrame:
            return given[pl.Series([visit.row - first for visit in some], dtype=pl.UInt32)]

        failed = [visit for visit in visits if visit.error]
        good = [visit for visit in visits if not (visit.error or visit.void)]
        account.tally(sum(visit.successor is None for visit in visits), failed=len(failed))
        if failed:
            causes = pl.Series(CAUSE, [visit.error for visit in failed])
            account.fail(parents(failed).with_columns(causes, _references(failed)))
        if self.spec.next or self.spec.paging:
            self._count_stops(visits)
        if not good:
            return
        rows = parents(good)
        if isinstance(self.step, PageRequest):
            rows = rows.with_columns(_page_columns(good, self.step.into))
        if column := self.step.text_column():
            rows = rows.with_columns(pl.Series(column, [visit.text for visit in good], dtype=pl.String))
        account.emit(rows)
        if isinstance(self.reader, PageStep):
            reading = self.accounts[1]
            rows = reading.admit(rows, reading.counts.rows_in)
            found, faults = [visit.rows for visit in good], [visit.fault for visit in good]
            reading.settle(rows.height, self.reader.assemble(rows, found, faults, self.reader_context))

    def _count_stops(self, visits: list[Visit]) -> None:
        for visit in (visit for visit in visits if visit.successor is None):
            self.accounts[0].count(STOPS[visit.stop or "failed"], 1)
            if visit.stop == "no_link" and visit.number == 1:
                self.run.warn(
                    self.accounts[0].node.id,
                    tr(
                        f'The next button on {visit.url} is no link, so paging stopped there. Try "paging".',
                        f"{visit.url} 的“下一页”不是链接，因此只抓取了这一页。可改用“paging”。",
                    ),
                )


def _references(visits: list[Visit]) -> pl.Series:
    return pl.Series(PAGE, [visit.page for visit in visits], dtype=pl.Int64)


def _page_columns(visits: list[Visit], name: str | None) -> list[pl.Series]:
    references = _references(visits)
    return [
        pl.Series("page_url", [visit.url for visit in visits]),
        pl.Series(FETCHED, [int(visit.fetched * 1e6) for visit in visits]).cast(pl.Datetime("us", "UTC")),
        references,
        *([references.alias(page_column(name))] if name else []),
    ]


def _cell(name: str, dtype: pl.DataType) -> pl.Expr:
    value = frames.col(name)
    return value if dtype.is_integer() or dtype == pl.Boolean else frames.as_text(value, dtype).alias(name)

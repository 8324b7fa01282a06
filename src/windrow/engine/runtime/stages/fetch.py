"""A request for each row, with the results back in source order."""

from typing import Any

import msgspec
import polars as pl

from windrow.engine.audit.listings import Listings
from windrow.engine.audit.site_siblings import SiteSiblings
from windrow.engine.requests.hosts import Hosts
from windrow.engine.runtime.accounts import Account
from windrow.engine.runtime.queues import Queue
from windrow.engine.runtime.stages.base import Run
from windrow.engine.runtime.stages.reorder import Reorder
from windrow.engine.runtime.stages.split_records import drop_repeats, require_records
from windrow.engine.runtime.stages.visits import VisitStage
from windrow.language import Text, tr
from windrow.tables import frames
from windrow.web import urls
from windrow.web.http.request import lacks_address
from windrow.web.messages import Task, Visit
from windrow.web.parse.link_names import LINK_NAME, LinkNames
from windrow.web.parse.paging import PAGE_VALUE, STOPS
from windrow.web.parse.readers import NOTHING_TO_READ
from windrow.web.splits import whole_of

# How far fetching may run ahead of a slow page.
MAX_AHEAD = 200_000
UNCHANGED = Text("unchanged pages", "没有变化的页面")
_TAKEN_AT_ONCE = 1000
_UNWANTED = "unwanted"


class FetchStage(VisitStage):
    def __init__(
        self, run: Run, accounts: list[Account], inputs: list[Queue], saved: Any, hosts: Hosts
    ) -> None:
        super().__init__(run, accounts, inputs, saved, hosts)
        self.reorder = Reorder(self.account.node.id, run.ledger)
        # The rows that are being fetched. For a pager, its next page.
        self.open: dict[int, Task | None] = {}
        self.taken = self.queue.head
        self.link_names = LinkNames(run.pages)
        self.resumed = {int(row): msgspec.convert(task, Task) for row, task in (self.state or {}).items()}
        self.finished = {visit.row for visit in self.reorder.stored() if visit.successor is None}
        self.most_ahead = min(run.settings.preview_rows or MAX_AHEAD, MAX_AHEAD)
        # Whether workers need each row's cells. If only the address differs, they build one request for all.
        self.sends_cells = bool(
            self.spec.paging or self.spec.split or self.spec.selector_columns or self.step.reads_beyond_url()
        )
        self.unsplit = whole_of(self.spec.split)
        if self.unsplit and not run.preview:
            require_records(self.account.node, self.reader)
        has_lists = self.spec.has_lists() and not self.done
        self.listings = Listings(run, accounts, self.spec, self.step.token_columns()) if has_lists else None
        self.skipped_group: tuple[str, Any] | None = (
            None  # a column, and its value in rows that are not wanted
        )

    def congested(self, queue: Queue) -> bool:
        if self.run.preview:
            return len(queue) > 0
        untaken = queue.tail - self.taken
        return untaken + self.requests.queued >= self.requests.wanted_backlog() or len(queue) >= MAX_AHEAD

    def advance(self) -> bool:
        if self.queue.drained:
            self.complete()
            return True
        progressed = self.time_to_release() and self._release()
        if not self.run.stopping and not (progressed and self.run.preview):
            progressed |= self._take()
            # With the buffer full, only the row that holds it up goes on.
            last_row = self._first_unfinished() if len(self.reorder) >= self.most_ahead else self.taken
            progressed |= self.requests.dispatch(last_row)
        return progressed

    def accept(self, visit: Visit) -> bool:
        in_pager = visit.identity and not visit.void
        if in_pager and not self.context.first_seen([f"{visit.row} {visit.identity}"])[0]:
            visit.void, visit.stop, visit.successor, visit.trail = True, "loop", None, None
        if not (visit.successor or visit.trail) and (task := self.open[visit.row]):
            visit.trail = task.trail
        if self.unsplit:
            drop_repeats(self.open[visit.row], visit, self.context)
        self.note_failure(visit, visit.row)
        if visit.successor:
            self.open[visit.row] = visit.successor
        else:
            del self.open[visit.row]
        self.reorder.add(visit)
        self.releasable = True
        return visit.successor is not None

    def expects_more(self) -> bool:
        return super().expects_more() or self.taken < self.queue.tail

    def rows_begun(self) -> int:
        return self.taken

    def skip_group(self, column: str, value: Any) -> None:
        """Make no more requests for the rows that have this value."""
        if self.done or self.skipped_group == (column, value):
            return
        self.skipped_group = column, value
        if self.taken > self.queue.head:
            rows = self._unwanted(self.queue.between(self.queue.head, self.taken), self.queue.head)
            for task in self.requests.withdraw(rows):
                self.accept(Visit(task.row, task.number, task.url, void=True, stop=_UNWANTED))

    def _unwanted(self, rows: pl.DataFrame, first: int) -> set[int]:
        if self.skipped_group is None or self.skipped_group[0] not in rows.columns:
            return set()
        return {first + place for place in (rows[self.skipped_group[0]] == self.skipped_group[1]).arg_true()}

    def save(self) -> Any:
        self.reorder.save()
        self.siblings.save()
        pagers = self.resumed | {row: task for row, task in self.open.items() if task and task.number > 1}
        return {str(row): msgspec.to_builtins(task) for row, task in pagers.items()}

    def close(self) -> None:
        if self.listings:
            self.listings.close()

    def _first_unfinished(self) -> int:
        return next(iter(self.open), self.taken)

    def _take(self) -> bool:
        """Turn more of the input into tasks."""
        ahead = self.most_ahead
        if self.run.preview and self.reader:  # one page may give all the rows that are wanted
            ahead = min(ahead, self.account.counts.rows_in + 1)
        room = min(self.queue.head + ahead - self.taken, _TAKEN_AT_ONCE)
        if (
            self.taken == self.queue.tail
            or room <= 0
            or self.requests.queued >= 2 * self.requests.wanted_backlog()
        ):
            return False
        rows = self.account.admit(self.queue.peek(self.taken, self.taken + room), self.taken)
        cells, unwanted = self.cells(rows), self._unwanted(rows, self.taken)
        versions = self.context.recall(self._keys(cells)) if self.spec.incremental else None
        pages = rows[frames.PAGE].to_list() if self.step.saves_files and frames.PAGE in rows.columns else None
        for row, values in enumerate(cells, self.taken):
            if isinstance(self.siblings, SiteSiblings):
                self.siblings.expect(row, values)
            if row in self.finished:
                self.finished.remove(row)
                continue
            self.open[row] = task = self.resumed.pop(row, None)
            if row in unwanted:
                self.accept(Visit(row, task.number if task else 1, "", void=True, stop=_UNWANTED))
                continue
            if self.spec.paging:
                values = {**values, PAGE_VALUE: self.spec.paging.first}
            if self.unsplit:
                values = values | self.unsplit
            try:
                task = task or Task(row, self.address(values), values if self.sends_cells else None)
            except urls.BadUrl as error:
                lacks = lacks_address(self.spec, values)  # a record with no link keeps its row
                self.accept(
                    Visit(row, 1, "", rows=NOTHING_TO_READ) if lacks else Visit(row, 1, "", error=str(error))
                )
                continue
            if self.listings and task.number == 1:
                task.trail, self.open[row] = self.listings.begin(task.url, values), task
            if pages and (name := self.link_names.of(task.url, pages[row - self.taken])):
                task.values = {**values, LINK_NAME: name}
            if versions:
                task.version = versions[row - self.taken] or ""
            self.requests.add(task)
        self.taken += len(cells)
        self.releasable = True
        return True

    def _keys(self, cells: list[dict[str, Any]]) -> list[str]:
        """For each row, the key under which `only_changed` remembers its page."""
        written = self.step.url.text
        return [
            self.run.graph.variables.without_secrets(frames.dump_json([written, values])) for values in cells
        ]

    def _release(self) -> bool:
        head, last = self.queue.head, min(self._first_unfinished(), self.taken - 1)
        if last > head:  # rows with other columns go on apart, so that none gets a later row's
            last = head + self.queue.peek(head, last + 1).height - 1
        visits = self.reorder.take(last)
        self.releasable = bool(visits)
        if not visits:
            return False
        self.siblings.settle(visits)
        first, stop = visits[0].row, visits[-1].row + 1
        given = self.account.admit(self.queue.between(first, stop), first)
        rows = given[pl.Series([visit.row - first for visit in visits], dtype=pl.UInt32)]
        if self.spec.incremental:
            versions = [visit.version or "" for visit in visits]
            rows = rows.with_columns(
                frames.known_mark(self.account.node.id, self._keys(self.cells(rows)), versions)
            )
        ended = [visit for visit in visits if visit.successor is None]
        unchanged = sum(visit.unchanged for visit in ended)
        unwanted = sum(visit.stop == _UNWANTED for visit in ended)
        self.account.tally(len(ended), unchanged + unwanted, sum(bool(visit.error) for visit in ended))
        if unchanged:
            self.account.count(UNCHANGED, unchanged)
        for visit in ended if self.listings else ():
            if self.listings and visit.stop != _UNWANTED:
                self.listings.end(visit)
                self._note_stop(visit)
        self.pass_on(rows, visits)
        self.queue.release(stop if visits[-1].successor is None else stop - 1)
        return True

    def _note_stop(self, visit: Visit) -> None:
        has_pager = self.spec.next or self.spec.paging
        if self.spec.selector_columns and not (visit.stop or visit.error or visit.fault):
            has_pager = None  # its row names none
        if has_pager and (visit.url or visit.error):
            self.account.count(STOPS[visit.stop or "failed"], 1)
        if visit.stop == "missed":
            self.context.warn(
                tr(
                    f'"{self.spec.next}" matches nothing on {visit.url}, which seems to have a next page. '
                    'Correct it, or write "next: auto".',
                    f"“{self.spec.next}”在 {visit.url} 上没有匹配，但该页似乎有下一页。"
                    "请改正，或写“next: auto”。",
                )
            )
        if visit.stop == "no_link" and visit.number == 1:
            self.context.warn(
                tr(
                    f'The next button on {visit.url} is no link, so paging stopped there. Try "paging".',
                    f"{visit.url} 的“下一页”不是链接，因此只抓取了这一页。可改用“paging”。",
                )
            )

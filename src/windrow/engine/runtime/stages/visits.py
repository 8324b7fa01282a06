"""What the stages that make requests share: rows become tasks, and visits become rows again."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from windrow.engine.audit.siblings import Siblings
from windrow.engine.audit.site_siblings import SiteSiblings
from windrow.engine.audit.verdict import Finding
from windrow.engine.graph.sites import note_tokens, url_secrets
from windrow.engine.requests.hosts import Hosts
from windrow.engine.requests.recording_scheduler import RecordingScheduler
from windrow.engine.requests.site_labels import SiteLabeller, labelling_steps
from windrow.engine.runtime.accounts import Account
from windrow.engine.runtime.queues import Queue
from windrow.engine.runtime.stages.base import Run, Stage
from windrow.errors import WindrowError
from windrow.flow.credentials import CREDENTIAL
from windrow.language import Text
from windrow.steps.web._page_step import PageStep, page_column
from windrow.steps.web._request_step import PageRequest, RequestStep
from windrow.tables import frames
from windrow.tables.frames import CAUSE, FETCHED, PAGE, ROW
from windrow.web import urls
from windrow.web.http.request import fill_url
from windrow.web.messages import Visit

# Rows are passed on in batches, since each batch costs the later steps some milliseconds.
_RELEASE_SECONDS = 0.1
# How long they wait at most for the pages that would show whether one is a stranger: those that are being
# fetched, and those for which no row has come yet.
_SIBLING_SECONDS, _IDLE_SECONDS = 10.0, 1.0
NO_ADDRESS = Text("rows kept with no address", "没有网址而原样保留的行")


class VisitStage(Stage):
    """A step that makes requests, and perhaps the step that reads its pages right away."""

    def __init__(
        self, run: Run, accounts: list[Account], inputs: list[Queue], saved: Any, hosts: Hosts
    ) -> None:
        super().__init__(run, accounts, inputs, saved)
        node = self.account.node
        assert isinstance(node.step, RequestStep)
        self.step, self.hosts, (self.queue,) = node.step, hosts, inputs
        self.context = run.context(self.account)
        self.spec = self.step.spec(self.context)
        self.spec.first_hand = not any(
            isinstance(each.step, RequestStep) for each in run.graph.ancestors(node)
        )
        self.spec.hidden = url_secrets(run.graph, passwords=False)  # a page's links need its password
        self.reader = accounts[1].node.step if len(accounts) > 1 else None
        if isinstance(self.reader, PageStep):
            self.spec.reader, self.reader_context = self.reader.reader(), run.context(accounts[1])
        reader = self.reader if isinstance(self.reader, PageStep) else None
        # Whoever says what a good page has, or that any will do, has given the rule for it.
        self.spec.compares = bool(reader and not (reader.accepts_any_page() or self.spec.expect))
        read_by_row = reader.selector_columns() if reader else []
        self.spec.selector_columns = list(dict.fromkeys([*self.step.selector_columns(), *read_by_row]))
        self.siblings = (
            SiteSiblings(run, node.id, reader)
            if reader and read_by_row
            else Siblings(run, node.id, reader, mixed=self.has_mixed_pages())
        )
        by_address = None if run.preview else labelling_steps(run.graph).get(node.id)
        self._labeller = (
            None
            if by_address is None or run.endless
            else SiteLabeller(run.graph, node, self.step.url, run.ledger, by_address=by_address)
        )
        self.requests = RecordingScheduler(run, hosts, self.spec, node, self.accept)
        self.requests.screen = self.siblings.screen
        self._held_since: float | None = None
        # An exported run leaves the machine, so there a name that merely looks like a credential's is enough.
        tokens = self.step.token_columns()
        self._token_columns = [
            name for name in self.step.reads(0) if name in tokens or CREDENTIAL.search(name)
        ]
        self.releasable = False
        self._released_at = 0.0
        if not self.done:
            self.requests.pool.warm(self.step.pace()[0] // 8 + 1)

    def accept(self, visit: Visit) -> bool:
        """Take a task's final visit, and tell whether to go on to its successor."""
        raise NotImplementedError

    def has_mixed_pages(self) -> bool:
        """Whether the pages that give rows may be of any kind."""
        return False

    def expects_more(self) -> bool:
        """Whether rows may yet come that have not been made tasks."""
        return not self.queue.ended

    def findings(self) -> Iterable[Finding]:
        return self.siblings.findings()

    def complete(self) -> None:
        self.siblings.conclude()
        super().complete()

    def save(self) -> Any:
        self.siblings.save()
        return self.state

    def busy(self) -> bool:
        return not self.done and self.requests.active > 0

    def due(self) -> float | None:
        times = [self.requests.next_start, self.releasable and self._released_at + _RELEASE_SECONDS]
        return min(filter(None, times), default=None)

    def waiting_for(self) -> str | None:
        return self.requests.waiting_for()

    def finish(self) -> None:
        self.requests.cancelled = True
        if not self.queue.drained:
            self.siblings.abandon()
        super().finish()

    def time_to_release(self) -> bool:
        """Whether to pass on the finished visits now. If so, the wait for the next batch begins."""
        now = time.monotonic()
        hurry = not self.requests.active or self.run.preview
        if not self.releasable or (now < self._released_at + _RELEASE_SECONDS and not hurry):
            return False
        self._released_at = now
        return not self._awaits_siblings(now)

    def _awaits_siblings(self, now: float) -> bool:
        if self.siblings.wants and not (self.run.preview or self.run.stopping):
            self._held_since = self._held_since or now
            idle_seconds = _IDLE_SECONDS if self.expects_more() else 0
            if now < self._held_since + (idle_seconds if self.requests.idle else _SIBLING_SECONDS):
                return True
        self._held_since = None
        return False

    def cells(self, rows: pl.DataFrame) -> list[dict[str, Any]]:
        """For each row, the values that the step's templates read."""
        names = dict.fromkeys([*self.step.reads(0), *self.spec.selector_columns])
        if self.spec.selector_columns and self.reader:
            rows = rows.with_columns(
                pl.lit(None, pl.String).alias(name) for name in names if name not in rows.columns
            )
        cells = rows.select(_cell(name, rows.schema[name]) for name in names)
        if self._token_columns:
            self.run.tokens.note(self.account.node, rows)
            note_tokens(self.run.ledger, cells.select(map(frames.col, self._token_columns)))
        return cells.to_dicts() or [{}] * rows.height

    def address(self, values: dict[str, Any]) -> str:
        """A row's URL. Its site counts as named unless a page supplied it. Raises BadUrl."""
        url = fill_url(self.spec.url, values, self.spec.encoding)
        if self.spec.first_hand:
            self.hosts.name(urls.origin(url))
        return url

    def note_failure(self, visit: Visit, row: int) -> None:
        """Add the address to a visit's error, and raise WindrowError if the step has `on_error: stop`.

        That comes before the failure is in the ledger, so a resumed run tries the page again.
        """
        if visit.error and visit.url not in visit.error:
            visit.error = f"{visit.url}: {visit.error}"
        for account, cause in zip(self.accounts, (visit.error, not visit.void and visit.fault), strict=False):
            if cause and account.node.on_error == "stop":
                stop = account.stop_at({ROW: row + 1}, cause)
                raise WindrowError(str(account.node.place.problem(str(stop))))

    def pass_on(self, rows: pl.DataFrame, visits: Sequence[Visit]) -> None:
        """Emit or fail each input row by its visit, which stands at the same index."""
        account = self.accounts[0]
        if self._labeller:
            rows = self._labeller.label(rows)
        if isinstance(self.step, PageRequest):
            earlier = [rows[PAGE].alias(frames.PAGE_BEFORE + account.node.id)] if PAGE in rows.columns else []
            pages = pl.Series(PAGE, [visit.page for visit in visits], dtype=pl.Int64)
            rows = rows.with_columns(*earlier, pages)
        if any(visit.error for visit in visits):
            causes = pl.Series(CAUSE, [visit.error for visit in visits], dtype=pl.String)
            account.fail(rows.with_columns(causes).filter(causes.is_not_null()))
        wanted = [not (visit.error or visit.void or visit.unchanged) for visit in visits]
        good = [visit for visit, yields in zip(visits, wanted, strict=True) if yields]
        if not good:
            return
        rows = rows.filter(pl.Series(wanted)).with_columns(*self._added_columns(good))
        if unsent := sum(not visit.url for visit in good):
            account.count(NO_ADDRESS, unsent)
        account.emit(rows)
        if isinstance(self.reader, PageStep):
            reading = self.accounts[1]
            rows = reading.admit(rows, reading.counts.rows_in)
            found, faults = [visit.rows for visit in good], [visit.fault for visit in good]
            reading.settle(rows.height, self.reader.assemble(rows, found, faults, self.reader_context))

    def _added_columns(self, visits: list[Visit]) -> Iterator[pl.Series | pl.Expr]:
        if isinstance(self.step, PageRequest):
            yield pl.Series("page_url", [visit.url or None for visit in visits], dtype=pl.String)
            yield pl.Series(
                FETCHED, [int(visit.fetched * 1e6) or None for visit in visits], dtype=pl.Int64
            ).cast(pl.Datetime("us", "UTC"))
            if self.step.into:
                yield pl.col(PAGE).alias(page_column(self.step.into))
        if column := self.step.text_column():
            yield pl.Series(column, [visit.text for visit in visits], dtype=pl.String)


def _cell(name: str, dtype: pl.DataType) -> pl.Expr:
    value = frames.col(name)
    return value if dtype.is_integer() or dtype == pl.Boolean else frames.as_text(value, dtype).alias(name)

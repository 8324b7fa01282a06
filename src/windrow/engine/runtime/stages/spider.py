"""A Scrapy spider as a source. Its results go to the ledger first, and from there to the next step."""

import pickle
import time
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from msgspec import convert

from windrow.engine.audit.verdict import Finding
from windrow.engine.runtime.accounts import Account
from windrow.engine.runtime.checkpoint import StageState
from windrow.engine.runtime.queues import Queue
from windrow.engine.runtime.stages.base import Run, Stage
from windrow.engine.spiders import counters
from windrow.engine.spiders.books import Books, SpiderState
from windrow.engine.spiders.crew import Crew
from windrow.engine.spiders.messages import Launch
from windrow.errors import WindrowError
from windrow.flow.processes import cores
from windrow.language import tr
from windrow.steps.code._results import unstorable
from windrow.steps.queue_source import reader_name
from windrow.steps.sinks._database import token
from windrow.steps.spider_source import SpiderSource
from windrow.tables import frames, late_columns
from windrow.tables.databases.names import digest

LOG_FILE = "scrapy.log"
_BATCH_ROWS = 5000
# A batch costs the later steps about as much as twenty pages cost this one.
_GATHER_SECONDS = 0.5


class SpiderStage(Stage):
    def __init__(
        self, run: Run, accounts: list[Account], inputs: list[Queue], saved: StageState | None
    ) -> None:
        super().__init__(run, accounts, inputs, saved)
        node = self.account.node
        assert isinstance(node.step, SpiderSource)
        self.step, self.context = node.step, run.context(self.account)
        self.state = convert(self.state or {}, SpiderState)
        self.store = run.ledger.spider(node.id)
        self.books = Books(self.store, self.state, self.context.warn)
        self.crew: Crew | None = None
        self._begun = False
        self._pass_on_at: float | None = 0.0  # None while no result waits
        self._unsaved = False

    def advance(self) -> bool:
        if not self._begun:
            self._begin()
            return True
        progressed = self.crew is not None and self._work(self.crew)
        is_last_chance = self.state.ended or self.run.stopping
        if self._pass_on_at is not None and (is_last_chance or time.monotonic() >= self._pass_on_at):
            self._pass_on()
            return True
        if self.state.ended:
            self.finish()
            return True
        return progressed

    def busy(self) -> bool:
        return self.crew is not None and not self.crew.all_exited()

    def due(self) -> float | None:
        return min(
            filter(None, [self._pass_on_at, self.crew.pace.due() if self.crew else None]), default=None
        )

    def waiting_for(self) -> str | None:
        return tr(f"the spider {self.step.spider}", f"爬虫 {self.step.spider}")

    def findings(self) -> list[Finding]:
        id = self.account.node.id
        return [Finding("wrong", f"{id}: {each}", (id,)) for each in self.state.doubts]

    def finish(self) -> None:
        super().finish()
        self.close()

    def save(self) -> Any:
        self._unsaved = False
        return self.state

    def close(self) -> None:
        crew, self.crew = self.crew, None
        if crew:
            crew.dismiss()

    def _begin(self) -> None:
        self._begun = True
        self.store.open()
        if not self.state.crawl:
            self.state.crawl = digest(repr([self.step.spider, self.step.args]), 32)
            self._inherit()
        if not (self.state.ended or self.run.stopping):
            self.step.require_runnable()
            self.run.folder.mkdir(parents=True, exist_ok=True)
            self.crew = Crew(self.books, self._launches(), partial(self.run.inbox.put, None))
            self.state.launched = True

    def _inherit(self) -> None:
        """In a retry or a replay, start from the earlier run. With other arguments a retry starts anew."""
        rerun, id = self.run.rerun_context, self.account.node.id
        if not rerun.responses:
            return
        ledger = rerun.responses.ledger
        then = convert(ledger.checkpoint().stages.get(id, StageState()).state or {}, SpiderState)
        is_kept = bool(then.crawl) and ledger.spider(id).exists()
        if rerun.offline and not is_kept:
            raise WindrowError(tr("That run kept no items of this spider.", "该次运行没有保留此爬虫的条目。"))
        if rerun.offline:
            self.books.replay(ledger.spider(id), then)
        elif is_kept and then.crawl == self.state.crawl:
            self.books.take_over(ledger.spider(id), then)

    def _launches(self) -> list[Launch]:
        step, context = self.step, self.context
        looking = context.preview or context.dry
        count = cores() if step.processes == "all" else step.processes
        count = 1 if looking or self.run.settings.serial else count
        cookies, state = self.store.memory()
        seeds = None if self.run.rerun else (reader_name(context), token(context), self.state.seeds)
        return [
            Launch(
                project=str(context.path(step.project).absolute()),
                spider=step.spider,
                args=dict(step.args),
                settings=dict(step.settings),
                log=str(self.run.folder.absolute() / LOG_FILE),
                index=index,
                processes=count,
                looking=looking,
                endless=step.endless() and not looking,
                continued=self.state.launched,
                start="none" if index else self.books.start_mode(),
                state=state,
                cookies=cookies,
                seeds=None if index else seeds,
            )
            for index in range(count)
        ]

    def _work(self, crew: Crew) -> bool:
        heard = crew.listen(stopping=self.run.stopping)
        crew.direct()
        if heard:
            self._unsaved = True
            if self._pass_on_at is None:
                self._pass_on_at = time.monotonic() + (0 if self.run.preview else _GATHER_SECONDS)
            for name, amount in self.books.counts.items():
                self.account.count(counters.label(name), amount)
            self.books.counts.clear()
        if crew.is_newly_drained():
            # The seeds that led here are let go of next, so what came of them must be safe.
            if self._unsaved and self.state.seeds:
                self._pass_on_at = 0.0
                self.run.wants_commit = True
                return True
            crew.tell_drained()
        if crew.awaits_feeds and crew.all_closed():
            crew.export(self._spool_originals() if self.state.closing else None)
        if crew.all_closed() and crew.all_exited() and self.state.closing:
            self.books.conclude(self.step.spider)
            self._pass_on_at = 0.0
            self.close()
        return heard

    def _spool_originals(self) -> Path:
        path = self.context.scratch.absolute() / "items"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            for _, result in self.store.results():
                if result.items:
                    inherited = result.inherited or [False] * result.items.count
                    pickle.dump((inherited, result.items.originals), file)
        return path

    def _pass_on(self) -> None:
        rows: list[dict[str, Any]] = []
        failures: list[tuple[str | None, str]] = []
        self._pass_on_at = None
        for id, result in self.store.results(self.state.passed_on):
            self.state.passed_on = id
            rows += pickle.loads(result.items.rows) if result.items else ()
            failures += result.failures
            if len(rows) + len(failures) >= _BATCH_ROWS:
                self._pass_on_at = time.monotonic()
                break
        if self.run.endless:
            self.store.drop_results(self.state.passed_on)
        frame, refused = _as_frame(rows)
        failures += [(None, cause) for cause in refused]
        self.account.tally(frame.height + len(failures), failed=len(failures))
        schema = dict.fromkeys(["url", frames.CAUSE], pl.String)
        self.account.fail(pl.DataFrame(failures, schema, orient="row"))
        self.account.emit(frame)


def _as_frame(rows: list[dict[str, Any]]) -> tuple[pl.DataFrame, list[str]]:
    """The rows that columns can hold, and for each of the others, why not."""
    refused: dict[int, str] = {}
    try:
        frame = frames.from_dicts(rows)
    except Exception:
        for name in dict.fromkeys(name for row in rows for name in row):
            causes = unstorable([row.get(name) for row in rows])
            refused |= {place: f"{name}: {cause} ({rows[place]!a:.300})" for place, cause in causes.items()}
        rows = [row for place, row in enumerate(rows) if place not in refused]
        frame = frames.from_dicts(rows)
    if rows:
        frame = frame.hstack([late_columns.written(rows, (), text=False)])
    return frame, list(refused.values())

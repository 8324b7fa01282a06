"""Requests that are noted for later, and that a retry or a replay answers from an earlier run."""

import heapq
from collections.abc import Callable
from functools import partial

from msgspec import msgpack

from windrow.engine.graph.build import Node
from windrow.engine.requests.hosts import Host, Hosts
from windrow.engine.requests.keys import RequestKeys
from windrow.engine.requests.scheduler import Scheduler
from windrow.engine.requests.shared_pace import SharedPace
from windrow.engine.rerun.responses import KeptAnswers, note_header_cells
from windrow.engine.rerun.seams import Seams
from windrow.engine.runtime.ledger import LoggedRequest
from windrow.engine.runtime.stages.base import Run
from windrow.engine.workers.pool import Order
from windrow.language import tr
from windrow.web.messages import FetchSpec, Task, Unit, Visit
from windrow.web.urls import Origin

# Kept pages are queued as those of a host that has no pace to keep.
_KEPT_PAGES_HOST = Origin("kept", "", 0)
_PAGES_AT_ONCE = 25


class RecordingScheduler(Scheduler):
    """Logs each task's answer in the ledger, and first looks for one in the run that is being redone."""

    def __init__(
        self, run: Run, hosts: Hosts, spec: FetchSpec, node: Node, accept: Callable[[Visit], bool]
    ) -> None:
        super().__init__(run, hosts, spec, node, self._record)
        self.spec, self.rerun, self._accept = spec, run.rerun_context, accept
        self._pace, self._shared_pace = (self.per_host, self.delay), SharedPace(run, node)
        self.keys = RequestKeys(self.http, spec, run.tokens)
        note_header_cells(run.ledger, node.id, self.keys.header_cells)
        self._tasks: dict[int, Task] = {}  # by row, the one that is being done
        self._answers: dict[int, LoggedRequest] = {}  # by row, the earlier run's answer to that task
        self._to_request_anew: set[tuple[int, int]] = (
            set()
        )  # tasks whose kept page has proved to be of no use
        self._renewing: set[tuple[int, int]] = set()  # tasks that were sent again for a fresh token
        self._answered: list[Visit] = []
        self._seams: Seams | None = None
        if self.rerun.responses:
            if spec.has_lists() and not spec.split:
                self._seams = Seams(node.id, run.ledger, self.rerun.responses.ledger)
            self._kept = KeptAnswers(
                self.rerun.responses, run.graph, node, self.keys.header_cells, offline=self.rerun.offline
            )
            host = hosts[_KEPT_PAGES_HOST]
            host.has_answered, host.permits = True, 1e6

    def add(self, task: Task) -> None:
        if self.rerun.responses:
            task.url = self.run.tokens.renewed(task.url)
        self._queue(task, self._look_up(task))

    def _queue(self, task: Task, answer: LoggedRequest | None) -> None:
        self._tasks[task.row] = task
        if answer is None:
            self._answers.pop(task.row, None)
            return super().add(task)
        self._answers[task.row] = answer
        self.queued += 1
        if answer.visit is None:
            heapq.heappush(
                self._by_host.setdefault(_KEPT_PAGES_HOST, []), (task.row, next(self._order), task)
            )
        else:
            visit = msgpack.decode(answer.visit, type=Visit)
            visit.row, visit.number = task.row, task.number
            self._answered.append(visit)

    def dispatch(self, last_row: int) -> bool:
        runs = self._shared_pace.runs_visiting(self._by_host)
        self.per_host, self.delay = max(1, self._pace[0] // runs), self._pace[1] * runs
        ready, self._answered = self._answered, []
        self.queued -= len(ready)
        for visit in ready:
            self._record(visit)
        return super().dispatch(last_row) or bool(ready)

    def _look_up(self, task: Task) -> LoggedRequest | None:
        rerun = self.rerun
        if rerun.responses is None or (task.row, task.number) in self._to_request_anew:
            return None
        answer = self._find(task)
        if not rerun.offline:
            if answer and answer.good and answer.request in self.run.tokens.expired:
                self._renewing.add((task.row, task.number))
                return None
            usable = answer and answer.good and answer.page not in rerun.refused_pages
            if answer and usable and self.spec.has_lists():
                usable = not rerun.responses.ledger.listings.is_doubted(
                    answer.step, answer.row, answer.number
                )
            return answer if usable else None
        cause = tr("the run did not keep this page", "该次运行没有保留此页面")
        visit = msgpack.encode(Visit(0, 1, task.url, error=cause))
        return answer or LoggedRequest("", self.node.id, task.row, task.number, False, None, visit)

    def _find(self, task: Task) -> LoggedRequest | None:
        return self._kept.find(self.keys.whole(task), self.keys.plain(task), task.row, task.number)

    def _send(self, host: Host, tasks: list[tuple[int, int, Task]], now: float) -> None:
        if tasks is not self._by_host.get(_KEPT_PAGES_HOST):
            return super()._send(host, tasks, now)
        assert self.rerun.responses
        # A unit ends after as many visits as it has tasks, or the worker would go on to fetch a next page.
        most = 1 if self.spec.next or self.spec.paging else _PAGES_AT_ONCE
        batch = [heapq.heappop(tasks)[2] for _ in range(min(most, len(tasks)))]
        for task in batch:
            task.kept = self.rerun.responses.pages.record(self._answers[task.row].page or 0)
        self.queued -= len(batch)
        self._count_in_flight(host, 1)
        payload = msgpack.encode(Unit(batch, 60, len(batch)))
        accept, give_back = partial(self._receive, host, batch, now), partial(self._take_back, host, batch)
        self.pool.submit(Order(self.job, payload, accept, give_back, self._deaths.pop(batch[0].row, 0)))

    def _retry(self, host: Host, task: Task, visit: Visit, sent: float) -> bool:
        if task.row not in self._answers:
            return super()._retry(host, task, visit, sent)
        if not self.rerun.offline:
            self._to_request_anew.add((task.row, task.number))
            task.kept = None
            self.add(task)
        return not self.rerun.offline

    def _record(self, visit: Visit) -> bool:
        task, reused = self._tasks.pop(visit.row), self._answers.pop(visit.row, None) is not None
        if self._renewing and (place := (task.row, task.number)) in self._renewing:
            self._renewing.remove(place)
            if visit.error or visit.fault:  # the old token may yet do, and the kept pages hang on it
                self._queue(task, self._find(task))
                return False
        if not self.run.preview:
            whole = msgpack.encode(visit) if visit.page is None else None
            good = not visit.error and (visit.void or not visit.fault)
            self.run.ledger.log_request(
                LoggedRequest(
                    self.keys.whole(task),
                    self.node.id,
                    task.row,
                    task.number,
                    good,
                    visit.page,
                    whole,
                    reused,
                )
            )
        if self._seams:
            is_last_kept = bool(reused and visit.successor and not self._look_up(visit.successor))
            self._seams.join(visit, is_last_kept=is_last_kept)
        goes_on = self._accept(visit)
        if goes_on and visit.successor:
            self._tasks[visit.row] = visit.successor
        return goes_on

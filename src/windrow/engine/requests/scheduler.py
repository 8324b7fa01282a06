"""Hands a fetching step's tasks to workers as fast as each host allows, and retries what failed."""

import heapq
import random
import time
from collections.abc import Callable
from functools import partial
from itertools import count

from msgspec import msgpack

from windrow.engine.graph.build import Node
from windrow.engine.requests import debug_log, outage
from windrow.engine.requests.hosts import Host, Hosts
from windrow.engine.requests.page_cache import PageCache, may_keep
from windrow.engine.runtime.stages.base import Run
from windrow.engine.workers.pool import Order, Worker
from windrow.errors import WindrowError
from windrow.language import tr
from windrow.steps.web._request_step import RequestStep
from windrow.web import urls
from windrow.web.messages import FetchSpec, Report, Task, Unit, Visit
from windrow.web.urls import Origin

# A kill loses about this much of each connection's work.
_UNIT_SECONDS = 0.25
_MOST_PAGES = 100
# Spreading a few quick tasks over more connections than this needs costs more than it saves.
_SHORTEST_UNIT_SECONDS = 0.06
# Added to a task's row, it makes the task go first, and in a unit of its own.
URGENT = -(2**60)
_LONGEST_BACKOFF = 60.0
_REPORT = msgpack.Decoder(Report)


class Scheduler:
    """The tasks of one step, queued by host."""

    def __init__(
        self, run: Run, hosts: Hosts, spec: FetchSpec, node: Node, accept: Callable[[Visit], bool]
    ) -> None:
        """`accept` gets each task's final visit, and tells whether to go on to its successor."""
        assert isinstance(node.step, RequestStep)
        self.run, self.hosts, self.node, self.http, self.accept = run, hosts, node, node.step, accept
        self.per_host, self.delay = self.http.pace()
        spec.logs_requests = debug_log.is_on()
        self.job = msgpack.encode(spec)
        self.cache = (
            PageCache(run.graph.variables.workspace, spec) if run.preview and may_keep(spec) else None
        )
        self.pool = run.fetch_pool(at_home=spec.at_home)
        self.queued = 0
        self.active = 0
        self.cancelled = False
        # Judges a page once it is kept. If it makes the visit `transient`, the task is tried again.
        self.screen: Callable[[Visit], None] | None = None
        self.next_start: float | None = None
        # Heaps, so that the earliest row goes first.
        self._by_host: dict[Origin, list[tuple[int, int, Task]]] = {}
        self._retries: list[tuple[float, int, Task]] = []
        self._order = count()
        self._deaths: dict[int, int] = {}  # of workers, by the first row of the unit that they held

    def add(self, task: Task) -> None:
        heapq.heappush(
            self._by_host.setdefault(urls.origin(task.url), []), (task.row, next(self._order), task)
        )
        self.queued += 1

    def withdraw(self, rows: set[int]) -> list[Task]:
        """Remove and return the tasks of these rows that have not been sent yet."""
        taken = [task for tasks in self._by_host.values() for row, _, task in tasks if row in rows]
        for tasks in self._by_host.values():
            tasks[:] = sorted(entry for entry in tasks if entry[0] not in rows)
        self.queued -= len(taken)
        return taken

    @property
    def idle(self) -> bool:
        return not (self.queued or self.active or self._retries)

    @property
    def most_active(self) -> int:
        return min(self.pool.connections(self.per_host), 1 if self.run.settings.serial else 2**31)

    def wanted_backlog(self) -> int:
        """How many queued tasks keep every permit busy for a while."""
        return 32 * min(self.per_host * max(1, len(self._by_host)), self.most_active or 1)

    def dispatch(self, last_row: int) -> bool:
        """Start what may start now, of the tasks up to that row."""
        now = time.monotonic()
        while self._retries and self._retries[0][0] <= now:
            self.add(heapq.heappop(self._retries)[2])
        starts = [self._retries[0][0]] if self._retries else []
        before, most_active = self.active, self.most_active
        emptied, down = [], []
        for origin, tasks in self._by_host.items():
            if self.hosts.active >= most_active:
                break
            host = self.hosts[origin]
            permits = min(self.per_host, int(host.permits))
            if tasks and host.seems_down:
                down.append((host, tasks))
                continue
            while (
                tasks
                and tasks[0][0] <= last_row
                and host.active < permits
                and self.hosts.active < most_active
            ):
                if host.not_before > now:
                    starts.append(host.not_before)
                    break
                self._send(host, tasks, now)
            if not tasks:
                emptied.append(origin)
        for origin in emptied:
            del self._by_host[origin]
        queued = self.queued
        starts += filter(None, [self._wait_out(host, tasks, now) for host, tasks in down])
        self.next_start = min(starts, default=None)
        return self.active > before or self.queued < queued

    def waiting_for(self) -> str | None:
        if self.queued and (absent := self.pool.waiting_for()):
            return absent
        now = time.monotonic()
        for origin in self._by_host:
            if self.hosts[origin].seems_down:
                return tr(f"{origin.host} to answer again", f"{origin.host} 恢复响应")
            if (wait := self.hosts[origin].not_before - now) > 0.5:
                return tr(
                    f"{origin.host} to allow a request ({wait:.0f} s)",
                    f"{origin.host} 允许再次请求（{wait:.0f} 秒）",
                )
        if self.active:
            return tr(f"{self.active} response(s)", f"{self.active} 个响应")
        if self._retries:
            wait = max(0.0, self._retries[0][0] - now)
            return tr(f"a retry ({wait:.0f} s)", f"重试（{wait:.0f} 秒）")
        return None

    def _wait_out(self, host: Host, tasks: list[tuple[int, int, Task]], now: float) -> float | None:
        """Knock at a host that seems down, or fail its tasks if it is given up. Tells when to look again."""
        down = host.outage
        assert down
        if now < down.given_up_until:
            failing, tasks[:] = sorted(tasks), []
            self.queued -= len(failing)
            for _, _, task in failing:
                self.accept(Visit(task.row, task.number, task.url, error=down.verdict(now)))
        elif now < (due := max(down.next_knock, host.not_before)):
            return due
        elif not down.knocking:
            down.knocking = True
            self._count_in_flight(host, 1)
            seconds = max(outage.KNOCK_SECONDS, 3 * (host.seconds or 0))
            payload = msgpack.encode(Unit([], seconds, 0, knock=tasks[0][2].url))
            accept, give_back = partial(self._knocked, host, down), partial(self._end_knock, host, down)
            self.pool.submit(Order(self.job, payload, accept, give_back, 0, self.hosts.facts))
        return None

    def _knocked(self, host: Host, down: outage.Outage, body: bytes, worker: Worker) -> None:
        self._end_knock(host, down)
        (visit,) = self._read_report(body, worker).visits
        if visit.error is None:
            host.outage = None
        else:
            tries = sum(map(self._backoff, range(min(self.http.retries, 10_000))))
            down.knock_failed(visit.error, time.monotonic(), max(outage.PATIENCE_SECONDS, tries))

    def _end_knock(self, host: Host, down: outage.Outage, order: Order | None = None) -> None:
        self._count_in_flight(host, -1)
        down.knocking = False

    def _send(self, host: Host, tasks: list[tuple[int, int, Task]], now: float) -> None:
        gap = host.gap(self.delay)
        alone = gap or self.cache or not host.has_answered or tasks[0][0] < 0
        pages = (
            1 if alone else max(1, min(_MOST_PAGES, int(_UNIT_SECONDS / (host.seconds or _UNIT_SECONDS)) + 1))
        )
        share = -(-len(tasks) // max(1, min(self.per_host, int(host.permits)) - host.active))
        share = max(share, int(_SHORTEST_UNIT_SECONDS / (host.seconds or 1)))
        batch = [heapq.heappop(tasks)[2] for _ in range(min(pages, share, len(tasks)))]
        self.queued -= len(batch)
        if self.cache:
            batch[0].kept = self.cache.get(batch[0])
        if not batch[0].kept:
            host.not_before = now + gap
        self._count_in_flight(host, 1)
        payload = msgpack.encode(Unit(batch, _UNIT_SECONDS, 1 if alone else _MOST_PAGES))
        accept, give_back = partial(self._receive, host, batch, now), partial(self._take_back, host, batch)
        deaths = self._deaths.pop(batch[0].row, 0)
        self.pool.submit(Order(self.job, payload, accept, give_back, deaths, self.hosts.facts, bool(gap)))

    def _count_in_flight(self, host: Host, permits: int) -> None:
        host.active += permits
        self.hosts.active += permits
        self.active += permits

    def _take_back(self, host: Host, batch: list[Task], order: Order) -> None:
        """A lost worker's tasks wait for their turn again, so the host's pace holds."""
        self._count_in_flight(host, -1)
        self._deaths[batch[0].row] = order.deaths
        for task in batch:
            self.add(task)

    def _read_report(self, body: bytes, worker: Worker) -> Report:
        report = _REPORT.decode(body)
        if report.request_log:
            debug_log.write(self.run.graph, self.node, worker.machine, report.request_log)
        if report.fatal:
            cause = f"{worker.machine}: {report.fatal}" if worker.machine else report.fatal
            raise WindrowError(str(self.node.place.problem(cause)))
        for warning in report.warnings:
            self.run.warn(self.node.id, warning)
        self.hosts.learn(report.news, worker)
        return report

    def _receive(self, host: Host, batch: list[Task], sent: float, body: bytes, worker: Worker) -> None:
        self._count_in_flight(host, -1)
        report = self._read_report(body, worker)
        if not host.has_answered:
            host.has_answered, host.permits = True, 1e6
            # The first request also waited for a worker and for robots.txt, so its gap counts from now.
            host.not_before = max(
                host.not_before, time.monotonic() + (0 if batch[0].kept else host.gap(self.delay))
            )
        if good := sum(visit.error is None for visit in report.visits):
            host.succeeded(good, report.seconds)
        if self.cancelled:
            return
        unfinished = {task.row: task for task in batch}
        final = []
        for visit in report.visits:
            task = unfinished.pop(visit.row, None)
            if task is None:
                continue
            if (visit.down or host.outage) and not task.kept:
                host.heard(visit.down, sent, len(self._by_host.get(urls.origin(task.url), ())))
            if visit.transient and self._retry(host, task, visit, sent):
                continue
            final.append(visit)
            if self.cache and visit.record and not (visit.error or visit.fault or task.kept):
                self.cache.put(task, visit.record)
            if visit.successor:
                unfinished[visit.row] = visit.successor
        self._keep_pages(final)
        ended, tasks = set(), {task.row: task for task in batch}
        for visit in final:
            if visit.looks and self.screen and not visit.transient:
                self.screen(visit)
                if visit.transient and self._retry(host, tasks[visit.row], visit, sent):
                    continue
            if visit.row not in ended and not self.accept(visit):
                ended.add(visit.row)
        for task in (task for task in unfinished.values() if task.row not in ended):
            self.add(task)

    def _retry(self, host: Host, task: Task, visit: Visit, sent: float) -> bool:
        """Queue a task again after a failure that may pass. False if it has had all its tries."""
        longest_gap = 2 * self.http.backoff
        our_fault = visit.pause is not None and host.complained(visit.pause, sent, self.per_host, longest_gap)
        if task.attempts >= self.http.retries or (visit.pause == 0 and host.shuts_us_out):
            if task.attempts and visit.error:
                tries = task.attempts + 1
                visit.error = f"{visit.error}" + tr(f" (tried {tries} times)", f"（已尝试 {tries} 次）")
            return False
        wait = self._backoff(task.attempts) * random.uniform(1, 1.25)
        task.attempts += not our_fault
        task.kept = None
        heapq.heappush(self._retries, (time.monotonic() + wait, next(self._order), task))
        return True

    def _backoff(self, attempts: int) -> float:
        return min(self.http.backoff * 2.0 ** min(attempts, 30), _LONGEST_BACKOFF)

    def _keep_pages(self, visits: list[Visit]) -> None:
        records = [visit.record for visit in visits if visit.record]
        if not records:
            return
        reference = self.run.pages.append(records)
        for visit in visits:
            if visit.record:
                visit.page, reference, visit.record = reference, reference + len(visit.record), None

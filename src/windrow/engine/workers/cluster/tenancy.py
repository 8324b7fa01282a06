"""The processes that a worker keeps for one run. Runs thus share no cookie, and nothing outlasts its run."""

import threading
import time
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue

from windrow.engine.workers import wire
from windrow.engine.workers.cluster.messages import Answer, Bundle, Member, Standing
from windrow.engine.workers.facts import Facts
from windrow.engine.workers.pool import LocalPool, Order, Process, Worker
from windrow.language import Language, language, tr

# What comes of a unit: its answer, or why it was lost, or None if it was not begun.
Outcome = Answer | str | None
_START_SECONDS = 15.0  # more than the timeout, for a process to start


class Tenancy(LocalPool):
    """A local pool with a thread in the place of a coordinator. Any thread may call its public methods."""

    def __init__(self, member: Member, wording: Language, changed: Callable[[], None]) -> None:
        """`changed` is called when it becomes ready, or ceases to be."""
        super().__init__("fetch", SimpleQueue(), member.processes)
        self.member, self.changed = member, changed
        self.standing = Standing()
        self.wanted = time.monotonic()  # when the run last said so
        self.released = False  # the run is over, and listens no more
        self._facts = Facts()
        self._ready: list[Process] = []
        self._due: dict[Process, float] = {}  # when each is taken for stuck, unless it answers
        self._open = True
        self._closing = threading.Lock()
        threading.Thread(target=self._serve, args=[wording], daemon=True).start()
        self.check()

    def take(self, bundle: Bundle) -> SimpleQueue[Outcome] | None:
        """Begin as many units as there is room for. Each unit then has one outcome."""
        outcomes: SimpleQueue[Outcome] = SimpleQueue()
        return outcomes if self._post(partial(self._begin, bundle, outcomes)) else None

    def check(self) -> None:
        """End the processes that are stuck, and start one if there is none."""
        for process, due in list(self._due.items()):
            if time.monotonic() > due:
                process.kill()  # from here, since our own thread may be stuck in writing to it
        self._post(self._ask_all)

    def end(self) -> None:
        with self._closing:
            self._open = False
            self.inbox.put(None)
        for process in list(self.workers):
            process.kill()

    def _post(self, action: Callable[[], None]) -> bool:
        with self._closing:
            if self._open:
                self.inbox.put(action)
            return self._open

    def _serve(self, wording: Language) -> None:
        language.set(wording)
        try:
            while action := self.inbox.get():
                action()
        finally:
            self.standing.ready, self.wanted = False, 0
            for process in list(self.workers):
                self._bury(process)

    def _begin(self, bundle: Bundle, outcomes: SimpleQueue[Outcome]) -> None:
        room = 0
        if bundle.informed <= self._facts.count:
            self._facts.copy(bundle.facts)
            self.standing.informed = self._facts.count
            if self._ready and self._open:
                room = self.member.connections - sum(len(each.orders) for each in self._ready)
        for unit, job, payload in bundle.units[:room]:
            accept, crashed = (partial(self._answer, outcomes, unit, crash) for crash in (False, True))
            lose = partial(self._lose, outcomes)
            self.submit(Order(bundle.jobs[job], payload, accept, lose, facts=self._facts, crashed=crashed))
        for _ in bundle.units[room:]:
            outcomes.put(None)

    def _answer(
        self, outcomes: SimpleQueue[Outcome], unit: int, crashed: bool, body: bytes, process: Worker
    ) -> None:
        self.member.units += 1
        outcomes.put(Answer(unit, process.id, crashed, body))

    def _lose(self, outcomes: SimpleQueue[Outcome], order: Order) -> None:
        outcomes.put(self.standing.loss)

    def _ask_all(self) -> None:
        for process in self._ready:
            process.send(wire.PING, 0, b"")
        if not self.workers:
            self._grow()

    def _grow(self) -> None:
        if len(self._ready) == len(self.workers) < self.size and self._open:
            self.warm(len(self.workers) + 1)
            self._due[self.workers[-1]] = time.monotonic() + self.member.timeout + _START_SECONDS
            self.workers[-1].send(wire.PING, 0, b"")

    def _choose(self) -> Process:
        process = min(self._ready, key=lambda each: len(each.orders))
        if process.orders:
            self._grow()
        return process

    def _receive(self, worker: Process, kind: int, number: int, body: bytes) -> None:
        self._due[worker] = time.monotonic() + self.member.timeout
        if kind != wire.PING:
            super()._receive(worker, kind, number, body)
        elif worker not in self._ready:
            self._ready.append(worker)
            self._note_readiness()

    def _bury(self, worker: Process) -> None:
        worker.stop()
        stuck = time.monotonic() > self._due.pop(worker, 0)
        if not self._open:
            self.standing.loss = tr("it was stopped", "它已被停止")
        else:
            self.standing.loss = tr("it was stuck", "它已卡住") if stuck else worker.status()
        self._ready = [each for each in self._ready if each is not worker]
        super()._bury(worker)
        self._note_readiness()

    def _note_readiness(self) -> None:
        if self._open and self.standing.ready != bool(self._ready):
            self.standing.ready = bool(self._ready)
            self.changed()

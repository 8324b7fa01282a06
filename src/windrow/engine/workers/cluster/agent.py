"""`windrow worker`: keeps processes for the runs that want them, and gives them the tasks that arrive."""

import os
import secrets
import socket
import threading
import time
from collections.abc import Callable

from msgspec.structs import replace

from windrow.engine.workers.cluster.app import Outage
from windrow.engine.workers.cluster.broker import Broker
from windrow.engine.workers.cluster.gathering import gathered
from windrow.engine.workers.cluster.messages import LONGEST_BEAT, Bundle, Member, Reply, task_queue, version
from windrow.engine.workers.cluster.node import Node
from windrow.engine.workers.cluster.tenancy import Tenancy
from windrow.errors import WindrowError
from windrow.flow import plugins
from windrow.flow.processes import cores
from windrow.language import Language, tr

_BEATS_PER_TIMEOUT = 5
_FAREWELL_SECONDS = 5.0


class Agent:
    def __init__(
        self,
        broker: str,
        *,
        name: str | None,
        processes: int | None,
        connections: int,
        timeout: float,
        say: Callable[[str], None],
    ) -> None:
        self.broker, self.say = Broker(broker), say
        self.member = Member(
            id=secrets.token_hex(8),
            name=name or f"{socket.gethostname()}:{os.getpid()}",
            version=version(),
            plugins=plugins.versions(),
            processes=min(processes or cores(), connections),
            connections=connections,
            timeout=timeout,
            started=time.time(),
        )
        self._tenancies: dict[str, Tenancy] = {}
        self._lock = threading.RLock()  # for changes to those
        self._state = "starting"
        self._refusal: WindrowError | None = None
        self._busy_at = time.monotonic()
        self._beat_seconds = min(timeout / _BEATS_PER_TIMEOUT, LONGEST_BEAT)
        self.node = Node(self.broker, self, task_queue(self.member.plugins), self._beat_seconds)

    def serve(self, idle: float | None) -> None:
        """Until KeyboardInterrupt, or until no run has needed it for `idle` seconds."""
        self._busy_at = time.monotonic()  # setting up was no idle time, however slow the machine
        thread = threading.Thread(target=self.node.run, daemon=True)
        thread.start()
        try:
            while thread.is_alive() and (idle is None or time.monotonic() < self._busy_at + idle):
                time.sleep(self._beat_seconds)
                if self._refusal:
                    raise self._refusal
                self._look_after()
        finally:
            with self._lock:
                self._state = "leaving"
                for run in list(self._tenancies):
                    self._end(run)
            self.node.stop()
            thread.join(_FAREWELL_SECONDS)
        if self.node.failed:
            raise WindrowError(tr("The worker has stopped taking work.", "工作节点已无法接收任务。"))

    def describe(self) -> Member:
        return replace(
            self.member, serving={run: each.standing for run, each in self._tenancies.copy().items()}
        )

    def on_connection(self, trouble: WindrowError | None) -> None:
        if trouble is None:
            name, place = self.member.name, self.broker.shown
            self._become(
                "ready", tr(f"Worker {name} is ready on {place}", f"工作节点 {name} 已就绪：{place}")
            )
        elif isinstance(trouble, Outage):
            self._become("waiting", tr(f"Waiting for {trouble}", f"正在等待 {trouble}"))
        else:
            self._refusal = trouble

    def serve_run(self, run: str, queue: str, language: Language) -> None:
        with self._lock:
            if tenancy := self._tenancy(run):
                tenancy.wanted = time.monotonic()
            elif queue == self.node.tasks and self._state != "leaving":
                self._tenancies[run] = Tenancy(self.member, language, self.node.beat)
                self._say_runs()

    def release_run(self, run: str) -> None:
        with self._lock:
            if tenancy := self._tenancies.get(run):
                tenancy.released = True
                self._end(run)

    def work(self, bundle: Bundle, progress: Callable[[Reply], None]) -> Reply | None:
        """A task. Early answers go as progress, so a slow page holds up no other. None if the run is over."""
        tenancy = self._tenancy(bundle.run)
        if tenancy is None or (outcomes := tenancy.take(bundle)) is None:
            return Reply(self.member.id, 0, [])
        for answers, loss, last in gathered(outcomes, len(bundle.units)):
            reply = Reply(self.member.id, tenancy.standing.informed, answers, loss)
            if not (last or tenancy.released):
                progress(reply)
        return None if tenancy.released else reply

    def _tenancy(self, run: str) -> Tenancy | None:
        """After a silence, which may have been a stall of our own, its work has long gone to others."""
        with self._lock:
            tenancy = self._tenancies.get(run)
            if tenancy and time.monotonic() > tenancy.wanted + self.member.timeout + LONGEST_BEAT:
                self._end(run)
            return self._tenancies.get(run)

    def _end(self, run: str) -> None:
        self._tenancies.pop(run).end()
        self._say_runs()

    def _look_after(self) -> None:
        for tenancy in filter(None, map(self._tenancy, list(self._tenancies))):
            tenancy.check()
        if self._tenancies or self._state != "ready":
            self._busy_at = time.monotonic()
        self.member.plugins = plugins.versions()
        self.node.move_to(task_queue(self.member.plugins))

    def _say_runs(self) -> None:
        self._busy_at, runs = time.monotonic(), len(self._tenancies)
        self.say(tr(f"Serving {runs} run(s).", f"正在为 {runs} 个运行工作。"))

    def _become(self, state: str, message: str) -> None:
        if self._state not in (state, "leaving"):
            self._state, self._busy_at = state, time.monotonic()
            self.say(message)

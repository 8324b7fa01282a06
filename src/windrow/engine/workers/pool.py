"""Worker processes. They keep nothing that matters, so one that dies is replaced and its work redone."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, BinaryIO, cast

from windrow.engine.workers import wire
from windrow.errors import WindrowError
from windrow.flow.processes import cores, python_process
from windrow.language import language, tr

if TYPE_CHECKING:  # it would delay the head start
    from windrow.engine.workers.facts import Facts

# A script that is stuck inside C code costs one worker for each row that it is stuck on.
MAX_DEATHS = 20
# The requests that one machine keeps in flight for a run.
MAX_CONNECTIONS = 512
_START = "from windrow.engine.workers.worker import main; main()"
# Or else glibc gives each page's memory back to the system, and faults it in again for the next.
_KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(32 << 20), "MALLOC_MMAP_THRESHOLD_": str(8 << 20)}
_REQUEST_STEP = re.compile(rb"- (?:fetch|crawl|download)\b")
_spares: list["Process"] = []

Inbox = SimpleQueue[Callable[[], None] | None]


def _raise_crash(traceback: bytes, worker: "Worker") -> None:
    raise RuntimeError(traceback.decode())


@dataclass
class Order:
    """A unit of work. `job` describes its step, and is sent to each process once."""

    job: bytes
    payload: bytes
    accept: Callable[[bytes, "Worker"], None]
    # Takes the work back when its worker is lost. Without it, the order goes to another worker at once.
    give_back: Callable[["Order"], None] | None = None
    deaths: int = 0
    facts: "Facts | None" = None  # what its worker must know first
    paced: bool = False  # it must start now, to keep its distance from the next
    crashed: Callable[[bytes, "Worker"], None] = _raise_crash  # gets the traceback of a bug


@dataclass(eq=False)
class Worker:
    """A worker process, wherever it runs."""

    id: str
    machine: str | None = None  # the name of the one that lent it


class Process(Worker):
    def __init__(self, kind: str, language: str) -> None:
        super().__init__(os.urandom(6).hex())
        self.jobs: dict[bytes, int] = {}
        self.orders: dict[int, Order] = {}
        self.informed = 0  # the last of the run's facts that it has been sent
        self.process = python_process(
            _START, kind, env={**_KEEP_FREED_MEMORY, **os.environ, "WINDROW_LANG": language}
        )
        self.input = cast(BinaryIO, self.process.stdin)
        self.output = cast(BinaryIO, self.process.stdout)

    def send(self, kind: int, number: int, body: bytes) -> None:
        with suppress(OSError, ValueError):  # it has died, which its listener reports
            wire.send(self.input, kind, number, body)

    def messages(self) -> Iterator[wire.Message]:
        with self.output:
            while message := wire.receive(self.output):
                yield message

    def kill(self) -> None:
        self.process.kill()

    def stop(self) -> None:
        self.kill()
        self.process.wait()
        with suppress(OSError):
            self.input.close()

    def status(self) -> str:
        return tr(f"status {self.process.returncode}", f"状态 {self.process.returncode}")


class Pool:
    """Hands out orders, and accepts one answer to each."""

    size = 1

    def __init__(self) -> None:
        self.workers: list[Process] = []  # on this machine
        self._numbers = count()

    def warm(self, workers: int = 1) -> None:
        """Start workers ahead of their first work."""
        raise NotImplementedError

    def connections(self, wanted: int) -> int:
        """How many requests may be in flight now, when one host allows `wanted`."""
        return max(MAX_CONNECTIONS, wanted)

    def waiting_for(self) -> str | None:
        return None

    def close(self) -> None:
        raise NotImplementedError

    def submit(self, order: Order) -> None:
        raise NotImplementedError

    def _reassign(self, orders: list[Order], cause: str, *, all_to_blame: bool) -> None:
        for index, order in enumerate(orders):
            order.deaths += all_to_blame or index == 0
            if order.deaths >= MAX_DEATHS:
                raise WindrowError(
                    tr(
                        f"A worker process died {MAX_DEATHS} times on the same rows ({cause}). "
                        "It may have run out of memory, or a script may have ended it.",
                        f"工作进程在同一批行上退出 {MAX_DEATHS} 次（{cause}），"
                        "可能是内存不足，或被脚本终止。",
                    )
                )
            (order.give_back or self.submit)(order)


class LocalPool(Pool):
    def __init__(self, kind: str, inbox: Inbox, size: int | None) -> None:
        super().__init__()
        self.kind, self.inbox = kind, inbox
        self.size = size or cores()

    def warm(self, workers: int = 1) -> None:
        while len(self.workers) < min(workers, self.size):
            started = _spares and self.kind == "fetch"
            worker = _spares.pop() if started else Process(self.kind, language.get())
            self.workers.append(worker)
            threading.Thread(target=self._listen, args=[worker], daemon=True).start()

    def close(self) -> None:
        for worker in self.workers:
            worker.stop()
        self.workers.clear()

    def submit(self, order: Order) -> None:
        worker = self._choose()
        number = next(self._numbers) % 2**32
        worker.orders[number] = order
        if order.job not in worker.jobs:
            worker.jobs[order.job] = len(worker.jobs)
            worker.send(wire.JOB, worker.jobs[order.job], order.job)
        if order.facts and worker.informed != order.facts.count:
            worker.send(wire.NEWS, 0, order.facts.news(worker.informed, worker.id))
            worker.informed = order.facts.count
        worker.send(wire.UNIT, number, wire.address(worker.jobs[order.job], order.payload))

    def _receive(self, worker: Process, kind: int, number: int, body: bytes) -> None:
        order = worker.orders.pop(number)
        (order.crashed if kind == wire.CRASH else order.accept)(body, worker)

    def _choose(self) -> Process:
        if all(worker.orders for worker in self.workers):
            self.warm(len(self.workers) + 1)
        return min(self.workers, key=lambda each: len(each.orders))

    def _listen(self, worker: Process) -> None:
        for message in worker.messages():
            self.inbox.put(partial(self._receive, worker, *message))
        self.inbox.put(partial(self._bury, worker))

    def _bury(self, worker: Process) -> None:
        if worker in self.workers:
            self.workers.remove(worker)
            worker.stop()
            # Batches are applied one after another, so only the first can be to blame.
            self._reassign(list(worker.orders.values()), worker.status(), all_to_blame=self.kind == "fetch")


@contextmanager
def head_start(flow: Path) -> Iterator[None]:
    """If the flow seems to make requests, its first workers do their imports while we do ours."""
    with suppress(OSError):  # loading the flow will say what is wrong
        if flow.is_file() and _REQUEST_STEP.search(flow.read_bytes()):
            _spares.extend(Process("fetch", language.get()) for _ in range(min(2, cores())))
    try:
        yield
    finally:
        while _spares:
            _spares.pop().stop()

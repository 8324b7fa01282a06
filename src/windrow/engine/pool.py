"""Worker processes. They keep nothing that matters, so one that dies is replaced and its work redone."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from queue import SimpleQueue
from typing import BinaryIO, cast

from windrow.engine import wire
from windrow.errors import WindrowError
from windrow.language import language, tr

# A script that is stuck inside C code costs one worker for each row that it is stuck on.
MAX_DEATHS = 20
# Ctrl-C reaches the whole terminal, and it is the coordinator's to act on. -P keeps the user's folder from
# shadowing our imports.
_START = "import signal; signal.signal(2, signal.SIG_IGN); from windrow.engine.worker import main; main()"


@dataclass
class Order:
    """A unit of work. `job` describes its step, and is sent to each worker once."""

    job: bytes
    payload: Callable[["Worker"], bytes]
    accept: Callable[[bytes, "Worker"], None]
    deaths: int = 0


class Worker:
    def __init__(self, kind: str) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, kind],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                **os.environ,
                "WINDROW_LANG": language.get(),
                "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            },
        )
        self.input = cast(BinaryIO, self.process.stdin)
        self.output = cast(BinaryIO, self.process.stdout)
        self.jobs: dict[bytes, int] = {}
        self.orders: dict[int, Order] = {}
        self.informed = 0  # how much of the run's shared knowledge it has been sent

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.input.close()


class Pool:
    def __init__(self, kind: str, inbox: SimpleQueue[Callable[[], None] | None], size: int | None) -> None:
        self.kind, self.inbox = kind, inbox
        self.size = size or _cores()
        self.workers: list[Worker] = []
        self._numbers = count()

    def warm(self, workers: int = 1) -> None:
        """Start workers ahead of their first work."""
        while len(self.workers) < min(workers, self.size):
            worker = Worker(self.kind)
            self.workers.append(worker)
            threading.Thread(target=self._listen, args=[worker], daemon=True).start()

    def submit(self, order: Order) -> None:
        if all(worker.orders for worker in self.workers):
            self.warm(len(self.workers) + 1)
        worker = min(self.workers, key=lambda each: len(each.orders))
        number = next(self._numbers) % 2**32
        worker.orders[number] = order
        with suppress(OSError):  # it has died, which its listener reports
            if order.job not in worker.jobs:
                worker.jobs[order.job] = len(worker.jobs)
                wire.send(worker.input, wire.JOB, worker.jobs[order.job], order.job)
            wire.send(
                worker.input, wire.UNIT, number, wire.address(worker.jobs[order.job], order.payload(worker))
            )

    def close(self) -> None:
        for worker in self.workers:
            worker.stop()
        self.workers.clear()

    def _listen(self, worker: Worker) -> None:
        with worker.output:
            while message := wire.receive(worker.output):
                self.inbox.put(partial(self._receive, worker, *message))
        self.inbox.put(partial(self._bury, worker))

    def _receive(self, worker: Worker, kind: int, number: int, body: bytes) -> None:
        order = worker.orders.pop(number)
        if kind == wire.CRASH:
            raise RuntimeError(body.decode())
        order.accept(body, worker)

    def _bury(self, worker: Worker) -> None:
        if worker not in self.workers:
            return
        self.workers.remove(worker)
        worker.stop()
        status = worker.process.returncode
        for index, order in enumerate(worker.orders.values()):
            # Batches are applied one after another, so only the first can be to blame.
            order.deaths += self.kind == "fetch" or index == 0
            if order.deaths >= MAX_DEATHS:
                raise WindrowError(
                    tr(
                        f"A worker process died {MAX_DEATHS} times on the same rows (status {status}). "
                        "It may have run out of memory, or a script may have ended it.",
                        f"工作进程在同一批行上退出 {MAX_DEATHS} 次（状态 {status}），"
                        "可能是内存不足，或被脚本终止。",
                    )
                )
            self.submit(order)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

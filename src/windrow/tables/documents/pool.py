"""The processes that read documents: one for each core, started on demand and ended when idle.

They are apart from a run's workers, since a check or a preview reads documents too, and so that a
document that crashes its reader takes no other work with it.
"""

import atexit
import os
import subprocess
import threading
from collections import OrderedDict, deque
from concurrent.futures import Future
from contextlib import suppress

from msgspec import DecodeError, json

from windrow.flow.processes import cores, python_process
from windrow.language import language, tr
from windrow.tables.documents.content import Answer, Order

_IDLE_SECONDS = 3
_KEPT_ANSWERS = 128
_PATIENCE = 10  # times an order's seconds, by the clock: for a worker too stuck to end itself

_changed = threading.Condition()
_waiting: deque[tuple[Order, Future[Answer]]] = deque()
_answers: OrderedDict[Order, Future[Answer]] = OrderedDict()
_workers: list["_Worker"] = []


def submit(order: Order) -> Future[Answer]:
    """A recent answer is given again, so an order can be placed ahead of its need."""
    with _changed:
        if order not in _answers or _answers[order].cancelled():
            _answers[order] = Future()
            _waiting.append((order, _answers[order]))
            if len(_waiting) > sum(not each.busy for each in _workers) and len(_workers) < cores():
                _workers.append(_Worker())
            _changed.notify()
        _answers.move_to_end(order)
        if len(_answers) > _KEPT_ANSWERS:
            _answers.popitem(last=False)
        return _answers[order]


def forget(order: Order) -> None:
    """So that it is tried anew next time."""
    with _changed:
        _answers.pop(order, None)


@atexit.register
def _stop_all() -> None:
    with _changed:
        _waiting.clear()
        for worker in _workers:
            worker.kill()


class _Worker:
    def __init__(self) -> None:
        self.busy = False
        self._process: subprocess.Popen[bytes] | None = None
        threading.Thread(target=self._serve, daemon=True).start()

    def kill(self) -> None:
        if process := self._process:
            process.kill()
            process.wait()

    def _serve(self) -> None:
        while True:
            with _changed:
                self.busy = False
                if not _changed.wait_for(lambda: _waiting, _IDLE_SECONDS):
                    _workers.remove(self)
                    if not _workers:
                        _answers.clear()
                    break
                (order, future), self.busy = _waiting.popleft(), True
            if future.set_running_or_notify_cancel():
                future.set_result(self._ask(order))
        self._end()

    def _ask(self, order: Order) -> Answer:
        language.set(order.language)
        timer = threading.Timer(_PATIENCE * order.seconds, self.kill)
        timer.daemon = True
        timer.start()
        try:
            if self._process is None:
                self._process = python_process(
                    f"from windrow.tables.documents.worker import main; main({os.getpid()})"
                )
            assert self._process.stdin and self._process.stdout
            self._process.stdin.write(json.encode(order) + b"\n")
            self._process.stdin.flush()
            answer = json.decode(self._process.stdout.readline(), type=Answer)
        except (OSError, DecodeError):
            answer = Answer(fault=tr("the process that read it crashed.", "读取它的进程崩溃了。"), last=True)
        finally:
            timer.cancel()
        if answer.last:
            self._end()
        return answer

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

"""The process that computes previews, and the server's handle on it."""

import contextlib
import multiprocessing
import os
import signal
import threading
import traceback
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Literal

from windrow.errors import WindrowError
from windrow.flow.workspace import Workspace
from windrow.language import language, tr
from windrow.studio.models import Conflict
from windrow.studio.preview.orders import Cancel, Order

# How long a step may ignore a cancel before the process is killed.
_GRACE_SECONDS = 1.5


class Previewer:
    """One order runs at a time. A new preview supersedes the older ones of its flow and tab."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self.workspace, self.folder = workspace, folder
        self.pages = folder / "pages"
        self._turn, self._state = threading.Lock(), threading.RLock()
        self._numbers, self._generations = count(1), count()
        self._cancelled: dict[tuple[Path, str | None], int] = {}  # a tab's orders up to this number
        self._running: tuple[int, Path, str] | None = None
        self._process: Any = None

    def start(self) -> None:
        with self._state:
            if self._process is None or not self._process.is_alive():
                context = multiprocessing.get_context("spawn")
                self._pipe, theirs = context.Pipe()
                arguments = (theirs, self.workspace, self.folder, next(self._generations))
                self._process = context.Process(target=_serve, args=arguments, daemon=True)
                self._process.start()
                theirs.close()

    def ask(self, order: Order) -> bytes:
        """The answer as JSON."""
        if order.cell is None and order.request.wanted != "counts":
            self.cancel(order.flow.path, order.request.tab, "newer")
        number = next(self._numbers)
        with self._turn:
            with self._state:
                if self._is_cancelled(order, number):
                    raise _cancelled()
                self.start()
                self._running = number, order.flow.path, order.request.tab
                self._pipe.send((number, order))
            try:
                answer = self._pipe.recv()
            except (EOFError, OSError):
                self.close()
                answer = None
                if not self._is_cancelled(order, number):
                    answer = tr("The preview's process ended unexpectedly.", "预览进程意外退出。")
            finally:
                self._running = None
        if isinstance(answer, bytes):
            return answer
        raise _cancelled() if answer is None else WindrowError(answer)

    def cancel(self, flow: Path, tab: str | None, reason: Literal["newer", "user"]) -> None:
        """With no tab, those of all tabs: one that was closed may have left a script that never ends."""
        with self._state, contextlib.suppress(OSError):
            self._cancelled[flow, tab] = next(self._numbers)
            if self._running and self._running[1] == flow and tab in (None, self._running[2]):
                if reason == "user":
                    timer = threading.Timer(_GRACE_SECONDS, self._kill, [self._running])
                    timer.daemon = True
                    timer.start()
                self._pipe.send(Cancel(self._running[0], reason))

    def close(self) -> None:
        with self._state:
            if self._process:
                self._process.kill()
                self._process.join()

    def _is_cancelled(self, order: Order, number: int) -> bool:
        return any(
            self._cancelled.get((order.flow.path, tab), 0) > number for tab in (None, order.request.tab)
        )

    def _kill(self, running: tuple[int, Path, str]) -> None:
        with self._state:
            if self._running == running:
                self.close()


def _cancelled() -> Conflict:
    return Conflict(tr("The preview was cancelled.", "预览已取消。"))


def _serve(pipe: Any, workspace: Workspace, folder: Path, generation: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from windrow.engine.samples import Cancelled
    from windrow.studio.preview.worker import Worker

    worker = Worker(workspace, folder, generation)
    orders: SimpleQueue[tuple[int, Order]] = SimpleQueue()

    def listen() -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                message = pipe.recv()
                worker.cancel(message) if isinstance(message, Cancel) else orders.put(message)
        worker.sampler.stop_workers()
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        number, order = orders.get()
        language.set(order.language)
        try:
            pipe.send(worker.answer(number, order))
        except Cancelled:
            pipe.send(None)
        except WindrowError as error:
            pipe.send(str(error))
        except Exception as error:
            traceback.print_exc()
            pipe.send(tr("This is a fault in Windrow: ", "这是 Windrow 自身的错误：") + repr(error))

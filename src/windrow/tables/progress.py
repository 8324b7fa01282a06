"""Lets long work on a whole table show progress and be stopped, though it holds the run's only thread."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

_SECONDS = 0.1
_thread = threading.local()


def pulse() -> None:
    """Call it between pieces of work. It raises KeyboardInterrupt if the run is to stop."""
    if listener := getattr(_thread, "listener", None):
        listener()


@contextmanager
def listening(listener: Callable[[], None]) -> Iterator[None]:
    outer, _thread.listener = getattr(_thread, "listener", None), listener
    try:
        yield
    finally:
        _thread.listener = outer


def pulsing(work: Callable[[], object], interrupt: Callable[[], None]) -> None:
    """For work that has no pieces, and that another thread can `interrupt`."""
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(work)
        try:
            while wait([done], _SECONDS).not_done:
                pulse()
        finally:
            while not done.done():
                interrupt()
                wait([done], _SECONDS)
        done.result()

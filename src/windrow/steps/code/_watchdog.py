"""A time limit per row that costs the row nothing but one assignment."""

import ctypes
import threading
import time
from typing import Self


class OutOfTime(BaseException):
    """Not an Exception, so that a script's own `except Exception` lets it through."""


class Watchdog:
    """Raises OutOfTime in the thread that made it once `row` has kept one value for `seconds`."""

    def __init__(self, seconds: float) -> None:
        self.row: int | None = None  # None while no script is running
        self._seconds = seconds
        self._target = threading.get_ident()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        watched, since = None, 0.0
        while not self._done.wait(min(self._seconds / 10, 0.1)):
            row = self.row
            if row != watched:
                watched, since = row, time.monotonic()
            elif row is not None and time.monotonic() - since >= self._seconds and self.row == row:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(self._target), ctypes.py_object(OutOfTime)
                )

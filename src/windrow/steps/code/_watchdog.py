"""A time limit per row, which costs the row nothing but one assignment.

A script that is late gets an exception. One that is stuck in C code cannot receive it, so a little later
`faulthandler` ends the process. It leaves a note of the row, which the next process to get that row fails.
"""

import ctypes
import faulthandler
import mmap
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_GRACE = 1.0  # seconds between the exception and the end of the process
_ROW_BYTES = 8


class OutOfTime(BaseException):
    """Not an Exception, so that a script's own `except Exception` lets it through."""


@contextmanager
def watching(seconds: float, folder: Path) -> Iterator[memoryview]:
    """Put each row's number in item 0 of what this yields while its script runs, and 0 in between."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{os.urandom(8).hex()}.note"
    with ExitStack() as stack:
        stack.callback(_forget, path)
        note = stack.enter_context(path.open("w+b", buffering=0))
        note.write(bytes(_ROW_BYTES))
        running = stack.enter_context(
            memoryview(stack.enter_context(mmap.mmap(note.fileno(), _ROW_BYTES))).cast("q")
        )
        faulthandler.enable(note)
        stack.callback(faulthandler.disable)
        stack.callback(faulthandler.cancel_dump_traceback_later)
        done = threading.Event()
        thread = threading.Thread(
            target=_watch, args=(running, seconds, note.fileno(), threading.get_ident(), done)
        )
        thread.start()
        stack.callback(thread.join)
        stack.callback(done.set)
        yield running


def _forget(note: Path) -> None:
    with suppress(PermissionError):  # on Windows, while another process reads it; it blames no row
        note.unlink()


def fatal_rows(folder: Path) -> dict[int, str]:
    """The rows that ended a process, each with its traceback. A kill from outside blames no row."""
    found = {}
    for path in folder.glob("*.note"):
        with suppress(OSError):  # another process has just finished with it
            note = path.read_bytes()
            if trace := note[_ROW_BYTES:]:
                found[int.from_bytes(note[:_ROW_BYTES], sys.byteorder)] = trace.decode("ascii", "replace")
    return found


def _watch(running: memoryview, seconds: float, note: int, target: int, done: threading.Event) -> None:
    watched, since = 0, 0.0
    while True:
        row = running[0]
        if row != watched or not row:
            watched, since = row, time.monotonic()
            faulthandler.dump_traceback_later(seconds + _GRACE, file=note, exit=True)
        elif time.monotonic() - since >= seconds and running[0] == row:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(target), ctypes.py_object(OutOfTime))
        if done.wait(min(seconds / 10, 0.1)):
            return

"""A full disk, in plain words, whichever library met it."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from windrow.errors import WindrowError
from windrow.language import tr

# Polars and DuckDB pass on only the system's words. 112 is Windows' code, which no locale changes.
_WORDS = ("No space left", "disk is full", "not enough space", "os error 112")


class DiskFull(WindrowError):
    """Its message already says, in plain words, that the disk is full."""


def is_full_disk(error: BaseException) -> bool:
    return (
        isinstance(error, DiskFull)
        or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        # In a ledger's first moments SQLite reports it as a failure to size its shared memory.
        or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_IOERR_SHMSIZE
        or any(words in str(error) for words in _WORDS)
    )


def full_disk(detail: object) -> str:
    return tr(f"The disk is full ({detail}).", f"磁盘已满（{detail}）。")


@contextmanager
def naming_full_disk(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        if is_full_disk(error):
            raise DiskFull(full_disk(folder)) from error
        raise

"""Reading and deleting files on Windows, which refuses while a virus scanner or a reader has one open."""

import shutil
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
_PAUSES = (0.01, 0.05, 0.1, 0.3, 0.5, 1.0) if sys.platform == "win32" else ()


def patiently(action: Callable[[], T]) -> T:
    """Do it, trying again for two seconds while Windows refuses."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


def delete(file: Path, *, missing_ok: bool = True) -> None:
    with suppress(FileNotFoundError):
        unmark(file)
    patiently(lambda: file.unlink(missing_ok=missing_ok))


def delete_folder(folder: Path) -> None:
    """With all in it. Links are removed, not followed."""
    if sys.platform == "win32":
        _unmark_all(folder)
    patiently(lambda: shutil.rmtree(folder))


def unmark(path: Path) -> None:
    """Remove a read-only mark. Only on Windows does one keep a file from being deleted or replaced."""
    if sys.platform == "win32" and not _is_link(path):
        path.chmod(stat.S_IWRITE)


def _unmark_all(path: Path) -> None:
    unmark(path)
    if path.is_dir() and not _is_link(path):
        for inside in path.iterdir():
            _unmark_all(inside)


def _is_link(path: Path) -> bool:
    """A symbolic link or a junction. OneDrive's files have other tags."""
    return getattr(path.lstat(), "st_reparse_tag", 0) in (0xA000000C, 0xA0000003)

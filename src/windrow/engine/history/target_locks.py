"""Gives a target to one run at a time, by locks that the system frees however a process ends.

They are files of this machine, which tell who has them and need nothing of a pooler. A table is also locked
on its server where that can be done, against other machines and accounts.
"""

import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from filelock import FileLock, Timeout

from windrow.engine.history.machine import shared_file
from windrow.errors import Refusal, WindrowError
from windrow.flow.workspace import Workspace
from windrow.language import tr
from windrow.steps.target import Target
from windrow.tables.progress import pulse

if TYPE_CHECKING:
    from windrow.tables.databases.server_locks import ServerLocks

_PAUSE_SECONDS = 0.05
_SURE_AFTER = 10  # pauses: a new holder needs a moment to replace the note of one that was killed


class _Holder(msgspec.Struct):
    flow: str
    process: int
    thread: int
    endless: bool  # it will not give the target up by itself


class TargetLocks:
    def __init__(self, flow: Path, workspace: Workspace) -> None:
        self.flow, self.workspace = str(flow.resolve()), workspace
        self.waiting_for: str | None = None
        self._held: dict[Path, tuple[FileLock, Target]] = {}
        self._servers: ServerLocks | None = None

    def take(self, targets: Iterable[Target], *, endless: bool = False) -> None:
        """Wait until all are free together, so that two runs never wait for each other.

        Raises WindrowError where waiting could not help.
        """
        wanted, hopeless = list(targets), 0
        try:
            while busy := self._try(wanted, endless):
                target, holder = busy
                hopeless = hopeless + 1 if holder and (holder.endless or _is_caller(holder)) else 0
                if holder and hopeless > _SURE_AFTER:
                    raise _refusal(target, holder)
                who = holder.flow if holder else tr("another run", "另一次运行")
                self.waiting_for = tr(f"{who} to finish writing {target.shown}", f"{who} 写完 {target.shown}")
                pulse()
                time.sleep(_PAUSE_SECONDS)
        finally:
            self.waiting_for = None

    def take_if_free(self, targets: Iterable[Target]) -> bool:
        return not self._try(list(targets), endless=False)

    @contextmanager
    def briefly(self, targets: Iterable[Target]) -> Iterator[None]:
        before = set(self._held)
        self.take(targets)
        try:
            yield
        finally:
            self._release(self._held.keys() - before)

    def close(self) -> None:
        self._release(set(self._held))
        if self._servers:
            self._servers.close()

    def _try(self, targets: list[Target], endless: bool) -> tuple[Target, _Holder | None] | None:
        """Take all the locks, or none. Returns a target that is busy, and who has it."""
        before = set(self._held)
        # Where case does count, two names that differ only in it lose no more than a wait.
        paths = {shared_file(self.workspace, each.address().casefold(), ".lock"): each for each in targets}
        for path in sorted(paths.keys() - before):
            lock = FileLock(path)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                holder = _read_holder(path)
                if holder and _is_caller(holder) and not paths[path].staged:
                    continue  # the run that called this one waits for it
                self._release(self._held.keys() - before)
                return paths[path], holder
            self._held[path] = lock, paths[path]
            if not self._try_server(paths[path]):
                self._release(self._held.keys() - before)
                return paths[path], None
            with suppress(OSError):
                holder = _Holder(self.flow, os.getpid(), threading.get_ident(), endless)
                _note_of(path).write_bytes(msgspec.json.encode(holder))
        return None

    def _try_server(self, target: Target) -> bool:
        if not target.on_server or target.file:
            return True
        from windrow.tables.databases.server_locks import ServerLocks

        self._servers = self._servers or ServerLocks()
        return self._servers.try_lock(*target.on_server)

    def _release(self, paths: set[Path]) -> None:
        for path in paths:
            with suppress(OSError):
                _note_of(path).unlink()
            lock, target = self._held.pop(path)
            if self._servers and target.on_server:
                self._servers.unlock(*target.on_server)
            lock.release()


def _note_of(lock: Path) -> Path:
    return lock.with_suffix(".holder")


def _read_holder(lock: Path) -> _Holder | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(_note_of(lock).read_bytes(), type=_Holder)
    return None


def _is_caller(holder: _Holder) -> bool:
    return (holder.process, holder.thread) == (os.getpid(), threading.get_ident())


def _refusal(target: Target, holder: _Holder) -> WindrowError:
    why = tr("never ends", "永不结束") if holder.endless else tr("runs this flow", "正在调用本流程")
    return Refusal(
        tr(
            f"{target.shown} is being written by {holder.flow}, which {why}. Write somewhere else.",
            f"{holder.flow} 正在写入 {target.shown}，而它{why}。请写到别处。",
        )
    )

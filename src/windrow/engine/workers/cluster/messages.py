"""What runs and workers tell each other: a task's argument and replies, and a worker's heartbeat."""

import hashlib
from functools import cache
from importlib import metadata
from pathlib import Path

from msgspec import Struct

from windrow.engine.workers.facts import Fact, Key
from windrow.language import counted, tr

TASK = "windrow.fetch"
# Remote commands, by which a run says that it wants workers, and that it is over.
SERVE, RELEASE = "windrow_serve", "windrow_release"
# The start of a worker's name in Celery, which keeps those commands from other programs' workers.
NODE = "windrow-"
LONGEST_BEAT = 1.0
# Installs from git share a version number, so the modules that define messages are compared as well.
_MODULES = (
    "engine/workers/cluster/messages.py",
    "engine/workers/facts.py",
    "engine/workers/wire.py",
    "web/messages.py",
)


class Bundle(Struct):
    """A task's argument. Any worker may get it, so it has all that the least informed one lacks."""

    run: str
    jobs: list[bytes]
    units: list[tuple[int, int, bytes]]  # its number, the index of its job, and its payload
    informed: int  # a worker needs the facts up to this one already
    facts: dict[Key, Fact]

    def __repr__(self) -> str:
        """Celery shows this to monitors, which must see no request."""
        return f"<{counted(len(self.units), 'unit')} of run {self.run}>"


class Answer(Struct, array_like=True):
    """What a process made of a unit. A large one comes in pieces, since brokers limit a message's size."""

    unit: int
    process: str
    crashed: bool  # the body is then a traceback
    body: bytes
    start: int = 0  # of this piece, in the whole body
    last: bool = True


class Reply(Struct):
    """A task's progress, or its result. A unit that no reply has answered by the end was not done."""

    worker: str
    informed: int
    answers: list[Answer]
    loss: str | None = None  # why units that were begun have no answer

    def __repr__(self) -> str:
        """Celery shows this to monitors, which must see no page."""
        return f"<{counted(len(self.answers), 'answer')}>"


class Standing(Struct):
    """How a worker stands with one run."""

    ready: bool = False
    informed: int = 0  # the last of the run's facts that it has
    loss: str | None = None  # why it last lost a process


class Member(Struct):
    """A worker, as its heartbeats describe it. All versions read this, so a new field needs a default."""

    id: str
    name: str
    version: str
    plugins: dict[str, str] = {}
    processes: int = 1  # for each run
    connections: int = 1  # likewise
    timeout: float = 15.0
    started: float = 0.0  # seconds since the epoch
    units: int = 0  # done since it started
    serving: dict[str, Standing] = {}  # by run
    tasks: list[str] = []  # that it holds

    @property
    def runs(self) -> int:
        return len(self.serving)


@cache
def version() -> str:
    package = Path(__file__).parents[3]
    text = "".join((package / name).read_text(encoding="utf-8") for name in _MODULES)
    return f"{metadata.version('windrow')}+{_digest(text)}"


def task_queue(plugins: dict[str, str]) -> str:
    """The name of the queue that all runs and workers of this version, with these plugins, share."""
    return f"windrow:units:{_digest(repr((version(), sorted(plugins.items()))))}"


def mismatch(member: Member, plugins: dict[str, str]) -> str | None:
    """Why a run on this machine, which has these plugins, cannot use the worker."""
    theirs, ours = {"Windrow": member.version, **member.plugins}, {"Windrow": version(), **plugins}
    for name in theirs | ours:
        if theirs.get(name) != ours.get(name):
            there, here = (each.get(name) or tr("not installed", "未安装") for each in (theirs, ours))
            return tr(
                f"worker {member.name} is refused: {name} is {there} there, and {here} here",
                f"已拒绝工作节点 {member.name}：它的 {name} 是 {there}，而本机是 {here}",
            )
    return None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]

"""What passes through Redis, and under which keys.

A link joins one run to one worker process. Its frames are numbered in each direction, and the run pings it
all the time, so whatever is lost on the way shows as a gap or as silence. Either ends the link for good.
"""

from queue import Empty, SimpleQueue
from typing import TypeVar

from msgspec import Struct

T = TypeVar("T")

ROSTER = "windrow:workers"
# Frames that start and end a link. The other kinds are those of `wire`, and are passed on as they are.
OPEN, CLOSE, DIED = range(100, 103)
# What a killed run or worker leaves in Redis expires after this long.
LEFTOVER_SECONDS = 60
BEATS_PER_TIMEOUT = 5
BUNDLE_BYTES = 1 << 20


class Frame(Struct, array_like=True):
    link: int
    sequence: int
    kind: int
    number: int = 0
    body: bytes = b""


def member_key(worker: str) -> str:
    return f"windrow:worker:{worker}"


def queue_key(worker: str) -> str:
    """The worker's Celery queue."""
    return f"windrow:worker:{worker}:units"


def run_key(run: str) -> str:
    """It exists while the run listens."""
    return f"windrow:run:{run}"


def answers_key(run: str) -> str:
    return f"windrow:run:{run}:answers"


def bundles(outbox: SimpleQueue[tuple[T, Frame]], seconds: float) -> dict[T, list[Frame]]:
    """The frames that are ready, by addressee, after waiting that long for the first."""
    found: dict[T, list[Frame]] = {}
    size = 0
    try:
        while size < BUNDLE_BYTES:
            addressee, frame = outbox.get(block=not found, timeout=max(seconds, 0))
            found.setdefault(addressee, []).append(frame)
            size += len(frame.body)
    except Empty:
        pass
    return found

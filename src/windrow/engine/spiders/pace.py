"""One pace for each host, for a spider whose processes cannot simply share out its connections."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from windrow.engine.spiders.messages import Ask


@dataclass
class _Host:
    waiting: deque[tuple[Ask, Callable[[], None]]] = field(default_factory=deque)
    in_flight: int = 0
    free_at: float = 0.0

    @property
    def is_next(self) -> bool:
        """Whether only time stands in the way of a request."""
        return bool(self.waiting) and self.in_flight < self.waiting[0][0].concurrency


class Pace:
    def __init__(self) -> None:
        self._hosts: dict[str, _Host] = {}

    def ask(self, ask: Ask, grant: Callable[[], None]) -> None:
        self._hosts.setdefault(ask.host, _Host()).waiting.append((ask, grant))

    def release(self, host: str) -> None:
        self._hosts[host].in_flight -= 1

    def grant(self) -> None:
        for name, host in list(self._hosts.items()):
            while host.is_next and host.free_at <= time.monotonic():
                ask, grant = host.waiting.popleft()
                grant()
                host.in_flight, host.free_at = host.in_flight + 1, time.monotonic() + ask.delay
            if not (host.waiting or host.in_flight) and host.free_at <= time.monotonic():
                del self._hosts[name]

    def due(self) -> float | None:
        return min((host.free_at for host in self._hosts.values() if host.is_next), default=None)

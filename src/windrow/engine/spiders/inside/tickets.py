"""Collecting all that comes of one request."""

import asyncio
import hashlib
import pickle
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from windrow.engine.spiders.messages import Items, Outcome, Wanted


class Ticket:
    def __init__(self, id: int, url: str, parent: "Ticket | None" = None) -> None:
        self.id, self.url = id, url
        self.parent = parent  # whose work awaits this request, and has it in its outcome
        self.unfinished = 1  # its own work, and the requests that this awaits
        # For each request given to `engine.crawl`: the task that may be awaiting it, and how to queue it.
        self.undecided: dict[object, tuple[asyncio.Task[Any] | None, Callable[[], object]]] = {}
        self.rows: list[dict[str, Any]] = []
        self.originals: list[bytes] = []
        self.requests: list[Wanted] = []
        self.replaced_by: object = None  # the request that the downloader gave in place of a response
        self.successor: Wanted | None = None
        self.failures: list[tuple[str, str]] = []
        self.counts: Counter[str] = Counter()
        # What went wrong. It is no failure if an errback or a middleware then gives something instead.
        self.trouble: str | None = None
        self.is_start = self.closes = False
        self.is_open = True

    def fail(self, cause: str, url: str | None = None) -> None:
        self.failures.append((url or self.url, cause))

    def recover(self) -> None:
        if self.trouble:
            self.trouble = None
            self.counts["handled"] += 1

    def queue_undecided(self, of: "asyncio.Task[Any] | None" = None) -> None:
        """The work has ended, or that of one task has, so it awaits none of its requests."""
        for request, (task, queue) in list(self.undecided.items()):
            if of in (None, task):
                del self.undecided[request]
                queue()

    def end(self) -> None:
        self.is_open = False
        if self.trouble:
            self.fail(self.trouble)

    def take_in(self, child: "Ticket") -> None:
        self.rows += child.rows
        self.originals += child.originals
        self.requests += child.requests
        self.failures += child.failures
        self.counts += child.counts
        self.closes |= child.closes

    def outcome(self) -> Outcome:
        items = (
            Items(len(self.rows), pickle.dumps(self.rows), b"".join(self.originals)) if self.rows else None
        )
        key = self._start_key() if self.is_start else None
        return Outcome(
            self.id, items, self.requests, self.successor, self.failures, self.counts, key, self.closes
        )

    def _start_key(self) -> bytes:
        if self.requests:
            return self.requests[0].key
        return hashlib.sha256(ascii([self.rows, self.failures]).encode()).digest()


# Scrapy gives each response a task, and that task's context passes to all that is done for the response.
working_on: ContextVar[Ticket | None] = ContextVar("working_on", default=None)
# Each output of a callback gets a task too.
yielded: ContextVar[object] = ContextVar("yielded", default=None)


def current_ticket() -> Ticket | None:
    ticket = working_on.get()
    return ticket if ticket and ticket.is_open else None

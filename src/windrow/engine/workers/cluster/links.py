"""A run's end of its links. It has threads of its own, so a coordinator that is busy loses no worker."""

import contextvars
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from itertools import count
from queue import SimpleQueue
from typing import Any, Protocol

from msgspec import msgpack

from windrow.engine.workers import wire
from windrow.engine.workers.cluster import protocol, roster, tasks
from windrow.engine.workers.cluster.protocol import CLOSE, DIED, OPEN, Frame
from windrow.engine.workers.cluster.roster import Member
from windrow.engine.workers.pool import Worker
from windrow.language import language, tr
from windrow.tables.redis.server import Outage, RedisServer

_BEAT_SECONDS = 0.25
_START_SECONDS = 15.0  # more than the timeout, for a process to answer its first ping
_FAREWELL_SECONDS = 3.0
_FRAMES = msgpack.Decoder(list[Frame])


class Link(Worker):
    """A worker process on another machine."""

    def __init__(self, id: int, member: Member, outbox: SimpleQueue[tuple["Link", Frame]]) -> None:
        super().__init__()
        self.id, self.member, self.outbox = id, member, outbox
        self.machine = member.name
        self.connections = -(-member.connections // member.processes)
        self.sent = self.received = 0
        self.pinged = time.monotonic()
        self.deadline = time.monotonic() + member.timeout + _START_SECONDS

    def send(self, kind: int, number: int = 0, body: bytes = b"") -> None:
        self.outbox.put((self, Frame(self.id, 0, kind, number, body)))

    def stop(self) -> None:
        self.send(CLOSE)


class Listener(Protocol):
    """Called on the coordinator's thread."""

    def on_roster(self, members: list[Member], outage: str | None) -> None: ...

    def on_frame(self, link: Link, frame: Frame) -> None: ...

    def on_loss(self, link: Link, cause: str) -> None: ...


class Links:
    def __init__(
        self, server: RedisServer, listener: Listener, post: Callable[[Callable[[], None]], None]
    ) -> None:
        self.server, self.listener, self.post = server, listener, post
        # New at each resume, so that answers meant for a killed coordinator reach no other.
        self.run = secrets.token_hex(8)
        self._open: dict[int, Link] = {}
        self._listed: set[str] = set()
        self._ids = count()
        self._outbox: SimpleQueue[tuple[Link, Frame]] = SimpleQueue()
        self._closed = threading.Event()
        self._sender = self._start(self._send)
        self._start(self._receive)

    def open(self, member: Member) -> Link:
        link = Link(next(self._ids), member, self._outbox)
        self._open[link.id] = link
        link.send(OPEN, body=language.get().encode())
        link.send(wire.PING)
        return link

    def close(self) -> None:
        for link in list(self._open.values()):
            link.stop()
        self._closed.set()
        self._sender.join(_FAREWELL_SECONDS)

    def _start(self, work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self.post(partial(_raise, error))

        thread = threading.Thread(target=contextvars.copy_context().run, args=[guarded], daemon=True)
        thread.start()
        return thread

    def _lose(self, link: Link, cause: str) -> None:
        if self._open.pop(link.id, None):
            self.post(partial(self.listener.on_loss, link, cause))

    def _send(self) -> None:
        due = 0.0
        with closing(tasks.Sender(self.server)) as sender:
            while not (self._closed.is_set() and self._outbox.empty()):
                try:
                    if time.monotonic() >= due:
                        due = time.monotonic() + _BEAT_SECONDS
                        self._beat()
                    self._send_bundles(sender, due - time.monotonic())
                except Outage as outage:
                    self.post(partial(self.listener.on_roster, [], str(outage)))
                    for link in list(self._open.values()):
                        self._lose(link, str(outage))
                    if self._closed.wait(_BEAT_SECONDS):
                        return
        with suppress(Outage), self.server.talking() as client:
            client.delete(protocol.run_key(self.run), protocol.answers_key(self.run))

    def _send_bundles(self, sender: tasks.Sender, seconds: float) -> None:
        by_worker: dict[str, list[Frame]] = {}
        for link, frames in protocol.bundles(self._outbox, seconds).items():
            for frame in frames:
                frame.sequence, link.sent = link.sent, link.sent + 1
            if link.member.id in self._listed:
                by_worker.setdefault(link.member.id, []).extend(frames)
        for worker, frames in by_worker.items():
            sender.send(worker, self.run, frames)
            # It may be dead, and never empty its queue.
            if any(frame.kind in (wire.PING, CLOSE) for frame in frames):
                with self.server.talking() as client:
                    client.expire(protocol.queue_key(worker), protocol.LEFTOVER_SECONDS)

    def _beat(self) -> None:
        with self.server.talking() as client:
            client.set(protocol.run_key(self.run), 1, ex=protocol.LEFTOVER_SECONDS)
            members = roster.members(client)
            listed = {member.id for member in members}
            for gone in self._listed - listed:  # we may have written to it as it left
                client.delete(protocol.queue_key(gone))
        self._listed = listed
        self.post(partial(self.listener.on_roster, members, None))
        now = time.monotonic()
        for link in list(self._open.values()):
            if now > link.deadline:
                seconds = f"{link.member.timeout:g}"
                self._lose(link, tr(f"no answer for {seconds} s", f"{seconds} 秒没有回应"))
            elif now > link.pinged + link.member.timeout / protocol.BEATS_PER_TIMEOUT:
                link.pinged = now
                link.send(wire.PING)

    def _receive(self) -> None:
        key = protocol.answers_key(self.run)
        with closing(self.server):
            while not self._closed.is_set():
                try:
                    with self.server.talking() as client:
                        popped: Any = client.blpop([key], 1)
                except Outage:
                    self._closed.wait(_BEAT_SECONDS)
                    continue
                for frame in _FRAMES.decode(popped[1]) if popped else ():
                    self._take(frame)
            self._sender.join()

    def _take(self, frame: Frame) -> None:
        link = self._open.get(frame.link)
        if link is None:
            return  # a late answer: its work has gone to another
        if frame.kind == DIED:
            self._lose(link, frame.body.decode())
        elif frame.kind == CLOSE or frame.sequence != link.received:
            self._lose(link, tr("the connection was broken off", "连接中断"))
        else:
            link.received, link.deadline = link.received + 1, time.monotonic() + link.member.timeout
            self.post(partial(self.listener.on_frame, link, frame))


def _raise(error: Exception) -> None:
    raise error

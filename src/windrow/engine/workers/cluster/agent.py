"""`windrow worker`: starts processes for the runs that ask, and passes frames to and fro.

Each run gets processes of its own, so runs share no cookie, and nothing of a run outlasts it.
"""

import os
import secrets
import socket
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from queue import SimpleQueue

from msgspec import msgpack

from windrow.engine.workers import wire
from windrow.engine.workers.cluster import protocol, roster, tasks
from windrow.engine.workers.cluster.protocol import CLOSE, DIED, OPEN, Frame
from windrow.engine.workers.pool import Process, cores
from windrow.errors import WindrowError
from windrow.flow import plugins
from windrow.language import tr
from windrow.tables.redis.server import Outage

_LONGEST_BEAT = 1.0
# An answer to a run that has ended would leave a key behind.
_ANSWER = """
if redis.call('exists', KEYS[1]) == 1 then
  redis.call('rpush', KEYS[2], ARGV[1])
  redis.call('expire', KEYS[2], ARGV[2])
end
"""


@dataclass
class _Link:
    process: Process
    received: int = 1
    heard: float = field(default_factory=time.monotonic)


class Agent:
    def __init__(
        self,
        broker: str,
        *,
        name: str | None,
        processes: int | None,
        connections: int,
        timeout: float,
        say: Callable[[str], None],
    ) -> None:
        self.server, self.say = roster.broker_at(broker), say
        self.member = roster.Member(
            id=secrets.token_hex(8),
            name=name or f"{socket.gethostname()}:{os.getpid()}",
            version=roster.version(),
            processes=min(processes or cores(), connections),
            connections=connections,
            timeout=timeout,
            started=time.time(),
        )
        self._links: dict[tuple[str, int], _Link] = {}
        self._outbox: SimpleQueue[tuple[str, Frame]] = SimpleQueue()
        self._consuming = threading.Event()
        self._state = "starting"
        self._busy_at = time.monotonic()

    def serve(self, idle: float | None) -> None:
        """Until KeyboardInterrupt, or until no run has needed it for `idle` seconds."""
        consuming = (self.server, self.member.id, self._deliver, self._consuming.set)
        threads = [
            threading.Thread(target=tasks.consume, args=consuming, daemon=True),
            threading.Thread(target=self._answer, daemon=True),
        ]
        self._beat()  # a wrong password shows here
        for thread in threads:
            thread.start()
        with closing(self):
            while idle is None or time.monotonic() < self._busy_at + idle:
                pause = time.sleep if self._consuming.is_set() else self._consuming.wait
                pause(min(self.member.timeout / protocol.BEATS_PER_TIMEOUT, _LONGEST_BEAT))
                if not all(thread.is_alive() for thread in threads):
                    raise WindrowError(tr("The worker has stopped taking work.", "工作节点已无法接收任务。"))
                self._beat()

    def close(self) -> None:
        """Tell the runs, so that they need not wait for the timeout."""
        links = list(self._links)
        with suppress(WindrowError):
            with self.server.talking() as client:
                roster.withdraw(client, self.member.id)
            for run, link in links:
                self._push(run, [Frame(link, 0, CLOSE)])
        for key in links:
            self._drop(key)

    def _beat(self) -> None:
        for key, link in list(self._links.items()):
            if self._is_silent(link):
                self._drop(key)
        self.member.plugins = plugins.versions()
        runs = len({run for run, _ in list(self._links)})
        if runs != self.member.runs:
            self.member.runs = runs
            self.say(tr(f"Serving {runs} run(s).", f"正在为 {runs} 个运行工作。"))
        was_ready = self._state == "ready"
        if not (self._announce() and was_ready) or runs:
            self._busy_at = time.monotonic()

    def _announce(self) -> bool:
        """Tells whether runs can find us."""
        try:
            with self.server.talking() as client:
                if not self._consuming.is_set():
                    client.ping()
                    return False
                roster.announce(client, self.member)
        except Outage as outage:
            self._become("waiting", tr(f"Waiting for {outage}", f"正在等待 {outage}"))
            return False
        name, place = self.member.name, self.server.shown
        self._become("ready", tr(f"Worker {name} is ready on {place}", f"工作节点 {name} 已就绪：{place}"))
        return True

    def _become(self, state: str, message: str) -> None:
        if state != self._state:
            self._state = state
            self.say(message)

    def _is_silent(self, link: _Link) -> bool:
        return time.monotonic() > link.heard + self.member.timeout

    def _deliver(self, run: str, frames: list[Frame]) -> None:
        for frame in frames:
            key = run, frame.link
            link = self._links.get(key)
            if frame.kind == OPEN:
                process = Process("fetch", frame.body.decode())
                self._links[key] = _Link(process)
                threading.Thread(target=self._listen, args=[key, process], daemon=True).start()
            elif frame.kind == CLOSE:
                self._drop(key)
            # After a stall of our own, the work that waited for us has long gone to others.
            elif link is None or frame.sequence != link.received or self._is_silent(link):
                self._drop(key)
                self._outbox.put((run, Frame(frame.link, 0, CLOSE)))
            else:
                link.received, link.heard = link.received + 1, time.monotonic()
                link.process.send(frame.kind, frame.number, frame.body)
        self._busy_at = time.monotonic()

    def _drop(self, key: tuple[str, int]) -> None:
        if link := self._links.pop(key, None):
            link.process.stop()

    def _listen(self, key: tuple[str, int], process: Process) -> None:
        run, link = key
        for sequence, message in enumerate(process.messages()):
            self._outbox.put((run, Frame(link, sequence, *message)))
            self.member.units += message[0] == wire.RESULT
        if key in self._links:
            self._drop(key)
            self._outbox.put((run, Frame(link, 0, DIED, body=process.status().encode())))

    def _answer(self) -> None:
        while True:
            for run, frames in protocol.bundles(self._outbox, _LONGEST_BEAT).items():
                with suppress(WindrowError):  # the run sees the gap
                    self._push(run, frames)

    def _push(self, run: str, frames: list[Frame]) -> None:
        keys = protocol.run_key(run), protocol.answers_key(run)
        with self.server.talking() as client:
            client.eval(_ANSWER, len(keys), *keys, msgpack.encode(frames), protocol.LEFTOVER_SECONDS)

"""A run's traffic with the broker. It has threads of its own, so a busy coordinator loses no worker."""

import contextvars
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, Protocol

from celery import states, uuid
from msgspec import convert

from windrow.engine.workers.cluster import heartbeats
from windrow.engine.workers.cluster.app import FORMAT, RETRY_SECONDS, App, Outage, queue
from windrow.engine.workers.cluster.broker import Broker
from windrow.engine.workers.cluster.messages import RELEASE, SERVE, TASK, Bundle, Member, Reply
from windrow.engine.workers.facts import Fact, Key
from windrow.language import language

_TICK_SECONDS = 0.25
_DRAIN_SECONDS = 0.05  # a run that ends may wait this long
_ANNOUNCE_SECONDS = 0.5
# A task costs as much as several quick pages, so a unit waits this long for others to fill its bundle.
_GATHER_SECONDS = 0.02
_PAUSE_SECONDS = 0.003  # between rounds of tasks, even of units that may not wait
_BUNDLE_BYTES = 1 << 20
_FAREWELL_SECONDS = 3.0


class Parcel(NamedTuple):
    """A unit on its way into a bundle."""

    number: int
    job: bytes
    payload: bytes
    share: int  # how many units fill a bundle, so that all workers get some
    paced: bool
    informed: int
    facts: dict[Key, Fact]


class Listener(Protocol):
    """Called on the coordinator's thread, in the order of events. `now` is when each happened."""

    def on_connect(self, run: str, outbox: SimpleQueue[Parcel | None], now: float) -> None: ...

    def on_outage(self, cause: str, now: float) -> None: ...

    def on_heartbeat(self, member: Member, online: bool, now: float) -> None: ...

    def on_sent(self, task: str, units: list[int], now: float) -> None: ...

    def on_reply(self, task: str, reply: Reply, last: bool, now: float) -> None: ...

    def on_tick(self, now: float) -> None: ...


class Dispatch:
    def __init__(
        self, broker: Broker, tasks: str, listener: Listener, post: Callable[[Callable[[], None]], None]
    ) -> None:
        """`tasks` names the shared queue. `post` has something called on the coordinator's thread."""
        self.app, self.tasks, self.listener, self.post = App(broker), queue(tasks), listener, post
        self._closed = threading.Event()
        self._gone = threading.Event()
        self._outbox: SimpleQueue[Parcel | None] = SimpleQueue()
        self._run = ""
        self._start(self._stay_connected, lambda error: post(partial(_raise, error)))

    def close(self) -> None:
        self._closed.set()
        self._outbox.put(None)
        self._gone.wait(_FAREWELL_SECONDS)

    def _start(self, work: Callable[[], None], fail: Callable[[Exception], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                fail(error)

        thread = threading.Thread(target=contextvars.copy_context().run, args=[guarded], daemon=True)
        thread.start()
        return thread

    def _tell(self, handler: Callable[..., None], *arguments: Any) -> None:
        self.post(partial(handler, *arguments, time.monotonic()))

    def _stay_connected(self) -> None:
        try:
            while not self._closed.is_set():
                try:
                    with self.app.connected() as connection:
                        self._receive(connection)
                except Outage as outage:
                    self._tell(self.listener.on_outage, str(outage))
                    self._closed.wait(RETRY_SECONDS)
        finally:
            self._gone.set()

    def _receive(self, connection: Any) -> None:
        """Under a new name each time, so that nothing from before an outage or a kill is taken for ours."""
        earlier, self._run = self._run, secrets.token_hex(8)
        self._outbox = outbox = SimpleQueue[Parcel | None]()
        connection.Consumer(
            [queue(_replies(self._run))], callbacks=[self._take], accept=[FORMAT], no_ack=True
        ).consume()
        events = heartbeats.listen(self.app, connection, partial(self._tell, self.listener.on_heartbeat))
        if earlier:
            self._release(connection, earlier)
        self._tell(self.listener.on_connect, self._run, outbox)
        failures: list[Exception] = []
        sender = self._start(partial(self._send, self._run, outbox), failures.append)
        try:
            ticked = 0.0
            while sender.is_alive():
                heartbeats.drain(connection, _DRAIN_SECONDS)
                if time.monotonic() > ticked + _TICK_SECONDS:
                    ticked = time.monotonic()
                    self._tell(self.listener.on_tick)
        finally:
            outbox.put(None)
        if failures:
            raise failures[0]
        self._release(connection, self._run)
        events.delete()
        self._gone.set()  # before the connection closes, which can take a second

    def _take(self, meta: dict[str, Any], message: Any) -> None:
        """`meta` is what Celery's `rpc` backend sends. A task that was revoked has no `Reply` in it."""
        status = meta["status"]
        ours = status not in states.EXCEPTION_STATES
        reply = convert(meta["result"], Reply) if ours else Reply("", 0, [], f"{status} {meta['result']}")
        self._tell(self.listener.on_reply, meta["task_id"], reply, status in states.READY_STATES)

    def _send(self, run: str, outbox: SimpleQueue[Parcel | None]) -> None:
        with self.app.connected() as connection:
            producer, announced = self.app.amqp.Producer(connection), 0.0
            while not self._closed.is_set():
                if time.monotonic() > announced + _ANNOUNCE_SECONDS:
                    announced = time.monotonic()
                    wanted = {"run": run, "queue": self.tasks.name, "language": language.get()}
                    heartbeats.command(self.app, connection, SERVE, **wanted)
                parcels = _waiting(outbox, announced + _ANNOUNCE_SECONDS - time.monotonic())
                if parcels is None:
                    break
                for bundle in _bundles(run, parcels):
                    self._publish(producer, bundle)
                time.sleep(_PAUSE_SECONDS)

    def _publish(self, producer: Any, bundle: Bundle) -> None:
        task = uuid()
        self._tell(self.listener.on_sent, task, [unit[0] for unit in bundle.units])
        self.app.send_task(
            TASK,
            [bundle],
            task_id=task,
            queue=self.tasks,
            producer=producer,
            serializer=FORMAT,
            reply_to=_replies(bundle.run),
        )

    def _release(self, connection: Any, run: str) -> None:
        heartbeats.command(self.app, connection, RELEASE, run=run)
        replies = queue(_replies(run))(connection.default_channel)
        replies.declare()  # a broker that came back empty would refuse the purge
        replies.purge()  # which leaves nothing, or an empty queue that expires


def _replies(run: str) -> str:
    return f"windrow:run:{run}:replies"


def _waiting(outbox: SimpleQueue[Parcel | None], seconds: float) -> list[Parcel] | None:
    """The parcels to send now, after waiting that long for the first. None once the outbox is closed."""
    parcels: list[Parcel] = []
    deadline = time.monotonic() + seconds
    with suppress(Empty):
        while parcel := outbox.get(timeout=max(deadline - time.monotonic(), 0)):
            parcels.append(parcel)
            may_wait = len(parcels) < parcel.share and not parcel.paced
            deadline = min(deadline, time.monotonic() + _GATHER_SECONDS * may_wait)
        return None
    return parcels


def _bundles(run: str, parcels: list[Parcel]) -> Iterator[Bundle]:
    """Of about equal size, so that no task goes for a remainder."""
    if not parcels:
        return
    last, start, size = parcels[-1], 0, 0
    most = len(parcels) / max(1, len(parcels) // last.share)
    for end, parcel in enumerate(parcels, 1):
        size += len(parcel.payload)
        if parcel is last or end - start >= most or size >= _BUNDLE_BYTES:
            jobs = list({each.job: None for each in parcels[start:end]})
            units = [(each.number, jobs.index(each.job), each.payload) for each in parcels[start:end]]
            yield Bundle(run, jobs, units, last.informed, last.facts)
            start, size = end, 0


def _raise(error: Exception) -> None:
    raise error

"""Hearing from workers, through Celery's worker events."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec import convert

from windrow.engine.workers.cluster.app import App
from windrow.engine.workers.cluster.broker import Broker
from windrow.engine.workers.cluster.messages import LONGEST_BEAT, NODE, Member

# The field of a worker event that holds a `Member`.
FIELD = "windrow"


def listen(app: App, connection: Any, hear: Callable[[Member, bool], None]) -> Any:
    """While the connection is drained, `hear` gets each worker's description, and whether it is online.

    Returns the queue of events, which lasts as long as the connection.
    """

    def on_event(event: dict[str, Any]) -> None:
        if FIELD in event:  # or else it is from another program's worker
            hear(convert(event[FIELD], Member), event["type"] != "worker-offline")

    receiver = app.events.Receiver(connection, {"*": on_event}, routing_key="worker.#")
    for consumer in receiver.get_consumers(connection.Consumer, connection.default_channel):
        consumer.consume()
    drain(connection, 0.001)  # which is when kombu subscribes
    command(app, connection, "heartbeat")
    return receiver.queue(connection.default_channel)


def command(app: App, connection: Any, name: str, **arguments: str) -> None:
    """Send a remote command to all our workers, and wait for no reply."""
    app.control.broadcast(name, arguments, connection=connection, pattern=f"{NODE}*", matcher="glob")


def drain(connection: Any, seconds: float) -> None:
    """Handle the next message, if it comes within that time."""
    with suppress(TimeoutError):
        connection.drain_events(timeout=seconds)


def live_workers(url: str) -> list[Member]:
    """The workers that are heard within a heartbeat's time. Raises WindrowError if the broker is not."""
    heard: dict[str, Member | None] = {}
    app = App(Broker(url))
    with app.connected() as connection:
        listen(app, connection, lambda member, online: heard.update({member.id: member if online else None}))
        deadline = time.monotonic() + LONGEST_BEAT
        while (left := deadline - time.monotonic()) > 0:
            drain(connection, left)
    return sorted(filter(None, heard.values()), key=lambda member: (member.name, member.id))

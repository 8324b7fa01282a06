"""Celery's part: carrying bundles of frames from runs to workers. The only module that imports it."""

import logging
from collections.abc import Callable
from typing import Any

from celery import Celery
from kombu import Exchange, Queue, serialization
from kombu.exceptions import OperationalError
from msgspec import convert, msgpack

from windrow.engine.workers.cluster.protocol import Frame, queue_key
from windrow.tables.redis.server import SOCKET_SECONDS, Outage, RedisServer

_TASK, _FORMAT = "windrow.deliver", "windrow"
serialization.register(_FORMAT, msgpack.encode, msgpack.decode, "application/x-windrow", "binary")


def _queue(worker: str) -> Any:
    # Undeclared and unbound, a queue is one list in Redis, which is gone when it is empty.
    return Queue(queue_key(worker), Exchange(""), queue_key(worker), no_declare=True)


class _App(Celery):  # type: ignore[misc]
    """Celery lets variables such as CELERY_RESULT_BACKEND, set for other programs, overrule its settings."""

    backend_cls = "disabled"

    def __init__(self, url: str) -> None:
        super().__init__("windrow", loader="app", set_as_current=False, fixups=[])
        self.url = url

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_read(self.url, **options)

    def connection_for_write(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_write(self.url, **options)


def _app(server: RedisServer) -> Any:
    app = _App(server.url)
    app.conf.update(
        broker_use_ssl=server.tls or None,
        broker_transport_options={
            "ack_emulation": False,  # the run sends lost work again, sooner than Celery would
            "priority_steps": [0],
            "socket_timeout": SOCKET_SECONDS,
            "socket_connect_timeout": SOCKET_SECONDS,
            "health_check_interval": SOCKET_SECONDS,
            "max_retries": 0,
        },
        accept_content=[_FORMAT],
        task_serializer=_FORMAT,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=0,
    )
    return app


class Sender:
    def __init__(self, server: RedisServer) -> None:
        self.server, self.app = server, _app(server)
        self.producer: Any = None

    def send(self, worker: str, run: str, frames: list[Frame]) -> None:
        """Raises Outage."""
        self.producer = self.producer or self.app.amqp.Producer(self.app.connection_for_write())
        try:
            self.app.send_task(
                _TASK,
                (run, frames),
                queue=_queue(worker),
                producer=self.producer,
                ignore_result=True,
                argsrepr="",  # frames hold cookies and passwords, which must reach no log
            )
        except OperationalError as error:
            self.close()
            raise Outage(f"Redis {self.server.shown}: {error}") from None

    def close(self) -> None:
        if self.producer:
            self.producer.connection.collect()
            self.producer = None


def consume(
    server: RedisServer, worker: str, deliver: Callable[[str, list[Frame]], None], ready: Callable[[], None]
) -> None:
    """Hand over each bundle that is sent to the worker. Outlasts outages, and never returns."""
    from celery.worker.consumer import Consumer

    class PatientConsumer(Consumer):  # type: ignore[misc]
        def ensure_connected(self, connection: Any) -> Any:
            # Celery's own pauses grow to 30 s.
            return connection.ensure_connection(interval_start=0.25, interval_step=0)

    def task(run: str, frames: list[Any]) -> None:
        deliver(run, convert(frames, list[Frame]))

    for name in ("celery", "kombu"):  # the worker reports an outage itself, once and without a traceback
        logging.getLogger(name).setLevel(logging.ERROR)
    app = _app(server)
    app.set_current()
    app.conf.update(task_queues=[_queue(worker)], task_default_queue=queue_key(worker))
    app.task(name=_TASK, shared=False)(task)
    # The solo pool and the blocking loop are the ones that Windows has too.
    app.WorkController(
        pool_cls="solo",
        consumer_cls=PatientConsumer,
        use_eventloop=False,
        ready_callback=lambda consumer: ready(),
        without_heartbeat=True,
        without_gossip=True,
        without_mingle=True,
    ).start()

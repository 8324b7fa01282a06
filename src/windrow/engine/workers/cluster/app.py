"""The Celery application that runs and workers share, and its connections."""

import logging
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from types import SimpleNamespace
from typing import Any

import amqp
import kombu
import pybase64
import redis
from celery import Celery
from kombu import Exchange, Queue, serialization
from kombu.exceptions import KombuError
from kombu.transport import virtual
from msgspec import msgpack

from windrow.engine.workers.cluster.broker import Broker
from windrow.errors import WindrowError

FORMAT = "windrow"
RETRY_SECONDS = 0.25
# On a new connection, since the old one may date from before an outage.
ONE_RETRY = {"max_retries": 1, "interval_start": 0, "interval_step": 0}
# What a killed run or worker leaves in a queue expires after this long.
_LEFTOVER_SECONDS = 60
_SOCKET_SECONDS = 10
_KEEPALIVE_SECONDS = 15
BROKER_ERRORS = (OSError, KombuError, amqp.AMQPError, redis.RedisError)
_REFUSALS = (
    amqp.AccessRefused,
    amqp.NotAllowed,
    redis.AuthenticationError,
    redis.exceptions.NoPermissionError,
    ssl.SSLCertVerificationError,
    FileNotFoundError,
)
logging.getLogger("amqp").addHandler(logging.NullHandler())  # or else it prints its warnings
serialization.register(FORMAT, msgpack.encode, msgpack.decode, "application/x-windrow", "binary")
# Where a broker takes only text, every page passes through this. Python's own takes three times as long.
virtual.Channel.codecs["base64"] = SimpleNamespace(
    encode=lambda body: pybase64.b64encode_as_string(body.encode() if isinstance(body, str) else body),
    decode=pybase64.b64decode,
)


class Outage(WindrowError):
    """The broker cannot be reached now, or takes no messages."""


def queue(name: str) -> Any:
    # Bound to no exchange, a queue leaves nothing behind. RabbitMQ 4 shares only durable ones.
    return Queue(name, Exchange(""), name, durable=True, expires=_LEFTOVER_SECONDS)


@cache
def _keepalive_options() -> dict[int, int]:
    """Those that this system takes. Python may know one that it refuses, and redis-py then cannot connect."""
    options = {}
    with socket.socket() as probe:
        for name in ("TCP_KEEPIDLE", "TCP_KEEPINTVL"):
            with suppress(AttributeError, OSError):
                probe.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), _KEEPALIVE_SECONDS)
                options[getattr(socket, name)] = _KEEPALIVE_SECONDS
    return options


class _Connection(kombu.Connection):  # type: ignore[misc]
    def ensure(self, obj: Any, fun: Any, *_: Any, **policy: Any) -> Any:
        """Celery would try to send events and commands for ever, and so hide the outage."""
        return super().ensure(obj, fun, **ONE_RETRY)


class App(Celery):  # type: ignore[misc]
    """The broker is not among its settings, which monitors can read and CELERY_* variables overrule."""

    backend_cls: Any = "disabled"

    def __init__(self, broker: Broker) -> None:
        super().__init__("windrow", loader="app", set_as_current=False, fixups=[])
        self.broker = broker
        # JSON stays the default, for it is what monitors read.
        self.conf.update(
            accept_content=["json", FORMAT],
            result_serializer=FORMAT,
            task_default_delivery_mode="transient",
            task_publish_retry=False,
            # They end with their connections. On Redis before 6.2, kombu cannot give them a lifetime.
            control_queue_expires=None,
            event_queue_expires=None,
        )
        self.amqp.default_exchange = Exchange("")
        self.control.mailbox.producer_pool = None  # a pool would keep its connections after a run

    def _connection(self, *_: Any, **__: Any) -> Any:
        options = {
            "max_retries": 0,
            "ack_emulation": False,  # the run hands lost work out again, sooner than the broker would
            "confirm_publish": True,  # so that a task's result cannot overtake its progress
            "priority_steps": [0],
            "socket_timeout": _SOCKET_SECONDS,
            "socket_connect_timeout": _SOCKET_SECONDS,
            "socket_keepalive": True,  # an idle worker's subscription must outlast routers' patience
            "socket_keepalive_options": _keepalive_options(),
            "health_check_interval": _SOCKET_SECONDS,
        }
        broker = self.broker
        return _Connection(
            broker.url,
            ssl=broker.tls or False,
            connect_timeout=_SOCKET_SECONDS,
            transport_options=options | broker.transport_options,
        )

    def connect(self) -> Any:
        """An open connection. Raises Outage, or WindrowError for what waiting will not mend."""
        connection = self.connection_for_write()
        with self.diagnosing(redis.ResponseError):  # such as a database's number that is too high
            return connection.ensure_connection(max_retries=0, reraise_as_library_errors=False)

    @contextmanager
    def connected(self) -> Iterator[Any]:
        """A connection for one thread. Its errors are raised as those of `connect` are."""
        connection = self.connect()
        try:
            with self.diagnosing():
                yield connection
        finally:
            with suppress(*BROKER_ERRORS):
                connection.release()

    @contextmanager
    def diagnosing(self, *refusals: type[Exception]) -> Iterator[None]:
        """Raises the broker's errors as Outage, or as WindrowError if it refuses us."""
        try:
            yield
        except BROKER_ERRORS as error:
            refused = type(error) in refusals or _is_refusal(error)
            raise (WindrowError if refused else Outage)(self.broker.trouble(error)) from None


def _is_refusal(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, _REFUSALS) or _is_refusal(error.__context__))

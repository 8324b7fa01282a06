"""A Celery worker, set up to suit us: it has threads, outlasts outages and shows monitors no request."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol

from celery.backends.rpc import RPCBackend
from celery.events.dispatcher import EventDispatcher
from celery.worker import WorkController, control, state
from celery.worker.consumer import Consumer
from celery.worker.request import Request
from msgspec import convert, to_builtins

from windrow.engine.workers.cluster.app import BROKER_ERRORS, ONE_RETRY, RETRY_SECONDS, App, Outage, queue
from windrow.engine.workers.cluster.broker import Broker
from windrow.engine.workers.cluster.heartbeats import FIELD
from windrow.engine.workers.cluster.messages import NODE, RELEASE, SERVE, TASK, Bundle, Member, Reply
from windrow.errors import WindrowError
from windrow.language import Language

# A task's thread only waits for processes, and threads start as they are needed.
_THREADS = 8192
# A worker that stalls keeps no more tasks than this from the others.
_PREFETCH = 2


class Service(Protocol):
    """What the node serves. It is called from several threads."""

    def describe(self) -> Member: ...

    def on_connection(self, trouble: WindrowError | None) -> None: ...

    def serve_run(self, run: str, queue: str, language: Language) -> None: ...

    def release_run(self, run: str) -> None: ...

    def work(self, bundle: Bundle, progress: Callable[[Reply], None]) -> Reply | None: ...


class _Replies(RPCBackend):  # type: ignore[misc]
    """Each thread has its own."""

    retry_policy = ONE_RETRY

    def store_result(self, task_id: str, *result: Any, request: Any = None, **more: Any) -> None:
        self._reply_to, _ = self.destination_for(task_id, request)
        with suppress(*BROKER_ERRORS):  # the run hands out again what it gets no answer to
            super().store_result(task_id, *result, request=request, **more)

    def on_reply_declare(self, task_id: str) -> list[Any]:
        """Declared by the sender too, the replies to a killed run expire."""
        return [queue(self._reply_to)]


class _Request(Request):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **more: Any) -> None:
        super().__init__(*arguments, **more)
        self.acknowledge()  # here, on the one thread that may use the connection

    def info(self, safe: bool = False) -> Any:
        """What `celery inspect` shows, which by default has the arguments themselves."""
        return super().info(safe=True)


class _Events(EventDispatcher):  # type: ignore[misc]
    """Events of tasks go in batches, with the next heartbeat at the latest."""

    def __init__(self, *arguments: Any, **more: Any) -> None:
        # After an outage, old news of a worker would mislead.
        super().__init__(*arguments, **more | {"buffer_group": ["task"], "buffer_while_offline": False})

    def send(self, type: str, **fields: Any) -> None:
        with suppress(*BROKER_ERRORS):
            if type.startswith("worker-"):
                member = self.app.service.describe()
                member.tasks = list(state.requests)
                super().send(type, **fields | {FIELD: to_builtins(member), "retry": True})
                self.flush()
            else:
                super().send(type, **fields)


class _Consumer(Consumer):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **more: Any) -> None:
        super().__init__(*arguments, **more | {"initial_prefetch_count": _PREFETCH})

    def ensure_connected(self, unconnected: Any) -> Any:
        """Celery's own pauses grow to 30 s, and it takes a wrong password for an outage."""
        while True:
            state.maybe_shutdown()
            try:
                return self.app.connect()
            except WindrowError as trouble:
                self.app.service.on_connection(trouble)
                time.sleep(RETRY_SECONDS)

    def on_connection_error_after_connected(self, error: Exception) -> None:
        try:
            with self.app.diagnosing():
                raise error
        except WindrowError as trouble:
            self.app.service.on_connection(trouble)
        except self.connection_errors + self.channel_errors:
            self.app.service.on_connection(Outage(self.app.broker.trouble(error)))
        super().on_connection_error_after_connected(error)
        time.sleep(RETRY_SECONDS)

    def on_ready(self) -> None:
        self.app.service.on_connection(None)


class _Controller(WorkController):  # type: ignore[misc]
    def stats(self) -> Any:
        stats = super().stats()
        broker = stats.get("broker") or {}
        shown = ("transport", "hostname", "port", "virtual_host")
        return stats | {"broker": {name: broker.get(name) for name in shown}}


class Node:
    def __init__(self, broker: Broker, service: Service, tasks: str, beat_seconds: float) -> None:
        """`tasks` names the shared queue."""
        for name in ("celery", "kombu", "amqp"):  # the worker reports an outage once, and without a traceback
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self.app = app = App(broker)
        self.tasks, app.service, app.backend_cls = tasks, service, _Replies
        app.events.dispatcher_cls = _Events
        app.conf.update(
            task_queues=[queue(tasks)],
            task_default_queue=tasks,
            broker_channel_error_retry=True,
            worker_cancel_long_running_tasks_on_connection_loss=True,  # none has `acks_late`, so none is
            worker_enable_prefetch_count_reduction=False,
        )
        app.set_default()
        app.task(name=TASK, bind=True, shared=False, Request=_Request)(_fetch)
        control.control_command(name=SERVE, visible=False)(lambda _, **run: service.serve_run(**run))
        control.control_command(name=RELEASE, visible=False)(lambda _, run: service.release_run(run))
        member = service.describe()
        # The thread pool and the blocking loop are the ones that Windows has too.
        self.controller = _Controller(
            app=app,
            hostname=f"{NODE}{member.id[:6]}@{member.name}",
            pool_cls="threads",
            concurrency=_THREADS,
            consumer_cls=_Consumer,
            use_eventloop=False,
            task_events=True,
            heartbeat_interval=beat_seconds,
            without_gossip=True,
            without_mingle=True,
        )

    def run(self) -> None:
        """Until `stop`, or Celery's own command to shut down."""
        self.controller.start()

    def stop(self) -> None:
        state.should_stop = 0  # the exit code

    @property
    def failed(self) -> bool:
        return bool(self.controller.exitcode)

    def beat(self) -> None:
        """Send a heartbeat ahead of its time."""
        if events := self.controller.consumer.event_dispatcher:
            self.controller.timer.call_after(0, events.send, ["worker-heartbeat"])

    def move_to(self, tasks: str) -> None:
        """Take tasks from that queue from now on."""
        if tasks != self.tasks:
            consumer = self.controller.consumer
            self.app.amqp.queues.add(queue(tasks))
            consumer.call_soon(consumer.add_task_queue, tasks)
            consumer.call_soon(consumer.cancel_task_queue, self.tasks)
            self.tasks = tasks


def _fetch(task: Any, bundle: Any) -> Reply | None:
    def progress(reply: Reply) -> None:
        task.update_state(state="PROGRESS", meta=reply)

    reply: Reply | None = task.app.service.work(convert(bundle, Bundle), progress)
    if reply is None:
        task.request.reply_to = None
    return reply

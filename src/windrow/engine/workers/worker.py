"""A worker process: fetches pages, or applies a step to batches. It ends when its coordinator does."""

import gc
import os
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO

from windrow.engine.workers import wire
from windrow.engine.workers.wire import Message

_DESCRIPTORS = 10_240


def main() -> None:
    requests, answers = wire.take_pipes()
    if sys.platform == "linux":
        # Threads that wake then wait their turn, and do not evict a parse from the CPU for each response.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    outbox: SimpleQueue[Message] = SimpleQueue()
    threading.Thread(target=_answer, args=[answers, outbox], daemon=True).start()
    (_fetch if sys.argv[1] == "fetch" else _apply)(requests, outbox)


def _listen(requests: BinaryIO, deliver: Callable[[Message], object]) -> None:
    def listen() -> None:
        while message := wire.receive(requests):
            deliver(message)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()


def _answer(answers: BinaryIO, outbox: SimpleQueue[Message]) -> None:
    try:
        while True:
            wire.send(answers, *outbox.get())
    finally:
        os._exit(0)


def _fetch(requests: BinaryIO, outbox: SimpleQueue[Message]) -> None:
    gc.disable()  # imports make no garbage
    import asyncio

    from msgspec import msgpack

    from windrow.web.http.session import Memory
    from windrow.web.messages import FetchSpec, Knowledge, Unit, make
    from windrow.web.visitors.visitor import Visitor

    if sys.platform == "win32":
        loop = asyncio.new_event_loop()
    else:
        import resource

        import uvloop

        # macOS starts with 256, which is fewer than a run's connections.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _DESCRIPTORS)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
        loop = uvloop.new_event_loop()
    memory = Memory()
    specs: dict[int, bytes] = {}
    visitors: dict[int, Visitor] = {}
    running: set[asyncio.Task[None]] = set()

    async def work(number: int, body: bytes) -> None:
        try:
            job, payload = wire.unaddress(body)
            if job not in visitors:
                spec = msgpack.decode(specs[job], type=FetchSpec)
                visitors[job] = make(spec.visitor, spec, memory)
            report = await visitors[job].work(msgpack.decode(payload, type=Unit))
            outbox.put((wire.RESULT, number, msgpack.encode(report)))
        except Exception:
            outbox.put((wire.CRASH, number, traceback.format_exc().encode()))

    def take(kind: int, number: int, body: bytes) -> None:
        if kind == wire.JOB:
            specs[number] = body
        elif kind == wire.NEWS:
            memory.absorb(msgpack.decode(body, type=Knowledge))
        elif kind == wire.PING:  # answered from the loop, to show that it still turns
            outbox.put((kind, number, body))
        else:
            task = loop.create_task(work(number, body))
            running.add(task)
            task.add_done_callback(running.discard)

    gc.freeze()
    gc.enable()
    _listen(requests, lambda message: loop.call_soon_threadsafe(take, *message))
    loop.run_forever()


def _apply(requests: BinaryIO, outbox: SimpleQueue[Message]) -> None:
    inbox: SimpleQueue[Message] = SimpleQueue()
    _listen(requests, inbox.put)
    from windrow.engine.workers.transform_job import RemoteStep

    specs: dict[int, bytes] = {}
    steps: dict[int, RemoteStep] = {}
    while True:
        kind, number, body = inbox.get()
        if kind == wire.JOB:
            specs[number] = body
            continue
        try:
            job, payload = wire.unaddress(body)
            if job not in steps:
                steps[job] = RemoteStep(specs[job])
            outbox.put((wire.RESULT, number, steps[job].apply(payload)))
        except Exception:
            outbox.put((wire.CRASH, number, traceback.format_exc().encode()))

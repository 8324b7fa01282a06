"""A process that reads documents: an order on each line of its input, an answer on each of its output."""

import importlib
import os
import threading
import time
from typing import BinaryIO

from msgspec import json

from windrow.errors import WindrowError
from windrow.language import language, tr
from windrow.tables.documents.content import Answer, Order

_READERS = {"pdf": "pdf", "docx": "docx", "picture": "ocr"}
_WATCH_SECONDS = 0.2


def main(parent: int) -> None:
    # The pipes get descriptors of their own, out of the reach of a library that prints.
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    answering = threading.Lock()
    for line in orders:
        order, done = json.decode(line, type=Order), threading.Event()
        threading.Thread(target=_watch, args=[order, parent, done, answering, answers], daemon=True).start()
        answer = _read(order)
        with answering:
            done.set()
            _send(answers, answer)
    os._exit(0)


def _read(order: Order) -> Answer:
    language.set(order.language)
    try:
        answer: Answer = importlib.import_module(f"windrow.tables.documents.{_READERS[order.kind]}").read(
            order
        )
    except WindrowError as error:
        return Answer(fault=str(error))
    except OSError as error:
        return Answer(fault=error.strerror or str(error))
    except Exception as error:  # whatever one odd document does, the others are still read
        return Answer(fault=tr(f"reading it failed with {error!r}.", f"读取时出错：{error!r}。"))
    return answer


def _send(answers: BinaryIO, answer: Answer) -> None:
    answers.write(json.encode(answer) + b"\n")
    answers.flush()


def _watch(
    order: Order, parent: int, done: threading.Event, answering: threading.Lock, answers: BinaryIO
) -> None:
    """End the process once the order is past a limit, or nobody waits for it."""
    language.set(order.language)
    start = time.process_time()
    while not done.wait(_WATCH_SECONDS):
        import psutil

        if not psutil.pid_exists(parent):
            os._exit(0)
        if time.process_time() - start > order.seconds:
            cause = tr(
                f"reading it takes over {order.seconds:g} seconds.", f"读取它需要超过 {order.seconds:g} 秒。"
            )
        elif psutil.Process().memory_info().rss > order.most_bytes:
            most = order.most_bytes // 10**6
            cause = tr(f"reading it takes over {most:,} MB of memory.", f"读取它需要超过 {most:,} MB 内存。")
        else:
            continue
        with answering:
            if not done.is_set():
                _send(answers, Answer(fault=cause, last=True))
                os._exit(0)

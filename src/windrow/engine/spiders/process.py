"""A spider's process, as the coordinator sees it."""

import os
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Queue
from typing import BinaryIO, cast

from msgspec import msgpack

from windrow.engine.spiders import messages
from windrow.engine.spiders.messages import Close, Launch, News, Order
from windrow.engine.spiders.store import Pending
from windrow.flow.processes import python_process
from windrow.language import language

_MAIN = "from windrow.engine.spiders.inside.main import main; main()"
# With this much unread, the process waits: later steps are slower than the spider.
_MOST_UNREAD = 1000
# How long pipelines get to flush and close when the run ends before the spider does.
_CLOSING_SECONDS = 10


class SpiderProcess:
    def __init__(self, launch: Launch, wake: Callable[[], None]) -> None:
        self.leased: dict[int, Pending] = {}
        self.window = 0  # until it has opened
        self.reports = 0
        self.told_drained: int | None = None  # after how many reports
        self.told_to_close = self.closed = self.exited = False
        self._news: Queue[News | None] = Queue(_MOST_UNREAD)
        self._abandoned = False
        environment = {**os.environ, "WINDROW_LANG": language.get()}
        self._process = python_process(_MAIN, env=environment)
        self.tell(launch)
        threading.Thread(target=self._listen, args=[wake], daemon=True).start()

    def tell(self, order: Order) -> None:
        with suppress(OSError):  # it has gone, which `news` will show
            messages.send(cast(BinaryIO, self._process.stdin), order)

    def news(self) -> Iterator[News]:
        for _ in range(self._news.qsize()):
            if (message := self._news.get()) is None:
                self.exited = True
            else:
                yield message

    def has_news(self) -> bool:
        return not self._news.empty()

    def exit_status(self) -> int:
        return self._process.wait()

    def abandon(self) -> None:
        """Have it close its spider. What it still reports is dropped, so a resumed run does that again."""
        self._abandoned = True
        list(self.news())
        self.tell(Close("shutdown", at_once=True))

    def reap(self) -> None:
        try:
            self._process.wait(_CLOSING_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        with suppress(OSError):
            cast(BinaryIO, self._process.stdin).close()

    def _listen(self, wake: Callable[[], None]) -> None:
        decoder: msgpack.Decoder[News] = msgpack.Decoder(News)
        with cast(BinaryIO, self._process.stdout) as stream:
            while True:
                message = messages.receive(stream, decoder)
                if not self._abandoned:
                    self._news.put(message)
                    wake()
                if message is None:
                    return

"""The pipes to the coordinator."""

import asyncio
import os
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import BinaryIO

from msgspec import msgpack

from windrow.engine.spiders import messages
from windrow.engine.spiders.messages import News, Order


class Line:
    def __init__(self, orders: BinaryIO, news: BinaryIO) -> None:
        self._news = news
        self._orders: SimpleQueue[Order] = SimpleQueue()
        self._wake: Callable[[], object] = lambda: None
        threading.Thread(target=self._listen, args=[orders], daemon=True).start()

    def next_order(self) -> Order:
        return self._orders.get()

    def deliver_to(self, obey: Callable[[Order], None]) -> None:
        """From now on, orders are obeyed in the running event loop."""
        loop = asyncio.get_running_loop()

        def deliver() -> None:
            while not self._orders.empty():
                obey(self._orders.get())

        self._wake = lambda: loop.is_closed() or loop.call_soon_threadsafe(deliver)
        self._wake()

    def send(self, news: News) -> None:
        try:
            messages.send(self._news, news)
        except OSError:
            os._exit(0)

    def _listen(self, orders: BinaryIO) -> None:
        decoder: msgpack.Decoder[Order] = msgpack.Decoder(Order)
        while (order := messages.receive(orders, decoder)) is not None:
            self._orders.put(order)
            self._wake()
        os._exit(0)

"""Seeds for a scrapy-redis spider. It still decides when to take them, but they stay in Redis until done."""

import asyncio
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

from scrapy.exceptions import DontCloseSpider

from windrow.engine.spiders.inside.causes import describe
from windrow.engine.spiders.inside.session import Session
from windrow.engine.spiders.inside.tickets import Ticket, current_ticket
from windrow.errors import WindrowError
from windrow.language import tr
from windrow.tables.redis.lists import Taker
from windrow.tables.redis.server import Outage, RedisServer

_POLL_SECONDS = 0.5


class _SpidersServer(RedisServer):
    def __init__(self, client: Any) -> None:
        place = client.connection_pool.connection_kwargs
        self.shown, self._client = f"{place.get('host')}:{place.get('port')}", client


def takes_seeds(spider: object) -> bool:
    return any(each.__module__ == "scrapy_redis.spiders" for each in type(spider).__mro__)


class Seeds:
    def __init__(self, session: Session, spider: Any) -> None:
        self.session, launch = session, session.launch
        reader, run, _ = launch.seeds or ("", "", 0)
        self._taker = Taker(_SpidersServer(spider.server), spider.redis_key, "left", reader, run)
        self._peeked = chain.from_iterable(self._taker.peek())
        self._make, self._active = spider.make_request_from_data, False
        spider.fetch_data, spider.count_size = self._take, self._count
        spider.make_request_from_data = self._requests
        if launch.looking or not launch.seeds or not (launch.endless or spider.max_idle_time):
            spider.max_idle_time = -1  # it closes as soon as it finds no seed
        self._poll()

    def close(self) -> None:
        if self._taker.begun and self.session.is_drained():
            self._taker.release(self.session.seeds, put_back_rest=True)

    def _poll(self) -> None:
        self.session.wake()
        asyncio.get_running_loop().call_later(_POLL_SECONDS, self._poll)

    def _count(self, key: str) -> int:
        """The spider asks only to restart its idle time. Here, an outage does that too."""
        active, self._active = self._active, False
        return int(active)

    def _take(self, key: str, most: int) -> list[bytes]:
        session = self.session
        # Not from `start` or a callback: the position must be reported with the requests that the seeds give.
        if current_ticket() or not (session.launch.seeds and session.is_drained()):
            return []
        try:
            if session.launch.looking:
                return list(islice(self._peeked, most))
            self._taker.release(session.seeds)
            seeds = self._taker.take(session.seeds, most)
        except WindrowError as error:
            if not (isinstance(error, Outage) and self._taker.begun):
                session.crash(str(error))
            session.remark(tr(f"Waited for {error}", f"曾等待 {error}"))
            self._active = True
            raise DontCloseSpider from None
        if seeds:
            session.seeds += len(seeds)
            self._active = True
            session.finish(Ticket(0, key))  # even if they give no request, the new position is reported
        return seeds

    def _requests(self, seed: bytes) -> list[Any]:
        """One bad seed must not cost the others of its batch."""
        try:
            made = self._make(seed)
            return list(made) if isinstance(made, Iterable) else [made] if made else []
        except Exception as error:
            with self.session.ticket() as ticket:
                ticket.fail(describe(error), seed if isinstance(seed, str) else seed.decode(errors="replace"))
            return []

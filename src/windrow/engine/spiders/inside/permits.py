"""Keeping several processes to the pace that the project's settings give one."""

import asyncio
from itertools import count

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from windrow.engine.spiders.inside.line import Line
from windrow.engine.spiders.messages import Ask, Release

_CONNECTIONS = ("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN")


def shared_connections(settings: BaseSettings, index: int, processes: int) -> dict[str, int] | None:
    """This process's share, if that alone keeps the pace. If not, each request needs a permit."""
    spaced = settings.getfloat("DOWNLOAD_DELAY") or settings.getbool("AUTOTHROTTLE_ENABLED")
    totals = {name: settings.getint(name) for name in _CONNECTIONS}
    if spaced or settings.getdict("DOWNLOAD_SLOTS") or any(0 < each < processes for each in totals.values()):
        return None
    return {name: len(range(index, total, processes)) for name, total in totals.items()}


class Permits:
    def __init__(self, line: Line) -> None:
        self._line = line
        self._numbers = count()
        self._awaited: dict[int, asyncio.Future[None]] = {}
        self._held: dict[Request, str] = {}

    async def take(self, request: Request, crawler: Crawler) -> None:
        settings, downloader = crawler.settings, crawler.engine.downloader
        host = downloader.get_slot_key(request)
        own = settings.getdict("DOWNLOAD_SLOTS").get(host, {})
        delay = own.get("delay", settings.getfloat("DOWNLOAD_DELAY"))
        if slot := downloader.slots.get(host):  # AutoThrottle adjusts its delay
            delay = slot.delay
        elif settings.getbool("AUTOTHROTTLE_ENABLED"):
            delay = max(delay, settings.getfloat("AUTOTHROTTLE_START_DELAY"))
        totals = [settings.getint(_CONNECTIONS[0]), own.get("concurrency", settings.getint(_CONNECTIONS[1]))]
        number = next(self._numbers)
        permit = self._awaited[number] = asyncio.get_running_loop().create_future()
        self._line.send(Ask(number, host, float(delay), min(filter(None, totals))))
        await permit
        self._held[request] = host

    def grant(self, number: int) -> None:
        if permit := self._awaited.pop(number, None):
            permit.set_result(None)

    def release(self, request: Request) -> None:
        if (host := self._held.pop(request, None)) is not None:
            self._line.send(Release(host))

    def abandon(self) -> None:
        """The downloader is about to refuse all requests, so none needs to wait."""
        for number in list(self._awaited):
            self.grant(number)

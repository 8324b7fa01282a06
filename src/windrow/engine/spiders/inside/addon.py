"""The add-on that puts Windrow's components into a project's settings, and sees the spider off."""

import asyncio
from typing import Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from windrow.engine.spiders.inside.causes import describe
from windrow.engine.spiders.inside.downloading import Following, PermitMiddleware
from windrow.engine.spiders.inside.permits import shared_connections
from windrow.engine.spiders.inside.scheduler import LedgerScheduler
from windrow.engine.spiders.inside.scraping import FirstPipeline, NextToEngine, NextToSpider
from windrow.engine.spiders.inside.seeds import Seeds, takes_seeds
from windrow.engine.spiders.inside.session import Session
from windrow.engine.spiders.messages import Closed
from windrow.errors import WindrowError
from windrow.language import tr

_OVER_ALL = 1000  # a priority above the project's, the spider's and the command line's
_LAST = 10**9
_REACTOR = "twisted.internet.asyncioreactor.AsyncioSelectorReactor"
_FEED_EXPORTER = "scrapy.extensions.feedexport.FeedExporter"
# Each opens a port through which code can be run.
_CONSOLES = {
    "TELNETCONSOLE_ENABLED": "scrapy.extensions.telnet.TelnetConsole",
    "REMOTE_CONTROL_ENABLED": "scrapy.extensions.remote_control.RemoteControl",
}


def install(settings: Settings) -> None:
    settings["ADDONS"][Addon] = _LAST
    settings.set("TWISTED_REACTOR", _REACTOR, _OVER_ALL)
    settings.set("LOG_LEVEL", "INFO", "default")


class Addon:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.session = crawler, Session.current
        self._seeds: Seeds | None = None
        self._has_opened = False
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._closed, signals.spider_closed)
        crawler.signals.connect(self._stopped, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def update_settings(self, settings: Settings) -> None:
        launch, scheduler = self.session.launch, load_object(settings["SCHEDULER"])
        if not scheduler.__module__.startswith(("scrapy.", "scrapy_redis.")):
            self.session.remark(
                tr(
                    f"The project's scheduler {scheduler.__name__} is not used: the run holds the queue.",
                    f"未使用项目的调度器 {scheduler.__name__}：请求队列由本次运行保存。",
                )
            )
        downloader = type("Downloader", (Following, load_object(settings["DOWNLOADER"])), {})
        settings.setdict({"SCHEDULER": LedgerScheduler, "DOWNLOADER": downloader, "JOBDIR": None}, _OVER_ALL)
        settings["SPIDER_MIDDLEWARES"].update({NextToEngine: -_LAST, NextToSpider: _LAST}, _OVER_ALL)
        for switch, extension in _CONSOLES.items():
            if not settings.getpriority(switch):
                settings["EXTENSIONS"].set(extension, None, _OVER_ALL)
        if launch.processes > 1:
            self._share_pace(settings)
        if launch.looking:
            self._store_nothing(settings)
        settings["ITEM_PIPELINES"].set(FirstPipeline, -_LAST, _OVER_ALL)
        self._put_off_feeds(settings)

    def _share_pace(self, settings: Settings) -> None:
        launch = self.session.launch
        if share := shared_connections(settings, launch.index, launch.processes):
            settings.setdict(share, _OVER_ALL)
        else:
            settings["DOWNLOADER_MIDDLEWARES"].set(PermitMiddleware, _LAST, _OVER_ALL)
            # It would hold a request that has its permit, and so bring it closer to the next.
            settings.set("DOWNLOAD_DELAY_JITTER", 0, _OVER_ALL)

    def _store_nothing(self, settings: Settings) -> None:
        pipelines = settings["ITEM_PIPELINES"]
        if any(order is not None for order in pipelines.values()):
            pipelines.update(dict.fromkeys(pipelines), _OVER_ALL)
            self.session.remark(
                tr(
                    "These items have not passed the project's pipelines, which may store them. A run's do.",
                    "这些条目未经过项目的管道，因为管道可能写入数据。正式运行时会经过。",
                )
            )

    def _put_off_feeds(self, settings: Settings) -> None:
        launch = self.session.launch
        has_feeds = bool(settings["FEEDS"] or settings["FEED_URI"])
        if has_feeds and launch.endless:
            if launch.processes > 1:
                raise WindrowError(
                    tr(
                        "Processes that never end cannot share the project's FEEDS. Set processes: 1.",
                        "永不结束的多个进程无法共用项目的 FEEDS。请设置 processes: 1。",
                    )
                )
            return
        is_enabled = dict(settings["EXTENSIONS"]).get(_FEED_EXPORTER, 0) is not None
        settings["EXTENSIONS"].set(_FEED_EXPORTER, None, _OVER_ALL)
        self.session.has_feeds = has_feeds and is_enabled and not launch.looking

    def _opened(self, spider: Spider) -> None:
        self._has_opened = True
        try:
            if takes_seeds(spider):
                self._seeds = Seeds(self.session, spider)
        except Exception as error:
            self.session.crash(describe(error))

    async def _closed(self, spider: Spider, reason: str, error: bool) -> None:
        session = self.session
        if not self._has_opened:
            return  # the error that kept it from opening ends the run, which can be resumed
        if self._seeds:
            self._seeds.close()
        session.closing = session.closing or (str(reason), error)
        await asyncio.sleep(0)  # the tasks that have just ended hand in their tickets
        session.report()
        session.line.send(Closed())
        if session.has_feeds and not session.launch.index and (path := await session.feeds):
            from windrow.engine.spiders.inside.feeds import export

            try:
                await export(load_object(_FEED_EXPORTER)(self.crawler), spider, path)
            except Exception as fault:
                session.remark(tr("The project's feeds failed: ", "项目的 feed 出错：") + describe(fault))

    def _stopped(self) -> None:
        """An error in a signal's handler, or as a pipeline closes, belongs to no request."""
        if errors := self.crawler.stats.get_value("log_count/ERROR"):
            self.session.remark(
                tr(
                    f"Scrapy logged {errors:,} error(s): {self.session.launch.log}",
                    f"Scrapy 记录了 {errors:,} 个错误：{self.session.launch.log}",
                )
            )

"""The project's FEEDS, written by Scrapy's exporter once the crawl has ended, so with each item once."""

import io
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from scrapy import Spider
from scrapy.extensions.feedexport import FeedExporter

from windrow.engine.spiders.inside.session import Session
from windrow.language import tr


class _Newcomers:
    """In place of a feed's filter. One that is appended to has had the items of the run before a retry."""

    inherited = False

    def __init__(self, own: Any) -> None:
        self.own = own

    def accepts(self, item: Any) -> bool:
        return not _Newcomers.inherited and bool(self.own.accepts(item))


async def export(exporter: FeedExporter, spider: Spider, path: str) -> None:
    filters: dict[str, Any] = exporter.filters
    for uri, options in exporter.feeds.items():
        is_local = "://" not in uri or uri.startswith("file:")
        if options["mode"] == "append" or (options["mode"] is None and is_local):
            filters[uri] = _Newcomers(filters[uri])
    exporter.open_spider(spider)
    with Path(path).open("rb") as file:
        for flags, originals in _pickles(file):
            for inherited, item in zip(flags, _pickles(io.BytesIO(originals)), strict=True):
                _Newcomers.inherited = inherited
                await exporter.item_scraped(item, spider)
    await exporter.close_spider(spider)
    if any(
        name.startswith(("feedexport/failed", "feedexport/conf")) for name in spider.crawler.stats.get_stats()
    ):
        Session.current.remark(
            tr(
                "A feed of the project could not be written. Scrapy's log says why.",
                "项目的某个 feed 未能写入，原因见 Scrapy 的日志。",
            )
        )


def _pickles(file: IO[bytes]) -> Iterator[Any]:
    while True:
        try:
            yield pickle.load(file)
        except EOFError:
            return

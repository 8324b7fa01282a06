"""The crawl in Crawlee, with its storage in memory, which is its fastest."""

import asyncio
import json
import logging
import sys
from pathlib import Path
from urllib.parse import urljoin

from crawlee import ConcurrencySettings, Request
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient

start, fields, connections, output = sys.argv[1], json.loads(sys.argv[2]), int(sys.argv[3]), sys.argv[4]


async def main(file):
    crawler = ParselCrawler(
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(connections, connections, desired_concurrency=connections),
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def listing(context):
        def links(css):
            return [
                urljoin(context.request.url, href)
                for href in context.selector.css(f"{css}::attr(href)").getall()
            ]

        details = [Request.from_url(url, label="detail") for url in links("div.item a.name")]
        await context.add_requests([*links("a.next"), *details])

    @crawler.router.handler("detail")
    async def detail(context):
        row = {name: context.selector.css(f"{css}::text").get() for name, css in fields.items()}
        file.write(json.dumps({"link": context.request.url} | row, ensure_ascii=False) + "\n")

    await crawler.run([start])


logging.disable(logging.WARNING)
with Path(output).open("w", encoding="utf-8") as opened:
    asyncio.run(main(opened))

"""The crawl in Crawlee, on uvloop, with its storage in memory, no sessions and full concurrency at once."""

import json
import logging
import sys
from pathlib import Path
from urllib.parse import urljoin

import uvloop
from crawlee import ConcurrencySettings, Request
from crawlee.http_clients import ImpitHttpClient
from crawlee.storage_clients import MemoryStorageClient
from parsel import Selector

job, output = json.loads(Path(sys.argv[1]).read_bytes()), sys.argv[2]


def text_at(page, field):
    return (page.xpath(f"{field}/text()") if field[0] == "/" else page.css(f"{field}::text")).get()


def new_crawler():
    most = job["connections"]
    settings = {
        "storage_client": MemoryStorageClient(),
        "concurrency_settings": ConcurrencySettings(most, most, desired_concurrency=most),
        "use_session_pool": False,
        "configure_logging": False,
    }
    if "browser" not in job:
        from crawlee.crawlers import ParselCrawler

        return ParselCrawler(http_client=ImpitHttpClient(verify=False), **settings)
    from crawlee.crawlers import PlaywrightCrawler

    crawler = PlaywrightCrawler(
        browser_launch_options={"executable_path": job["browser"], "chromium_sandbox": False},
        goto_options={"wait_until": "commit"},
        fingerprint_generator=None,
        **settings,
    )

    @crawler.pre_navigation_hook
    async def block_pictures(context):
        await context.block_requests()

    return crawler


async def parsed(context, awaited):
    if "browser" not in job:
        return context.selector
    await context.page.wait_for_selector(awaited, state="attached")
    return Selector(await context.page.content())


async def main(file):
    crawler = new_crawler()

    @crawler.router.default_handler
    async def listing(context):
        page = await parsed(context, "div.item")

        def links(css):
            return [urljoin(context.request.url, href) for href in page.css(f"{css}::attr(href)").getall()]

        details = [Request.from_url(url, label="detail") for url in links("div.item a.name")]
        await context.add_requests([*([] if job.get("lists_known") else links("a.next")), *details])

    @crawler.router.handler("detail")
    async def detail(context):
        page = await parsed(context, job["fields"]["name"])
        row = {name: text_at(page, each) for name, each in job["fields"].items()}
        file.write(json.dumps({"link": context.request.url} | row, ensure_ascii=False) + "\n")

    await crawler.run(job["starts"])


logging.disable(logging.WARNING)
with Path(output).open("w", encoding="utf-8") as opened:
    uvloop.run(main(opened))

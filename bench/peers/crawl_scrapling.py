"""The crawl in Scrapling's spider, on uvloop, with no checkpoints, no disguise and little logging."""

import json
import logging
import sys
from pathlib import Path

from scrapling.fetchers import FetcherSession
from scrapling.spiders import Spider

job, output = json.loads(Path(sys.argv[1]).read_bytes()), sys.argv[2]


def text_at(response, field):
    return (response.xpath(f"{field}/text()") if field[0] == "/" else response.css(f"{field}::text")).get()


class Directory(Spider):
    name = "directory"
    start_urls = job["starts"]
    concurrent_requests = job["connections"]
    concurrent_requests_per_domain = job["per_host"] if job["per_host"] < job["connections"] else 0
    logging_level = logging.ERROR

    def configure_sessions(self, manager):
        manager.add("default", FetcherSession(impersonate=None, stealthy_headers=False, verify=False))

    async def parse(self, response):
        for href in [] if job.get("lists_known") else response.css("a.next::attr(href)").getall():
            yield response.follow(href, priority=1)
        for href in response.css("div.item a.name::attr(href)").getall():
            yield response.follow(href, callback=self.detail)

    async def detail(self, response):
        yield {"link": response.url} | {name: text_at(response, each) for name, each in job["fields"].items()}


logging.disable(logging.WARNING)
Directory().start(use_uvloop=True).items.to_jsonl(output)

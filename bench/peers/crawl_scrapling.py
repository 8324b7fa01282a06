"""The crawl in Scrapling's spider, with no checkpoints and little logging."""

import json
import logging
import sys

from scrapling.spiders import Spider

start, fields, connections, output = sys.argv[1], json.loads(sys.argv[2]), int(sys.argv[3]), sys.argv[4]


class Directory(Spider):
    name = "directory"
    start_urls = (start,)
    concurrent_requests = connections
    logging_level = logging.ERROR

    async def parse(self, response):
        for href in response.css("a.next::attr(href)").getall():
            yield response.follow(href, priority=1)
        for href in response.css("div.item a.name::attr(href)").getall():
            yield response.follow(href, callback=self.detail)

    async def detail(self, response):
        yield {"link": response.url} | {
            name: response.css(f"{css}::text").get() for name, css in fields.items()
        }


logging.disable(logging.WARNING)
Directory().start().items.to_jsonl(output)

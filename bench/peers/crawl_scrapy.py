"""The crawl in Scrapy, with no durability, and with the settings of its page "Optimization"."""

import json
import sys
from pathlib import Path

import scrapy
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

job, output = json.loads(Path(sys.argv[1]).read_bytes()), sys.argv[2]


def text_at(response, field):
    return (response.xpath(f"{field}/text()") if field[0] == "/" else response.css(f"{field}::text")).get()


class Directory(scrapy.Spider):
    name = "directory"
    start_urls = job["starts"]

    def parse(self, response):
        if not job.get("lists_known"):
            yield from response.follow_all(css="a.next", priority=1)
        yield from response.follow_all(css="div.item a.name", callback=self.detail)

    def detail(self, response):
        yield {"link": response.url} | {name: text_at(response, each) for name, each in job["fields"].items()}


class ByRules(CrawlSpider):
    name = "rules"
    start_urls = job["starts"]
    rules = (Rule(LinkExtractor(allow="/list/")), Rule(LinkExtractor(allow="/company/"), callback="detail"))
    detail = Directory.detail


UNUSED = "COOKIES HTTPPROXY MEMUSAGE METAREFRESH REDIRECT REFERER REMOTE_CONTROL RETRY TELNETCONSOLE"
process = AsyncCrawlerProcess(
    {
        **{f"{name}_ENABLED": False for name in UNUSED.split()},
        "DOWNLOADER_STATS": False,
        "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
        "TWISTED_REACTOR_ENABLED": False,
        "CONCURRENT_REQUESTS": job["connections"],
        "CONCURRENT_REQUESTS_PER_DOMAIN": job["per_host"],
        "DOWNLOAD_DELAY": 0,
        "LOG_LEVEL": "ERROR",
        "FEEDS": {output: {"format": "jsonlines", "encoding": "utf-8"}},
    }
)
process.crawl(ByRules if job.get("by_rules") else Directory)
process.start()

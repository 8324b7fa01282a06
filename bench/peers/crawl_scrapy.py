"""The crawl in Scrapy, with no durability and little logging."""

import json
import sys

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

start, fields, connections, output = sys.argv[1], json.loads(sys.argv[2]), int(sys.argv[3]), sys.argv[4]


class Directory(scrapy.Spider):
    name = "directory"
    start_urls = (start,)

    def parse(self, response):
        yield from response.follow_all(css="a.next", priority=1)
        yield from response.follow_all(css="div.item a.name", callback=self.detail)

    def detail(self, response):
        yield {"link": response.url} | {
            name: response.css(f"{css}::text").get() for name, css in fields.items()
        }


class ByRules(CrawlSpider):
    name = "rules"
    start_urls = (start,)
    rules = (Rule(LinkExtractor(allow="/list/")), Rule(LinkExtractor(allow="/company/"), callback="detail"))
    detail = Directory.detail


process = CrawlerProcess(
    {
        "CONCURRENT_REQUESTS": connections,
        "CONCURRENT_REQUESTS_PER_DOMAIN": connections,
        "DOWNLOAD_DELAY": 0,
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
        "FEEDS": {output: {"format": "jsonlines", "encoding": "utf-8"}},
    }
)
process.crawl(ByRules if sys.argv[5:] == ["rules"] else Directory)
process.start()

"""One of the processes of the crawl in scrapy-redis. It waits for an address in the list "start"."""

import json
import sys

from scrapy import signals
from scrapy.core.engine import ExecutionEngine
from scrapy.crawler import CrawlerProcess
from scrapy_redis.spiders import RedisSpider

redis_url, fields, connections = sys.argv[1], json.loads(sys.argv[2]), int(sys.argv[3])
# An idle process looks for work every 5 s, which would count against it.
assert ExecutionEngine._SLOT_HEARTBEAT_INTERVAL
ExecutionEngine._SLOT_HEARTBEAT_INTERVAL = 0.05


class Directory(RedisSpider):
    name = "directory"
    redis_key = "start"

    def parse(self, response):
        yield from response.follow_all(css="a.next", priority=1)
        yield from response.follow_all(css="div.item a.name", callback=self.detail)

    def detail(self, response):
        yield {"link": response.url} | {
            name: response.css(f"{css}::text").get() for name, css in fields.items()
        }


def ready(spider):
    spider.server.incr("ready")


process = CrawlerProcess(
    {
        "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
        "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter",
        "ITEM_PIPELINES": {"scrapy_redis.pipelines.RedisPipeline": 300},
        "REDIS_URL": redis_url,
        "CONCURRENT_REQUESTS": connections,
        "CONCURRENT_REQUESTS_PER_DOMAIN": connections,
        "DOWNLOAD_DELAY": 0,
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
    }
)
crawler = process.create_crawler(Directory)
crawler.signals.connect(ready, signals.spider_opened)
process.crawl(crawler)
process.start()

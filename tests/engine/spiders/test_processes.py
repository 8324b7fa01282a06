"""One spider in several processes."""

from itertools import count

import pytest
from support.scrapy_projects import shop, shop_spider, write_project
from support.sites import Reply

import windrow
from windrow.engine.spiders.messages import Ask
from windrow.engine.spiders.pace import Pace

TWO = "- scrapy: {project: project, spider: shop, processes: 2}"
# Each process holds its first list until both have opened.
MEETING = """
    import os, pathlib, time

    class Meet:
        def open_spider(self):
            pathlib.Path(f"{os.getpid()}.pid").touch()
            while len(list(pathlib.Path().glob("*.pid"))) < 2:
                time.sleep(0.01)

        def process_item(self, item):
            return item | {"process": os.getpid()}
"""


@pytest.mark.parametrize("connections", [1, 3], ids=["by permits", "shared out"])
def test_processes_share_the_work_the_cookies_and_a_hosts_connections(flows, serve, connections):
    page = shop(4, 10)["*"]

    def members_only(request):
        reply = page(request)
        reply = reply if isinstance(reply, Reply) else Reply(reply, delay=0.01)
        if request.path == "/list/0":
            reply.headers = {"set-cookie": "id=7; Path=/"}
        return reply if request.path == "/list/0" or request.headers["cookie"] == "id=7" else None

    site = serve({"*": members_only})
    settings = {"ITEM_PIPELINES": {"shop.parts.Meet": 1}, "CONCURRENT_REQUESTS_PER_DOMAIN": connections}
    write_project(flows.folder, shop_spider(site), MEETING, **settings)
    rows = flows.rows(TWO)
    assert sorted(row["name"] for row in rows) == sorted(f"商品 {number}" for number in range(40))
    assert len({row["process"] for row in rows}) == 2
    assert site.most_active <= connections


def test_permits_for_one_host_are_a_delay_apart(monkeypatch):
    pace, granted, now = Pace(), [], 0
    monkeypatch.setattr("windrow.engine.spiders.pace.time", type("Clock", (), {"monotonic": lambda: now}))
    for number, host in enumerate("aaab"):
        pace.ask(Ask(number, host, 2.0, 8), lambda host=host: granted.append((host, now)))
    for now in count():
        pace.grant()
        if pace.due() is None:
            break
        assert pace.due() > now
    assert granted == [("a", 0), ("b", 0), ("a", 2), ("a", 4)]


def test_a_spider_with_state_is_refused(flows):
    spider = """
        class Shop(scrapy.Spider):
            name = "shop"
            start_urls = ["data:,page"]

            def parse(self, response):
                self.state["pages"] = 1
    """
    write_project(flows.folder, spider)
    with pytest.raises(windrow.RunError, match="Set processes: 1"):
        flows.run(TWO)


def test_a_list_that_each_process_fills_for_itself_is_told(flows):
    spider = """
        class Shop(scrapy.Spider):
            name = "shop"
            start_urls = ["data:,page"]
            found = []

            def parse(self, response):
                self.found.append(response.url)
                yield {"url": response.url}
    """
    write_project(flows.folder, spider)
    (warning,) = flows.run(TWO).warnings
    assert "Each process has its own self.found" in warning

"""Whenever a run is killed, it ends with the items of `scrapy crawl`, each once."""

import json
import random
import threading
import time

from support.kills import kill, start_run
from support.scrapy_projects import STEP, in_order, read_lines, scrapy_crawl, shop, shop_spider, write_project
from support.sites import Reply

import windrow
from windrow.engine.history.stored_run import StoredRun

PARTS = """
    import asyncio

    class Sign:
        def process_request(self, request):
            request.headers["X-Signed"] = "yes"

    class Price:
        async def process_item(self, item):
            await asyncio.sleep(len(item["name"]) % 3 / 100)
            return item | {"price": len(item["name"])}
"""


class Tripwire:
    """A route that holds each answer past a set number, so that a run is sure to be killed there."""

    def __init__(self, page):
        self.page, self.left, self.lock = page, None, threading.Lock()
        self.tripped, self.killed = threading.Event(), threading.Event()

    def __call__(self, request):
        with self.lock:
            killed, held = self.killed, self.left == 0
            self.left = self.left and self.left - 1
        if held:
            self.tripped.set()
            killed.wait()
        return self.page(request)

    def kill_after(self, flow, requests, pause=0.0, until=lambda: True):
        self.left, self.tripped = requests, threading.Event()
        process = start_run(flow)
        while not (self.tripped.is_set() and until()):
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.01)
        time.sleep(pause)
        kill(process)
        with self.lock:
            self.killed.set()
            self.left, self.killed = None, threading.Event()


def committed_responses(flow):
    (ledger,) = flow.parent.glob(".windrow/runs/*/*/ledger.db")
    return StoredRun(ledger.parent).checkpoint().counts("scrapy").counters.get("responses")


def test_twenty_kills_lose_and_repeat_no_item(flows, serve):
    page = shop(30, 40)["*"]
    wire = Tripwire(lambda request: page(request) if request.headers["x-signed"] else Reply("", 403))
    site = serve({"*": wire})
    counting = """
                self.state["goods"] = self.state.get("goods", 0) + 1
                yield {"""
    ending = """
            state = {}

            def closed(self, reason):
                open("counted", "w").write(str(self.state["goods"]))
    """
    root = write_project(
        flows.folder,
        shop_spider(site).replace("\n                yield {", counting) + ending,
        PARTS,
        DOWNLOADER_MIDDLEWARES={"shop.parts.Sign": 1},
        ITEM_PIPELINES={"shop.parts.Price": 1},
        FEEDS={"feed.json": {"mode": "overwrite"}},
        LOG_LEVEL="INFO",
    )
    expected = in_order(scrapy_crawl(root))
    flow, moments = flows.write(STEP + "\n- write_file: out.jsonl"), random.Random(18)
    for _ in range(20):
        wire.kill_after(flow, moments.randrange(100), moments.choice([0, 0.02, 0.15]))
    site.requests = []
    assert windrow.run(flow, resume=True).status == "complete"
    assert len(site.paths) < len(expected) == 1200
    assert in_order(read_lines(flows.folder / "out.jsonl")) == expected
    assert in_order(json.loads((root / "feed.json").read_text("utf-8"))) == expected
    assert (root / "counted").read_text("utf-8") == "1200"


def test_a_login_and_what_start_sets_up_outlast_a_kill(flows, serve):
    page = shop(2, 5)["*"]
    wire = Tripwire(lambda request: page(request) if request.headers["cookie"] == "id=7" else Reply("", 403))
    entered = Reply("", 302, {"location": "/list/0", "set-cookie": "id=7"})
    site = serve({"/login": lambda request: entered if request.body == b"user=li" else None, "*": wire})
    login = f"""
            async def start(self):
                self.prefix = "set up"
                yield scrapy.FormRequest("{site.url}/login", formdata={{"user": "li"}}, dont_filter=True)
    """
    spider = shop_spider(site).replace('"list": list}', '"list": self.prefix}') + login
    write_project(
        flows.folder, spider.replace('css="a.next"', "css='a[href$=\"1\"].next'"), CONCURRENT_REQUESTS=1
    )
    flow = flows.write(STEP)
    wire.kill_after(flow, 3, until=lambda: committed_responses(flow))
    site.requests = []
    result = windrow.run(flow, resume=True)
    assert result.status == "complete"
    assert in_order(result.dicts()) == [{"name": f"商品 {number}", "list": "set up"} for number in range(10)]
    assert "/login" not in site.paths


def test_a_spider_that_counts_its_pages_itself_goes_on_where_it_was(flows, serve):
    wire = Tripwire(lambda request: request.path[1:])
    site = serve({"*": wire})
    spider = f"""
        class Shop(scrapy.Spider):
            name = "shop"

            def start_requests(self):
                self.page = 1
                yield scrapy.Request("{site.url}/1")

            def parse(self, response):
                yield {{"page": int(response.text), "counted": self.page}}
                self.page += 1
                if self.page <= 30:
                    yield response.follow(str(self.page))
    """
    write_project(flows.folder, spider)
    flow = flows.write(STEP)
    wire.kill_after(flow, 5, until=lambda: committed_responses(flow))
    assert windrow.run(flow, resume=True).dicts() == [
        {"page": page, "counted": page} for page in range(1, 31)
    ]

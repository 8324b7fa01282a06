"""What real Scrapy projects do."""

import io
import json
import sys
from datetime import date

import pytest
from PIL import Image
from support.scrapy_projects import STEP, in_order, read_lines, scrapy_crawl, shop, shop_spider, write_project
from support.sites import Raw, Reply

import windrow
from windrow.flow.workspace import Workspace
from windrow.scheduling.schedules import tick

ITEMS = """
    import dataclasses
    from itemloaders.processors import TakeFirst
    from scrapy.exceptions import DropItem
    from scrapy.loader import ItemLoader

    class Good(scrapy.Item):
        name = scrapy.Field(output_processor=TakeFirst())
        code = scrapy.Field(serializer=str)
        seen = scrapy.Field()

    @dataclasses.dataclass
    class Maker:
        city: str

    @dataclasses.dataclass
    class Offer:
        name: str
        makers: list

    class Choose:
        def process_item(self, item):
            if isinstance(item, dict) and item.get("unwanted"):
                raise DropItem("unwanted")
            return item
"""


def test_every_kind_of_item_and_callback_gives_what_scrapy_crawl_gives(flows, serve):
    site = serve({**shop(2, 8), "/flaky": [Reply("", 503), "<h1>at last</h1>"], "/gone": None})
    spider = """
        import asyncio
        from scrapy.linkextractors import LinkExtractor
        from scrapy.spiders import CrawlSpider, Rule

        class Shop(CrawlSpider):
            name = "shop"
            allowed_domains = ["127.0.0.1"]
            rules = [Rule(LinkExtractor(allow="list")), Rule(LinkExtractor(allow="good|moved"), "good", follow=True)]
            custom_settings = {"ITEM_PIPELINES": {"shop.parts.Choose": 1}}

            async def start(self):
                print("开始")
                yield {"name": "from start"}
                yield scrapy.Request(self.site + "/list/0")
                yield scrapy.Request(self.site + "/gone", errback=self.gone)
                yield scrapy.Request(self.site + "/flaky", self.awaiting, meta={"item": Good(code=7)})
                for _ in range(2):
                    yield scrapy.Request(self.site + "/good/1", self.offer, dont_filter=True)

            def good(self, response):
                loader = ItemLoader(Good(), response=response)
                loader.add_css("name", "h1::text")
                yield loader.load_item()
                yield {"unwanted": True}
                yield scrapy.Request("http://elsewhere.invalid/")

            def offer(self, response):
                return Offer("offer", [Maker("武汉")])

            async def awaiting(self, response):
                await asyncio.sleep(0.05)
                item, other = response.meta["item"], await scrapy.Request(self.site + "/good/2")
                item["name"], item["seen"] = response.css("h1::text").get(), {"too": other.css("h1::text").getall()}
                yield item

            def gone(self, failure):
                yield {"name": "gone", "status": failure.value.response.status}
    """
    root = write_project(flows.folder, spider, ITEMS)
    result = flows.run(f"- scrapy: {{project: project, spider: shop, args: {{site: '{site.url}'}}}}")
    assert (result.status, result.warnings) == ("complete", [])
    assert result.rows == 21
    assert in_order(result.dicts()) == in_order(scrapy_crawl(root, "-a", f"site={site.url}"))
    assert result.steps["scrapy"].counters["items that a pipeline dropped"] == 16
    assert "开始" in (result.folder / "scrapy.log").read_text("utf-8")


def test_a_project_for_an_older_scrapy_keeps_its_start_requests_its_order_and_its_types(flows, serve):
    site = serve(shop(2, 3))
    spider = f"""
        import datetime

        class Shop(scrapy.Spider):
            name = "shop"
            state = "Hubei"

            def start_requests(self):
                yield scrapy.Request("{site.url}/list/0")

            def parse(self, response):
                for number in (1, 2, 3):
                    yield response.follow(f"/good/{{number}}", self.__good, priority=-abs(number - 2))

            def __good(self, response):
                yield {{"url": response.url[-1], "day": datetime.date(2024, 5, 1)}}
    """
    parts = """
        from scrapy.core.scheduler import Scheduler

        class Own(Scheduler):
            pass

        class ReturnsNothing:
            def process_item(self, item, spider):
                item["state"] = spider.state
    """
    write_project(
        flows.folder,
        spider,
        parts,
        ITEM_PIPELINES={"shop.parts.ReturnsNothing": 1},
        CONCURRENT_REQUESTS=1,
        SCHEDULER="shop.parts.Own",
        JOBDIR="job",
    )
    result = flows.run(STEP)
    assert result.dicts() == [{"url": each, "day": date(2024, 5, 1), "state": "Hubei"} for each in "231"]
    assert result.warnings == ["scrapy: The project's scheduler Own is not used: the run holds the queue."]


def test_images_are_stored_and_a_missing_one_is_told(flows, serve):
    picture = io.BytesIO()
    Image.new("RGB", (4, 4)).save(picture, "PNG")
    site = serve({"/": "<p>", "/a.png": picture.getvalue()})
    spider = f"""
        class Shop(scrapy.Spider):
            name = "shop"
            start_urls = ["{site.url}/"]

            def parse(self, response):
                yield {{"image_urls": [response.urljoin("a.png"), response.urljoin("b.png")]}}
    """
    pipelines = {"scrapy.pipelines.images.ImagesPipeline": 1}
    root = write_project(
        flows.folder, spider, ITEM_PIPELINES=pipelines, IMAGES_STORE="images", ROBOTSTXT_OBEY=True
    )
    assert "have not passed the project's pipelines" in windrow.preview(flows.write(STEP)).warnings[0]
    assert not (root / "images").exists()
    result = flows.run(STEP)
    ((image,),) = [row["images"] for row in result.dicts()]
    assert Image.open(root / "images" / image["path"]).size == (4, 4)
    assert "scrapy: There were 1 failed downloads of images, files or awaited requests." in result.warnings


def test_each_failure_has_its_cause_and_a_retry_asks_only_for_those(flows, serve):
    site = serve(
        {
            "*": "<h1>good</h1>",
            "/down": Reply("", 503),
            "/banned": Reply("", 302, {"location": "/captcha"}),
            "/captcha": Reply("", 403),
            "/loop": Reply("", 302, {"location": "/loop"}),
            "/half": "<p>",
            "/cut": Raw(b""),
        }
    )
    spider = f"""
        class Shop(scrapy.Spider):
            name = "shop"
            start_urls = ["{site.url}/"]

            def parse(self, response):
                for path in ("fine", "down", "banned", "loop", "half", "cut", "refused"):
                    yield response.follow(path, self.page, errback=self.log_it, cb_kwargs={{"path": path}})

            def page(self, response, path):
                yield {{"path": path, "part": 1}}
                if path == "half":
                    yield response.follow("extra", self.page, cb_kwargs={{"path": "extra"}}, dont_filter=True)
                yield {{"path": path, "part": len(response.css("h1::text").get())}}

            def log_it(self, failure):
                self.logger.info(failure)
    """
    parts = """
        import os

        class Store:
            def process_item(self, item):
                if item["path"] == "refused" and item["part"] > 1 and not os.path.exists("mended"):
                    raise ValueError("no room")
                return item
    """
    feeds = {"all.json": {"mode": "overwrite"}, "added.jsonl": {"mode": "append"}}
    root = write_project(flows.folder, spider, parts, ITEM_PIPELINES={"shop.parts.Store": 1}, FEEDS=feeds)
    result = flows.run(STEP + "\n- write_file: {path: out.jsonl, append: true}")
    causes = {each.input["url"].rpartition("/")[2]: each.cause for each in result.failures()}
    assert (result.status, result.rows) == ("incomplete", 6)
    assert causes.pop("cut").startswith("DownloadFailedError")
    assert causes == {
        "down": "HTTP 503",
        "captcha": "HTTP 403",
        "loop": "It was redirected to itself, or sent again without dont_filter, and so was dropped.",
        "half": "TypeError: object of type 'NoneType' has no len() (shop/spiders/shop.py:16)",
        "refused": "A pipeline failed: ValueError: no room (shop/parts.py:8)",
    }

    site.routes, site.requests = {"*": "<h1>good</h1>", "/banned": site.routes["/banned"]}, []
    (root / "mended").touch()
    assert windrow.retry(flows.folder / "flow.yaml").status == "complete"
    assert sorted(site.paths) == ["/banned", "/captcha", "/cut", "/down", "/half", "/loop", "/refused"]
    paths = ("fine", "down", "banned", "loop", "half", "cut", "refused", "extra")
    expected = in_order({"path": path, "part": part} for path in paths for part in (1, 4))
    assert in_order(read_lines(flows.folder / "out.jsonl")) == expected
    assert in_order(json.loads((root / "all.json").read_text("utf-8"))) == expected
    assert in_order(read_lines(root / "added.jsonl")) == expected

    site.requests = []
    assert in_order(windrow.replay(flows.folder / "flow.yaml").result.dicts()) == expected
    assert not site.requests


def test_what_cannot_be_stored_is_refused_by_name(flows):
    spider = """
        class Shop(scrapy.Spider):
            name = "shop"

            async def start(self):
                yield scrapy.Request("data:,page")
                raise KeyError("seeds")

            def parse(self, response):
                yield scrapy.Request("data:,a", lambda response: None)
                yield scrapy.Request("data:,b", meta={"part": response.selector})
                yield {"cell": response.selector}
                yield {"cell": "half a \\ud83d"}
                yield {"cell": "fine"}
    """
    write_project(flows.folder, spider)
    result = flows.run(STEP)
    assert (result.status, result.dicts()) == ("incomplete", [{"cell": "fine"}])
    assert sorted((each.input["url"] or "", each.cause.partition(":")[0]) for each in result.failures()) == [
        ("", "cell"),
        ("data:,a", "The request cannot be stored because of its callback"),
        ("data:,b", "The request cannot be stored because of its meta['part']"),
        ("data:,page", "An item cannot be stored"),
        ("shop", "KeyError"),
    ]


def test_a_spider_that_gives_up_leaves_the_rest_for_a_retry(flows, serve):
    site = serve({**shop(1, 6), "/good/4": ["banned", "<h1>商品 4</h1>"]})
    giving_up = """
                if response.text == "banned":
                    raise scrapy.exceptions.CloseSpider("banned")
                yield {"""
    write_project(
        flows.folder, shop_spider(site).replace("\n                yield {", giving_up), CONCURRENT_REQUESTS=1
    )
    result = flows.run(STEP)
    assert [each.cause for each in result.failures()] == [
        'The spider closed with the reason "banned", and 4 request(s) left.'
    ]
    rows = windrow.retry(flows.folder / "flow.yaml").dicts()
    assert sorted(row["name"] for row in rows) == [f"商品 {number}" for number in range(6)]


def test_a_limit_in_the_settings_is_no_failure(flows, serve):
    write_project(flows.folder, shop_spider(serve(shop(1, 6))), CONCURRENT_REQUESTS=1)
    result = flows.run("- scrapy: {project: project, spider: shop, settings: {CLOSESPIDER_ITEMCOUNT: 2}}")
    assert (result.status, result.rows) == ("complete", 2)
    assert "closespider_itemcount" in result.warnings[0]


@pytest.mark.parametrize(
    ("spider", "message"),
    [
        ("class Shop(scrapy.Spider):\n  name = 'shops'", 'no spider "shop". Did you mean "shops"'),
        ("import nothing_such", r"No module named 'nothing_such' \(shop/spiders/shop.py:3\)"),
        (
            "import os\nclass Shop(scrapy.Spider):\n  name = 'shop'\n  def start(self): os._exit(3)",
            "status 3",
        ),
    ],
)
def test_a_broken_project_fails_the_run_with_its_cause(flows, spider, message):
    write_project(flows.folder, spider)
    assert flows.problems(STEP) == []
    with pytest.raises(windrow.RunError, match=message):
        flows.run(STEP)


def test_a_folder_that_is_no_project_is_found_by_check(flows):
    assert "project is no Scrapy project" in flows.problems(STEP)[0]


def test_a_run_whose_pipeline_cannot_open_is_resumed_and_a_limit_closes_the_spider(flows, serve):
    parts = """
        class Store:
            def open_spider(self):
                open("database")

            def close_spider(self):
                open("flushed", "w")
    """
    root = write_project(
        flows.folder,
        shop_spider(serve(shop(10**6, 5))),
        parts,
        ITEM_PIPELINES={"shop.parts.Store": 1},
        DEPTH_PRIORITY=1,
    )
    with pytest.raises(windrow.RunError, match=r"FileNotFoundError.*shop/parts.py:5"):
        flows.run(STEP + "\n- limit: 7")
    (root / "database").touch()
    (root / "flushed").unlink(missing_ok=True)
    assert len(flows.rows(STEP + "\n- limit: 7", resume=True)) == 7
    assert (root / "flushed").exists()


def test_an_item_that_is_filled_again_gives_the_values_of_each_yield(flows):
    spider = """
        class Shop(scrapy.Spider):
            name = "shop"
            start_urls = ["data:,page"]

            def parse(self, response):
                for item in ({}, Good()):
                    for item["name"] in "abbc":
                        yield item
    """
    write_project(flows.folder, spider, ITEMS, ITEM_PIPELINES={"shop.parts.Choose": 1})
    assert sorted(row["name"] for row in flows.rows(STEP)) == sorted("abbc" * 2)


def test_a_callback_and_a_pipeline_may_await_what_they_give_the_engine(flows, serve):
    site = serve(shop(1, 2))
    parts = f"""
        import asyncio

        async def name_at(crawler, path):
            name = asyncio.Future()

            def read(response):
                name.set_result(response.css("h1::text").get())
                yield {{"read": path}}

            crawler.engine.crawl(scrapy.Request("{site.url}" + path, read))
            return await name

        class Add:
            async def process_item(self, item, spider):
                return item | {{"added": await name_at(spider.crawler, "/good/3")}} if "awaited" in item else item
    """
    spider = f"""
        class Shop(scrapy.Spider):
            name = "shop"
            start_urls = ["{site.url}/list/0"]

            async def parse(self, response):
                self.state["pages"] = 1
                yield {{"awaited": await name_at(self.crawler, "/moved/2")}}
                self.crawler.engine.crawl(response.follow("/good/4", self.good))

            def good(self, response):
                yield {{"queued": response.css("h1::text").get()}}
    """
    settings = {"ITEM_PIPELINES": {"shop.parts.Add": 1}, "CONCURRENT_REQUESTS": 1}
    loop = None if sys.platform == "win32" else "uvloop.Loop"  # a project may choose it
    write_project(flows.folder, spider, parts, ASYNCIO_EVENT_LOOP=loop, **settings)
    result = flows.run(STEP)
    assert (result.status, result.warnings) == ("complete", [])
    assert in_order(result.dicts()) == [
        {"awaited": "商品 2", "added": "商品 3"},
        {"queued": "商品 4"},
        {"read": "/good/3"},
        {"read": "/moved/2"},
    ]


def test_a_spider_runs_on_a_schedule(flows, serve):
    write_project(flows.folder, shop_spider(serve(shop(2, 3))))
    windrow.schedule(flows.write(f"{STEP}\n- write_file: goods.jsonl"), every="1h")
    tick(Workspace(flows.folder), windrow.schedules(workspace=flows.folder)[0].due)
    (run,) = windrow.runs(workspace=flows.folder)
    assert windrow.wait(run.id, workspace=flows.folder).state == "complete"
    assert len(read_lines(flows.folder / "goods.jsonl")) == 6

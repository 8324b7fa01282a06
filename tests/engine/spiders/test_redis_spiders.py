"""scrapy-redis spiders, and importing projects."""

import json
import time

import pytest
from support.kills import kill, start_run
from support.scrapy_projects import STEP, read_lines, shop, shop_spider, write_project

import windrow


def redis_project(flows, site, server, **settings):
    spider = (
        shop_spider(site)
        .replace("scrapy.Spider", "RedisSpider")
        .replace("start_urls", "redis_key = 'seeds'; _")
    )
    return write_project(
        flows.folder,
        spider,
        "from scrapy_redis.spiders import RedisSpider",
        REDIS_URL=server.url,
        SCHEDULER="scrapy_redis.scheduler.Scheduler",
        DUPEFILTER_CLASS="scrapy_redis.dupefilter.RFPDupeFilter",
        **settings,
    )


def names(rows):
    return sorted(int(row["name"].split()[1]) for row in rows)


@pytest.mark.server
def test_an_imported_spider_waits_for_seeds_and_a_kill_loses_none(flows, serve, redis_server):
    page, is_open = shop(1, 3)["*"], []

    def slow_to_open(request):
        while not is_open and request.path != "/list/0":
            time.sleep(0.01)
        return page(request)

    site = serve({"*": slow_to_open})
    (flow,) = windrow.import_file(redis_project(flows, site, redis_server), flows.folder).flows
    out = flows.folder / "shop.rows.jsonl"

    def wait_until(condition):
        while not condition():
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.02)

    def has_rows(count):
        return out.exists() and out.read_bytes().count(b"\n") >= count

    process = start_run(flow)
    try:
        redis_server.client.lpush("seeds", f"{site.url}/list/0")
        wait_until(lambda: len(site.paths) > 1)
        kill(process)
        is_open.append(True)
        process = start_run(flow)
        wait_until(lambda: has_rows(3))
        redis_server.client.lpush("seeds", json.dumps({"url": f"{site.url}/list/1"}))
        wait_until(lambda: has_rows(6) and not any(each.endswith("held") for each in redis_server.names()))
    finally:
        kill(process)
    assert names(read_lines(out)) == list(range(6))


@pytest.mark.server
def test_with_an_idle_time_it_ends_and_a_bad_seed_fails_alone(flows, serve, redis_server):
    site = serve(shop(1, 3))
    redis_project(flows, site, redis_server, MAX_IDLE_TIME_BEFORE_CLOSE=1)
    redis_server.client.lpush("seeds", f"{site.url}/list/0", "no address")
    assert names(windrow.preview(flows.write(STEP)).dicts()) == [0, 1, 2]
    assert len(redis_server.items("seeds")) == 2
    result = flows.run(STEP)
    assert names(result.dicts()) == [0, 1, 2]
    assert [each.input for each in result.failures()] == [{"url": "no address"}]
    assert redis_server.names() == []


def test_import_writes_a_flow_for_each_spider_and_runs_nothing(flows):
    spider = """
        open("ran", "w").close()

        class Base(scrapy.Spider):
            start_urls = ["data:,page"]

            def parse(self, response):
                yield {"spider": self.name, "city": self.city}

        class Shop(Base):
            name = "shop"

        class Other(Base):
            name = "a/b"
    """
    root = write_project(flows.folder, spider)
    done = flows.cli("import", "project", "-o", "flows", "-p", "city=${x}")
    assert done.returncode == 0, done.stderr
    assert sorted(each.name for each in (flows.folder / "flows").glob("*.yaml")) == ["a_b.yaml", "shop.yaml"]
    assert not list(flows.folder.rglob("ran"))
    windrow.run(flows.folder / "flows/a_b.yaml")
    assert read_lines(flows.folder / "flows/a_b.rows.jsonl") == [{"spider": "a/b", "city": "${x}"}]
    assert (root / "ran").exists()
    with pytest.raises(windrow.FlowError, match="no Scrapy project"):
        windrow.import_file(flows.folder / "flows", flows.folder)

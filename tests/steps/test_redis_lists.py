import json
import subprocess
import threading

import pytest
from support.kills import run_with_kills, start_run
from support.workers import wait_until

import windrow


def source(server, more="idle: 0"):
    return f"- redis_list: {{url: '{server.url}', key: in, {more}}}\n"


def sink(server, more="column: url"):
    return f"- write_redis: {{url: '{server.url}', key: out, {more}}}\n"


def texts(count, first=0):
    return [str(number) for number in range(first, first + count)]


def held(server):
    return [item for name in server.names() if name.endswith(":held") for item in server.items(name)]


def test_addresses_and_json_come_oldest_first(flows, redis_server):
    request = {"url": "http://a/2", "meta": {"job": 7}, "method": "POST", "page": 1.50}
    redis_server.client.lpush("in", "http://a/1\r\n", json.dumps(request), "中".encode("gbk"), '{"url": "x')
    result = flows.run(source(redis_server))
    assert result.dicts() == [
        {"url": "http://a/1", "meta": None, "method": None, "page": None},
        request | {"page": "1.5"},
    ]
    assert [(failure.input["url"], failure.cause) for failure in result.failures()] == [
        ("\\xd6\\xd0", "the item is not UTF-8 text"),
        ('{"url": "x', "the item starts with { but is not a JSON object"),
    ]
    assert redis_server.names() == []


@pytest.mark.parametrize(("side", "push"), [("right", "lpush"), ("left", "rpush")])
def test_a_preview_and_a_plan_change_nothing(flows, redis_server, side, push):
    getattr(redis_server.client, push)("in", *texts(2500))
    before = redis_server.items("in")
    flow = flows.write(source(redis_server, f"idle: 0, side: {side}") + sink(redis_server))
    assert [row["url"] for row in windrow.preview(flow, rows=None).dicts()] == texts(2500)
    assert windrow.run(flow, plan=True).deliveries[0].rows == 2500
    assert (redis_server.names(), redis_server.items("in")) == (["in"], before)
    windrow.run(flow)
    assert (redis_server.names(), redis_server.items("out")) == (["out"], texts(2500))


def test_no_item_blocks_the_list(flows, redis_server):
    redis_server.client.lpush("in", "{JSON.parse('[1]')}", '{"a":' * 300 + "1" + "}" * 300, "{}", "good")
    result = flows.run(source(redis_server))
    assert (result.failed, result.dicts()) == (2, [{"url": None}, {"url": "good"}])


def test_without_idle_it_is_endless(flows, redis_server):
    assert "never ends" in flows.problems(source(redis_server, "") + "- sort: url")[0]
    assert flows.problems(source(redis_server) + "- sort: url") == []


@pytest.mark.parametrize("between", ["", "- trim: url\n- filter: url <> '1'\n"])
def test_what_a_limit_does_not_need_goes_back(flows, redis_server, between):
    redis_server.client.lpush("in", *texts(20), b"\xff", *texts(2500, 20))
    steps = source(redis_server, "") + between + "- limit: 5"
    rows = flows.run(steps).dicts() + flows.run(steps).dicts()
    wanted = [text for text in texts(11) if not between or text != "1"][:10]
    assert [row["url"] for row in rows] == wanted
    assert redis_server.names() == ["in"]
    assert redis_server.client.llen("in") == 2521 - (11 if between else 10)


def test_a_sorted_set_gives_its_highest_scores_first_and_gets_the_rest_back(flows, redis_server):
    scores = {str(number): number / 3 for number in range(2500)}
    redis_server.client.zadd("in", scores)
    flow = flows.write(source(redis_server, "") + "- limit: 1002")
    best = list(scores)[::-1][:1002]
    assert [row["url"] for row in windrow.preview(flow, rows=None).dicts()] == best
    assert [row["url"] for row in windrow.run(flow).dicts()] == best
    left = redis_server.client.zrange("in", 0, -1, withscores=True)
    assert [(item.decode(), score) for item, score in left] == list(scores.items())[:-1002]
    assert redis_server.names() == ["in"]


def test_a_set_gets_back_what_a_limit_does_not_need(flows, redis_server):
    redis_server.client.sadd("in", *texts(20))
    flow = flows.write(source(redis_server, "") + "- limit: 5")
    assert len(windrow.preview(flow).dicts()) == 5
    taken = [row["url"] for row in windrow.run(flow).dicts()]
    left = [item.decode() for item in redis_server.client.smembers("in")]
    assert (len(taken), sorted(taken + left), redis_server.names()) == (5, sorted(texts(20)), ["in"])


def test_kills_lose_and_repeat_nothing_of_a_set(flows, redis_server):
    redis_server.client.sadd("in", *texts(150_000))
    assert run_with_kills(
        flows.write(source(redis_server) + sink(redis_server)), kills=2, seed=1, longest=0.4
    )
    assert (sorted(redis_server.items("out")), redis_server.names()) == (sorted(texts(150_000)), ["out"])


def test_kills_lose_and_repeat_nothing(flows, redis_server):
    redis_server.client.lpush("in", *texts(150_000))
    flow = flows.write(source(redis_server) + sink(redis_server))
    assert run_with_kills(flow, kills=4, seed=1, longest=0.4) >= 2
    assert redis_server.items("out") == texts(150_000)
    assert redis_server.names() == ["out"]


def test_starting_over_begins_with_what_had_not_reached_the_sink(flows, redis_server, serve):
    opened = threading.Event()
    site = serve({"/2": lambda request: opened.wait(60) and "page", "*": "page"})
    urls = [f"{site.url}/{number}" for number in range(5)]
    steps = "- fetch\n- select: url\n- write_file: {path: out.csv, append: true}"
    run = start_run(flows.write(source(redis_server, "") + steps))
    try:
        redis_server.client.lpush("in", *urls[:2])
        wait_until(lambda: len(site.paths) == 2 and not held(redis_server))
        redis_server.client.lpush("in", *urls[2:])
        wait_until(lambda: len(site.paths) == 5)
        run.terminate()  # which saves a checkpoint
        run.communicate()
    finally:
        run.kill()
        opened.set()
    assert held(redis_server) == urls[2:]
    flows.run(source(redis_server) + steps)
    assert (flows.folder / "out.csv").read_text(encoding="utf-8-sig").split() == ["url", *urls]
    assert redis_server.names() == []


def test_an_endless_run_outlasts_a_restart_of_redis(flows, redis_server):
    run = start_run(flows.write(source(redis_server, "") + sink(redis_server)))
    try:
        redis_server.client.lpush("in", "a")
        wait_until(lambda: redis_server.items("out") == ["a"])
        redis_server.close()
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(0.5)
        redis_server.start()
        redis_server.client.lpush("in", "b")
        wait_until(lambda: redis_server.items("out") == ["b"])
        run.terminate()
        assert "Redis has lost data since rows 1-1 were added" in run.communicate()[0]
    finally:
        run.kill()


def test_the_sink_writes_json_and_each_run_adds_its_own(flows, redis_server):
    steps = '- rows: [{name: "青\\n禾", staff: 12, tags: [a]}, {name: null}]\n'
    for _ in range(2):
        flows.run(steps + sink(redis_server, ""))
    rows = [{"name": "青\n禾", "staff": 12, "tags": ["a"]}, dict.fromkeys(["name", "staff", "tags"])]
    assert list(map(json.loads, redis_server.items("out"))) == rows * 2
    result = flows.run(steps + sink(redis_server, "column: name, side: left"))
    assert redis_server.items("out")[0] == "青\n禾"
    assert [failure.row for failure in result.failures()] == [2]


def test_a_wrong_address_or_key_is_named(flows, redis_server):
    assert "no Redis URL" in flows.problems("- redis_list: {url: 'localhost:6379', key: in}")[0]
    redis_server.client.set("in", "text")
    with pytest.raises(windrow.RunError, match='"in" is a string, not a list, a set or a sorted set'):
        flows.run(source(redis_server))
    with pytest.raises(windrow.RunError, match="only to a list"):
        flows.run(f"- rows: [{{url: a}}]\n- write_redis: {{url: '{redis_server.url}', key: in}}")
    assert redis_server.names() == ["in"]
    redis_server.close()
    with pytest.raises(windrow.RunError, match=f"Redis {redis_server.url}"):
        flows.run(source(redis_server))

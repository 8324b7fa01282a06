import json

import pytest
from support.flows import also_as_plugins
from support.jobs import Shop, stored, until
from support.sites import Reply

import windrow
from windrow.api.history import submit_again


def column(flows, name):
    return [line.split(",")[0] for line in (flows.folder / name).read_text("utf-8-sig").splitlines()[1:]]


@also_as_plugins
def test_only_the_failed_pages_are_requested_and_no_row_comes_twice(flows, serve):
    shop = Shop(serve, 200)
    shop.broken = {f"/item/{number}" for number in (0, 13, 14, 77, 120, 198, 199)}
    (flows.folder / "all.csv").write_text("name\nold\n", encoding="utf-8")
    sinks = """
- write_table: appended
- write_table: {table: keyed, mode: upsert, key: name}
- write_file: {path: log.csv, append: true}
- write_file: all.csv
- run_sql: create table summary as select count(*) as total from appended
"""
    first = flows.run(shop.steps + sinks, Shop.HTTP)
    assert (first.status, first.failed, column(flows, "all.csv")) == ("incomplete", 7, ["old"])
    failed, shop.broken = sorted(shop.broken), {"/item/77"}
    shop.asked()

    second = windrow.retry(flows.folder / "flow.yaml")
    assert (second.status, second.failed, shop.asked()) == ("incomplete", 1, failed)
    shop.broken = set()
    done = flows.cli("retry", "flow.yaml", "--json")
    third = json.loads(done.stdout)

    assert (done.returncode, third["rows"], third["reused"], shop.asked()) == (0, 200, 219, ["/item/77"])
    assert column(flows, "all.csv") == shop.names()
    assert sorted(column(flows, "log.csv")) == sorted(shop.names())
    for table in ("appended", "keyed"):
        assert stored(flows.folder, f"select count(*), count(distinct name) from {table}") == [(200, 200)]
    assert stored(flows.folder, "select total from summary") == [(200,)]
    assert not list(flows.folder.glob("*partial*"))
    assert [each.action for each in windrow.runs(workspace=flows.folder)] == ["retry", "retry", "run"]
    with pytest.raises(windrow.FlowError, match="latest run"):
        windrow.retry(first.run_id, workspace=flows.folder)


@also_as_plugins
def test_a_pager_goes_on_from_its_failed_page_and_opening_sql_is_not_repeated(flows, serve):
    shop = Shop(serve, 30)
    shop.broken = {"/list?page=2"}
    opening = "- run_sql: drop table if exists firms\n"
    steps = opening + shop.steps.replace('page=1"]', 'page=1"]\n  after: run_sql') + "- write_table: firms"
    assert flows.run(steps, Shop.HTTP).rows == 10
    shop.broken = set()
    shop.asked()
    assert windrow.retry(flows.folder / "flow.yaml").status == "complete"
    assert len(shop.asked()) == 22
    assert [name for (name,) in stored(flows.folder, "select name from firms")] == shop.names()


def test_incremental_steps_skip_the_same_rows_again(flows, serve):
    shop = Shop(serve, 10)
    steps = shop.steps.replace('- fetch: {url: "{link}"}', '- only_new: link\n- fetch: {url: "{link}"}')
    flows.run(steps + "- write_table: firms", Shop.HTTP)
    shop.items, shop.broken = 15, {"/item/12"}
    assert flows.run(steps + "- write_table: firms", Shop.HTTP).rows == 4
    shop.broken = set()
    shop.asked()
    assert windrow.retry(flows.folder / "flow.yaml").rows == 5
    assert shop.asked() == ["/item/12"]
    assert flows.run(steps + "- write_table: firms", Shop.HTTP).rows == 0
    assert stored(flows.folder, "select count(*), count(distinct name) from firms") == [(15, 15)]


def test_a_mended_step_lets_its_rows_through_and_equal_rows_are_counted(flows):
    steps = "- rows: [{n: '1'}, {n: one}, {n: '1'}]\n%s- convert: {column: n, to: integer}\n- write_table: t"
    assert flows.run(steps % "").failed == 1
    path = flows.write(steps % "- replace: {column: n, find: one, with: '1'}\n")
    assert windrow.retry(path).status == "complete"
    assert stored(flows.folder, "select n from t") == [(1,), (1,), (1,)]


def test_a_retry_that_would_append_changed_rows_is_refused_before_it_writes(flows):
    steps = "- rows: [{n: '%s'}, {n: '%s'}]\n- convert: {column: n, to: integer}\n- write_table: t"
    flows.run(steps % ("x", 2))
    with pytest.raises(windrow.RunError, match="1 of the 1 rows that it appended"):
        windrow.retry(flows.write(steps % (1, 3)))
    assert stored(flows.folder, "select n from t") == [(2,)]
    assert windrow.retry(flows.write(steps % (1, 2))).status == "complete"
    assert stored(flows.folder, "select n from t") == [(2,), (1,)]


@also_as_plugins
def test_a_sink_that_stops_at_known_keys_gets_past_those_of_its_own_run(flows):
    steps = """
    - rows: [%s]
    - convert: {column: n, to: integer}
    - write_table: {table: t, mode: insert_new, key: n, stop_at_known: true}
    """
    flows.run(steps % "{n: '1'}")
    flows.run(steps % "{n: '3'}, {n: x}, {n: '1'}, {n: '0'}")
    windrow.retry(flows.write(steps % "{n: '3'}, {n: '2'}, {n: '1'}, {n: '0'}"))
    assert stored(flows.folder, "select n from t order by n") == [(1,), (2,), (3,)]


def test_an_interrupted_retry_is_resumed(flows, serve):
    shop = Shop(serve, 20)
    shop.broken = {"/item/3", "/item/15"}
    path = flows.write(shop.steps + "- write_table: firms", top=Shop.HTTP)
    windrow.run(path)
    shop.broken = set()
    shop.site.routes["/item/15"] = [Reply("late", delay=20), shop.answer]
    shop.asked()
    queued = submit_again(path, "retry")
    until(lambda: "/item/15" in shop.site.paths)
    windrow.cancel(queued.id, force=True, workspace=flows.folder)
    assert windrow.wait(queued.id, workspace=flows.folder).state == "cancelled"
    assert windrow.run(path, resume=True).status == "complete"
    assert set(shop.asked()) == {"/item/3", "/item/15"}
    assert stored(flows.folder, "select count(*), count(distinct name) from firms") == [(20, 20)]


@pytest.mark.parametrize(
    ("steps", "rows"),
    [
        ('- urls: ["SITE/list?page=1"]\n- crawl\n- select: [page_url]', 14),
        (
            "- rows: [{a: 1}]\n- fetch: {url: 'SITE/item/{page}', paging: true, max_pages: 9}\n- extract: {t: .tel}",
            9,
        ),
        ("- rows: [{n: 4}, {n: 5}, {n: 6}]\n- download: {url: 'SITE/item/{n}', folder: files}", 3),
        ("- rows: [{n: 4}, {n: 5}]\n- fetch: 'SITE/item/{n}'\n- trim: page_url\n- extract: {t: .tel}", 2),
    ],
    ids=["crawl", "paging", "download", "a reader apart"],
)
def test_other_ways_of_fetching(flows, serve, steps, rows):
    shop = Shop(serve, 12)
    shop.broken = {"/item/5"}
    path = flows.write(steps.replace("SITE", shop.site.url) + "\n- write_table: t", top=Shop.HTTP)
    assert windrow.run(path).failed == 1
    shop.broken, before = set(), shop.asked()
    assert windrow.retry(path).status == "complete"
    assert set(shop.asked()) & set(before) == {"/item/5"}
    assert stored(flows.folder, "select count(*) from t") == [(rows,)]
    assert (windrow.replay(path).difference.same, shop.asked()) == (rows, [])

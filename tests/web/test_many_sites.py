"""One flow whose table of sites supplies the addresses and the selectors."""

import csv
import json

import pytest
from support.browser import needs_browser
from support.sites import Reply

import windrow

LISTS = """
- read_file: sites.csv
- fetch: {next: "{next}", retries: 0}
- extract: {each: "{each}", fields: {title: "{title}", day: "{day}"}, keep: [name]}
- write_table: {table: notices, mode: upsert, key: title}
"""


def items(name, numbers, *, item="item", day="day"):
    listed = "".join(
        f'<li class="{item}"><b>{name} {n}</b><i class="{day}">05-{n:02}</i></li>' for n in numbers
    )
    return f"<html><body><h1>{name}</h1><ul>{listed}</ul></body></html>"


class Sites:
    """A large site with a pager, a small one, and an API that gives no dates. All are on one host."""

    def __init__(self, flows, serve):
        records = json.dumps({"data": [{"t": f"api {n}"} for n in range(30)]})
        self.routes = {
            "/big": items("big", range(100)).replace("</ul>", '</ul><a class="more" href="/big2">more</a>'),
            "/big2": items("big", range(100, 200)),
            "/small": items("small", range(6)).replace("b>", "em>"),
            "/api": Reply(records, headers={"content-type": "application/json"}),
        }
        self.flows, self.server = flows, serve(self.routes)
        self.host = self.server.url.removeprefix("http://")
        self.table = {
            "big": ["a.more", "li.item", "b", "i.day"],
            "small": ["", "//li[@class='item']", "em", "i.day"],
            "api": ["", "$.data", "$.t", ""],
        }

    def run(self, steps=LISTS):
        with (self.flows.folder / "sites.csv").open("w", encoding="utf-8", newline="") as file:
            rows = [[name, f"{self.server.url}/{name}", *cells] for name, cells in self.table.items()]
            csv.writer(file).writerows([["name", "url", "next", "each", "title", "day"], *rows])
        return self.flows.run(steps)

    def counts(self, result):
        return {each.site.rpartition("/")[2]: (each.pages, each.rows, each.failed) for each in result.sites}

    def doubts(self, result):
        return {each.site.rpartition("/")[2]: each.doubts for each in result.sites if each.doubts}


@pytest.fixture
def sites(flows, serve):
    return Sites(flows, serve)


APART = LISTS.replace("- extract", "- trim: name\n- extract")


@pytest.mark.parametrize("steps", [LISTS, APART], ids=["read where fetched", "read later"])
def test_each_site_is_read_with_its_own_selectors_and_counted(sites, steps):
    for result in (sites.run(steps), sites.run(steps)):
        assert (result.status, result.warnings) == ("complete", [])
        assert sites.counts(result) == {"big": (2, 200, 0), "small": (1, 6, 0), "api": (1, 30, 0)}
    rows = result.frame().rows()
    assert rows[199:201] == [("big", "big 199", "05-199"), ("small", "small 0", "05-00")]
    assert rows[-1] == ("api", "api 29", None)


def test_a_small_sites_emptied_column_is_noticed_among_healthy_ones(sites, flows):
    sites.run()
    sites.routes["/small"] = sites.routes["/small"].replace('"day"', '"date"')
    result = sites.run()
    message = '"day" is filled in 0 of 6 rows, where recent good runs had 100%.'
    assert sites.doubts(result) == {"small": [f"extract: {message}"]}
    assert (result.verdict, result.problems[0]) == ("wrong", f"extract: {sites.host}/small: {message}")
    assert result.deliveries[0].waiting
    assert sites.doubts(sites.run()) == sites.doubts(result)  # a doubted run is no measure for the next
    table, asked = flows.folder / "sites.csv", len(sites.server.paths)
    table.write_text(table.read_text("utf-8").replace("em,i.day", "em,i.date"), "utf-8")
    assert (windrow.retry(flows.folder / "flow.yaml").status, len(sites.server.paths)) == ("complete", asked)


def test_kinds_of_values_are_compared_within_each_site(sites):
    def page(value):
        return "".join(
            f'<li class="item"><em>small {n}</em><i class="day">{value(n)}</i></li>' for n in range(12)
        )

    sites.routes["/small"] = page(lambda n: f"2024-05-{n + 1:02}")
    assert sites.run().status == "complete"
    sites.routes["/small"] = page(lambda n: f"office{n}@example.com")
    ((site, (doubt,)),) = sites.doubts(sites.run()).items()
    assert site == "small" and '"day" holds mail addresses' in doubt


def test_a_site_that_gives_nothing_is_named_and_does_not_hold_up_the_others(sites, flows):
    sites.routes["/small"] = items("small", range(6), item="entry")
    for result in (sites.run(), sites.run()):
        assert sites.doubts(result) == {"small": ["extract: nothing was found on 1 page."]}
        assert (result.verdict, result.deliveries[0].rows, result.deliveries[0].waiting) == (
            "missing",
            230,
            None,
        )
    windrow.accept(flows.folder / "flow.yaml")
    assert sites.run().status == "complete"


def test_a_site_is_watched_while_another_is_always_down(sites):
    sites.table["gone"] = sites.table["small"]
    sites.routes["/small"] = items("small", [])
    sites.run()
    sites.routes["/api"] = json.dumps({"data": [{"t": "api 0"}]})
    result = sites.run()
    assert sites.doubts(result)["api"] == ["extract: 1 rows, where a recent good run had 30."]
    assert sites.counts(result)["gone"] == (0, 0, 1)
    (failure,) = result.failures()
    assert (failure.site, failure.cause) == (f"{sites.host}/gone", result.sites[-1].cause)
    assert list(failure.input) == ["name", "url", "next", "each", "title", "day"]


def test_a_changed_mix_of_sites_is_no_alarm(sites):
    assert sites.run().status == "complete"
    sites.table["huge"] = sites.table["api"]
    sites.routes["/huge"] = json.dumps({"data": [{"t": f"huge {n}"} for n in range(2000)]})
    assert sites.run().problems == []
    del sites.table["huge"], sites.table["big"]
    assert sites.run().problems == []


@pytest.mark.parametrize("steps", [LISTS, APART], ids=["read where fetched", "read later"])
@pytest.mark.parametrize(
    ("cells", "cause"),
    [(["", "li[", "em", ""], '"li[" is not valid CSS'), (["", "li", "", ""], "no selector for any field")],
)
def test_a_bad_selector_fails_only_its_site(sites, steps, cells, cause):
    sites.table["small"] = cells
    result = sites.run(steps)
    assert (result.rows, result.sites[1].failed, sites.doubts(result)) == (230, 1, {})
    assert cause in result.sites[1].cause


def test_check_wants_the_selectors_columns(sites, flows):
    sites.run()
    (problem,) = flows.problems(LISTS.replace('"{day}"', '"{days}"'))
    assert 'No earlier step makes the column "days"' in problem


def test_a_retry_asks_only_the_site_that_failed(sites, flows):
    page, sites.routes["/small"] = sites.routes["/small"], Reply("no", 404)
    assert sites.counts(sites.run())["small"] == (0, 0, 1)
    sites.routes["/small"], asked = page, len(sites.server.paths)
    result = windrow.retry(flows.folder / "flow.yaml")
    assert (result.status, sites.server.paths[asked:]) == ("complete", ["/small"])
    assert sites.counts(result) == {"big": (2, 200, 0), "small": (1, 6, 0), "api": (1, 30, 0)}


def test_a_resumed_run_counts_each_site_once(sites, flows):
    page, sites.routes["/api"] = sites.routes["/api"], Reply("no", 404, delay=0.5)
    with pytest.raises(windrow.RunError):
        sites.run(LISTS.replace("retries: 0", "retries: 0, on_error: stop"))
    sites.routes["/api"] = page
    result = windrow.run(flows.folder / "flow.yaml", resume=True)
    assert sites.counts(result) == {"big": (2, 200, 0), "small": (1, 6, 0), "api": (1, 30, 0)}


def test_record_pages_are_compared_only_with_those_of_their_own_site(flows, serve):
    def links(name, count):
        return "".join(f'<p><a href="/{name}/{n}">{n}</a></p>' for n in range(count))

    def rich(n):
        text = f"第{n}号公告的正文。" * 40
        return f"<nav>menu</nav><h1>rich {n}</h1><b>{n}</b><i>{n}</i><u>{n}</u><div>{text}</div><footer>c</footer>"

    routes = {"/rich": links("rich", 12), "/bare": links("bare", 4)}
    routes |= {f"/rich/{n}": rich(n) for n in range(12)} | {
        f"/bare/{n}": f"<h2>bare {n}</h2>" for n in range(4)
    }
    site = serve(routes)
    steps = f"""
    - rows: [{{url: "{site.url}/rich", a: h1, b: b, c: i, d: u}}, {{url: "{site.url}/bare", a: h2}}]
    - fetch
    - extract: {{each: p, fields: {{link: "a::attr(href)"}}}}
    - fetch: {{url: "{{link}}", retries: 0}}
    - extract: {{fields: {{a: "{{a}}", b: "{{b}}", c: "{{c}}", d: "{{d}}"}}, keep: []}}
    - sql: select count(a) as a, count(b) as b from input
    """
    result = flows.run(steps)
    assert (result.status, result.dicts()) == ("complete", [{"a": 16, "b": 12}])
    assert [(each.pages, each.rows) for each in result.sites] == [(13, 12), (5, 4)]
    routes["/rich/11"] = "<h1>请输入验证码</h1><form><input name=code></form>"
    assert [each.failed for each in flows.run(steps).sites] == [1, 0]


def test_hosts_that_share_selectors_are_watched_apart(flows, serve):
    servers = [serve({"/": items(name, range(count))}) for name, count in (("big", 200), ("small", 8))]
    steps = f"- urls: {[each.url for each in servers]}\n- fetch\n- extract: {{each: li.item, fields: {{day: .day}}}}"
    assert [each.rows for each in flows.run(steps).sites] == [200, 8]
    servers[1].routes["/"] = items("small", range(8), item="entry")
    small = servers[1].url.removeprefix("http://")
    assert flows.run(steps).problems == [f"extract: {small}: nothing was found on 1 page."]
    assert flows.run(f"- urls: {servers[0].url}\n- fetch").sites == []


def test_a_new_host_that_lacks_a_column_is_no_alarm(flows, serve):
    servers = [
        serve({"/": items("a", range(count), day=day)})
        for count, day in ((20, "day"), (20, "day"), (300, "x"))
    ]
    for count in (2, 3):
        (flows.folder / "sites.csv").write_text(
            "\n".join(["url", *(each.url for each in servers[:count])]), "utf-8"
        )
        assert flows.rows(
            "- read_file: sites.csv\n- fetch\n- extract: {each: li, fields: {title: b, day: .day}}"
        )


def test_a_crawl_is_read_with_each_sites_selectors(flows, serve):
    first, second = (
        serve({"/": f'<{tag}>home</{tag}><a href="/a">a</a>', "/a": f"<{tag}>a</{tag}>"}) for tag in "bi"
    )
    steps = f"""
    - rows: [{{url: "{first.url}/", title: b}}, {{url: "{second.url}/", title: i}}]
    - crawl
    - extract: {{title: "{{title}}"}}
    """
    assert sorted(row["title"] for row in flows.rows(steps)) == ["a", "a", "home", "home"]


@needs_browser
def test_the_browser_takes_selectors_from_rows(sites):
    del sites.table["api"]
    result = sites.run(LISTS.replace("- fetch", "- browse"))
    assert (result.problems, sites.counts(result)) == ([], {"big": (2, 200, 0), "small": (1, 6, 0)})


def test_the_command_lists_the_sites_in_trouble_first(sites, flows):
    sites.routes["/api"] = Reply("no", 404)
    sites.run()
    done = flows.cli("run", "flow.yaml")
    lines = [line.split() for line in done.stdout.splitlines() if line.strip().startswith(sites.host)]
    assert [line[:4] for line in lines] == [
        [f"{sites.host}/api", "0", "0", "1"],
        [f"{sites.host}/big", "2", "200", "0"],
        [f"{sites.host}/small", "1", "6", "0"],
    ]
    assert "404" in " ".join(lines[0])
    assert json.loads(flows.cli("run", "flow.yaml", "--json").stdout)["sites"][1]["rows"] == 6

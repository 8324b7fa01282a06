import pytest
from support.flows import also_as_plugins
from support.sites import Reply

STORE = "- write_table: {table: items, mode: upsert, key: [link]}"
QUICK = "http: {per_host: 4, retries: 0}"


@pytest.fixture
def site(serve):
    def listing(request):
        number = int(request.query.get("p", 0))
        newest = list(site.prices.items())[::-1]
        shown = "".join(
            f'<li><a href="/item/{id}"></a><b>{price}</b></li>' for id, price in newest[number : number + 2]
        )
        return shown + (f'<a class="next" href="?p={number + 2}"></a>' if number + 2 < len(newest) else "")

    def item(request):
        id = int(request.path.rpartition("/")[2])
        tag = {"etag": f'"{site.prices[id]}"'} if id % 2 else {}
        if request.headers["if-none-match"] == tag.get("etag", ""):
            return Reply("", 304)
        return Reply(f"<h1>{site.prices[id]}</h1>", 500 if id in site.broken else 200, tag)

    site = serve({"/list": listing, "*": item})
    site.prices, site.broken = dict.fromkeys(range(1, 6), "10"), set()
    return site


def day(flows, site, middle="", fetch="", last=STORE, **options):
    """The result, and the items that were asked for."""
    site.requests.clear()
    steps = [
        f"- fetch: {{url: {site.url}/list, next: a.next}}",
        "- extract: {each: li, fields: {link: 'a::attr(href)', listed: b}, keep: []}",
        middle,
        f"- fetch: {{url: '{{link}}', {fetch}}}",
        "- extract: {price: h1}",
        last,
    ]
    result = flows.run("\n".join(steps), top=QUICK, **options)
    return result, sorted(int(path[6:]) for path in site.paths if path.startswith("/item/"))


def day_two(site):
    site.prices |= {2: "20", 3: "30", 6: "10", 7: "10", 8: "10"}


@pytest.mark.parametrize(
    ("options", "fetched", "counters"),
    [
        ("", [6, 7, 8], {"new": 3, "known": 5}),
        ("compare: listed", [2, 3, 6, 7, 8], {"new": 3, "changed": 2, "known": 3}),
        ("stop: true", [6, 7, 8], {"new": 3, "known": 5}),
    ],
)
def test_day_two_brings_three_new_and_two_changed(flows, site, options, fetched, counters):
    sieve = f"- only_new: {{key: link, {options}}}"
    assert day(flows, site, sieve)[1] == [1, 2, 3, 4, 5]
    day_two(site)
    result, asked = day(flows, site, sieve)
    assert (result.status, asked, result.steps["only_new"].counters) == ("complete", fetched, counters)
    assert day(flows, site, sieve)[1] == []
    assert len(day(flows, site, sieve, full=True)[1]) == 8


def test_a_row_is_known_only_once_it_is_stored(flows, site):
    sieve = "- only_new: link"
    day(flows, site, sieve, plan=True)
    site.broken = {4}
    assert day(flows, site, sieve, last=f"- limit: 2\n{STORE}")[0].failed == 1
    site.broken = set()
    assert day(flows, site, sieve)[1] == [1, 2, 4]


def test_another_target_knows_nothing(flows, site):
    day(flows, site, "- only_new: link")
    assert len(day(flows, site, "- only_new: link", last=STORE.replace("items", "others"))[1]) == 5


def test_unchanged_pages_by_condition_or_by_content(flows, site):
    day(flows, site, fetch="only_changed: true")
    day_two(site)
    result, _ = day(flows, site, fetch="only_changed: true")
    assert sorted(row["link"][-1] for row in result.dicts()) == list("23678")
    assert result.steps["fetch_2"].counters == {"unchanged pages": 3}
    assert sorted(each.path[-1] for each in site.requests if each.headers["if-none-match"]) == list("135")


@also_as_plugins
def test_a_crawl_rereads_lists_and_skips_known_details(flows, site):
    steps = f"- crawl: {{url: {site.url}/list, detail: /item/, only_new: true}}\n- write_table: {{table: t}}"
    assert len(flows.rows(steps, top=QUICK)) == 5
    day_two(site)
    assert sorted(row["page_url"][-1] for row in flows.rows(steps, top=QUICK)) == list("678")


def test_replacing_a_target_with_only_the_new_rows_is_refused(flows):
    (problem,) = flows.problems("- range: 3\n- only_new: value\n- write_file: out.csv")
    assert "Append or upsert" in problem


def test_a_page_that_a_limit_cut_short_is_not_known(flows, site):
    steps = f"- fetch: {{url: {site.url}/list, only_changed: true}}\n- extract: {{each: li, fields: {{link: './a/@href'}}}}\n"
    assert len(flows.rows(f"{steps}- limit: 1\n{STORE}")) == 1
    assert len(flows.rows(steps + STORE)) == 2

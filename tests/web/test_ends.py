"""Where a list may end: by its pager's numbers, its flags, its notices and its pinned records."""

import json

import pytest
from support.listings import Listing, layout, records
from support.sites import Reply

import windrow

QUICK = "http: {per_host: 4, retries: 1, backoff: 0.001}"
NEXT, PAGING = "', next: auto", "?page={page}', paging: true"
CURSOR = "?page={page}', paging: {cursor: $.next}"
ITEMS = "each: li.item, fields: {id: 'a::attr(href)'}"
CELLS = "each: 'tr:has(td)', fields: {name: td, id: 'a::attr(href)'}"
FIELDS = "each: $.data.list, fields: {id: $.id}"


@pytest.fixture
def crawl(flows, serve):
    def run(page, fetch=NEXT, extract=ITEMS):
        def answer(request):
            body = page(int(request.query.get("page") or 1))
            return layout(body) if isinstance(body, str) else json.dumps(body) if type(body) is dict else body

        url = serve({"/list": answer}).url
        return flows.run(f"- fetch: {{url: '{url}/list{fetch}}}\n- extract: {{{extract}}}", top=QUICK)

    return run


def ids(number, total=50):
    return list(range(1, total + 1))[number * 10 - 10 : number * 10]


def link(number, last=999, words=""):
    following = f'<a href="?page={number + 1}">下一页</a>' * (number < last)
    return f"<div class=pages>{words} {following}</div>"


def numbers(number, last=5, ahead=9):
    shown = range(max(1, number - ahead), min(last, number + ahead) + 1)
    row = (f"<b>{n}</b>" if n == number else f'<a href="?page={n}">{n}</a>' for n in shown)
    return link(number, last, " ".join(row))


def table(rows):
    cells = "".join(f'<tr><td><a href="/item/{n}">Tender {n}</a><td>2024' for n in rows)
    return f"<table><tr><th>Name<th>Year{f'<tr><td colspan=2>{rows}' if isinstance(rows, str) else cells}</table>"


def outcome(result):
    return result.status, str(result.coverage["fetch"])


@pytest.mark.parametrize(
    ("fetch", "third", "read"),
    [
        (PAGING, Reply("", 404), 2),
        (NEXT, records(ids(2)) + numbers(3), 2),
        (NEXT, records(ids(3)) + "<p>登录后查看更多</p>", 3),
        (NEXT, records(ids(3)[:3]) + "<p>登录后查看更多</p>", 3),
    ],
)
def test_the_pagers_highest_number_is_a_lower_bound(crawl, fetch, third, read):
    result = crawl(lambda n: third if n == 3 else records(ids(n)) + numbers(n), fetch)
    assert outcome(result) == ("incomplete", f"{read} of the 5 pages that the site lists")


@pytest.mark.parametrize(("wall", "status"), [(5, "incomplete"), (6, "incomplete"), (99, "complete")])
def test_numbers_that_slide_along(crawl, wall, status):
    assert crawl(lambda n: records(ids(n, 90)) + numbers(n, 9, 2) * (n < wall)).status == status


@pytest.mark.parametrize("fetch", ["', next: 'main > .pages a'", PAGING])
@pytest.mark.parametrize(
    "other",
    [
        f"<aside>{numbers(1, 9).replace('page=', 'other=').replace('下一页', '')}</aside>",
        "<div class=pics><b>1</b>" + "".join(f"<a href=# onclick=show({n})>{n}</a>" for n in range(2, 7)),
    ],
)
def test_other_rows_of_numbers(crawl, fetch, other):
    result = crawl(lambda n: records(ids(n, 20)) + link(n, 2) + other, fetch)
    assert (result.status, result.rows) == ("complete", 20)


def test_a_pager_that_loses_a_page_while_it_is_read(crawl):
    result = crawl(lambda n: records(ids(n)) + numbers(n, 5 if n < 3 else 4))
    assert (result.status, "shrank" in result.warnings[0]) == ("complete", True)


@pytest.mark.parametrize("pager", ["postback", "link", "json cursor"])
def test_falling_back_to_the_first_page_is_no_end(flows, serve, pager):
    listing = Listing(pager, total=57, fault="repeat", at=4, broken=True)
    result = flows.run(listing.steps(serve({"/list": listing}).url), top=QUICK)
    assert "an earlier page came in place of the next" in result.failures()[0].cause


def test_a_last_page_that_links_round_to_the_first(crawl):
    assert crawl(lambda n: records(ids(n, 30)) + link(n % 3)).status == "complete"


@pytest.mark.parametrize("words", ["查询超时", "Bitte warten"])
def test_a_notice_in_a_table_is_no_record_and_no_page(crawl, words):
    result = crawl(lambda n: table(words if n == 3 else ids(n)) + link(n, 5, f"第{n}/5页"), extract=CELLS)
    assert (*outcome(result), result.rows) == ("incomplete", "4 of the 5 pages that the site lists", 40)
    assert words in result.failures()[0].cause


@pytest.mark.parametrize("total", [0, 37, 40])
@pytest.mark.parametrize("fetch", [NEXT, PAGING])
def test_a_notice_past_the_end_is_no_record(crawl, fetch, total):
    result = crawl(lambda n: table(ids(n, total) or "暂无数据") + link(n) * bool(total), fetch, CELLS)
    assert (result.rows, result.failed, result.status == "complete") == (total, 0, total > 0)


def test_a_sparse_record_alone_on_the_last_page(crawl):
    last = "<ul><li class=item>Tender 11<span>2024-03-01</span></ul>"
    result = crawl(
        lambda n: last if n == 2 else records(ids(n)) + link(n), extract="each: li.item, fields: {a: span}"
    )
    assert (result.status, result.rows) == ("complete", 11)


@pytest.mark.parametrize(
    ("total", "past"), [(37, "<p>暂无数据</p>"), (37, records([])), (40, "<p>暂无数据</p>")]
)
def test_a_next_link_that_is_always_there(crawl, total, past):
    result = crawl(lambda n: (records(ids(n, total)) if n < 5 else past) + link(n))
    assert (result.status, result.rows) == ("complete", total)


@pytest.mark.parametrize(
    ("second", "empty", "words"),
    [(9, {3}, "暂无数据"), (10, {3, 4, 5}, "暂无数据"), (9, {3, 4, 5}, "维护中")],
)
def test_empty_pages_within_a_list_are_no_end(crawl, second, empty, words):
    def page(n):
        return (f"<p>{words}</p>" if n in empty else records(ids(n)[: second if n == 2 else 10])) + link(n, 5)

    assert crawl(page).status == "incomplete"


@pytest.mark.parametrize(("name", "goes_on"), [("hasMore", True), ("has_next", 1), ("last", False)])
@pytest.mark.parametrize("fetch", [PAGING, CURSOR])
def test_an_api_that_says_there_is_more(crawl, fetch, name, goes_on):
    def page(n):
        return {
            "data": {name: goes_on, "list": [{"id": each} for each in ids(n, 30)]},
            "next": n + 1 if n < 3 else None,
        }

    result = crawl(page, fetch, FIELDS)
    said = result.problems + [each.cause for each in result.failures()]
    assert (result.status, "says that more follows" in str(said)) == ("incomplete", True)


@pytest.mark.parametrize(
    ("total", "more"),
    [(30, lambda n: n < 3), (30, lambda n: n < 4), (27, lambda _: True), (30, lambda _: False)],
)
def test_flags_of_a_healthy_api(crawl, total, more):
    def page(n):
        return {"data": {"hasMore": more(n), "list": [{"id": each} for each in ids(n, total)]}}

    result = crawl(page, PAGING, FIELDS)
    assert (result.status, result.rows) == ("complete", total)


@pytest.mark.parametrize(
    ("pinned", "pinned_on", "total", "count", "expected"),
    [
        ([901, 902], 4, 40, "共40条", ("complete", 40, 40, 8)),
        ([901, 902], 4, 37, "共39条", ("complete", 39, 39, 6)),
        ([2, 25], 4, 40, "共40条", ("complete", 40, 40, 8)),
        ([901, 902], 1, 40, "共40条", ("complete", 40, 40, 2)),
        ([901, 902], 1, 40, "共42条", ("complete", 42, 42, 0)),
        ([901, 902, 903], 4, 42, "共42条", ("incomplete", 40, 42, 12)),
        ([901, 902, 903], 1, 42, "共42条", ("incomplete", 40, 42, 3)),
        ([901, 902], 4, 42, "共42条 共5页", ("incomplete", 40, 42, 8)),
    ],
)
def test_pinned_records_make_up_for_none(crawl, pinned, pinned_on, total, count, expected):
    result = crawl(lambda n: records(pinned * (n <= pinned_on) + ids(n, total)) + link(n, 4, count))
    coverage = result.coverage["fetch"]
    assert (result.status, coverage.found, coverage.listed, coverage.repeats) == expected
    assert coverage.found + coverage.repeats == result.rows


def test_total_none_says_nothing_of_the_site(flows, serve):
    listing = Listing(count="total")
    steps = listing.steps(serve({"/list": listing}).url).replace("fetch: {", "fetch: {total: none, ")
    result = windrow.run(flows.write(steps, top=QUICK))
    assert outcome(result) == ("complete", '47 records; not checked, because of "total: none"')


@pytest.mark.parametrize("fetch", [NEXT, PAGING])
@pytest.mark.parametrize(
    ("total", "count", "status"),
    [
        (40, "", "complete"),
        (40, "共5页", "complete"),
        (10, "共2页", "complete"),
        (40, "共42条 共5页", "complete"),
        (40, "共47条 共5页", "incomplete"),
        (40, "共6页", "incomplete"),
    ],
)
def test_a_last_page_with_only_pinned_records(crawl, fetch, total, count, status):
    result = crawl(lambda n: records([901, 902, *ids(n, total)]) + link(n, total // 10 + 1, count), fetch)
    assert (result.status, len({row["id"] for row in result.dicts()})) == (status, total + 2)


@pytest.mark.parametrize("fetch", [NEXT, PAGING])
@pytest.mark.parametrize("hole", [2, 3])
def test_a_page_with_only_pinned_records_within_a_list(crawl, fetch, hole):
    result = crawl(lambda n: records([901, 902, *ids(n, 47) * (n != hole)]) + link(n, 5), fetch)
    assert (result.status, len({row["id"] for row in result.dicts()})) == ("incomplete", 39)
    assert f"page {hole} had no records" in result.problems[0]


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("登录后查看更多内容", "incomplete"),
        ("今日查询次数已用完，请明天再来", "incomplete"),
        ("仅显示前20条", "incomplete"),
        ("暂无数据，登录后可发布", "complete"),
        ("该栏目下无内容", "complete"),
        ("", "complete"),
    ],
)
@pytest.mark.parametrize("in_json", [False, True])
def test_what_an_empty_page_says_beyond_the_usual(crawl, words, status, in_json):
    def page(n):
        said = words * (n > 2)
        if in_json:
            return {"msg": said or "ok", "data": {"list": [{"id": each} for each in ids(n, 20)]}}
        return f"<p>请登录，开通会员</p>{records(ids(n, 20))}<p>{said}</p><a href=/{n}>验证码新规{'一二三四'[n - 1]}</a>"

    result = crawl(page, PAGING, FIELDS if in_json else ITEMS)
    assert (result.status, result.rows) == (status, 20)


@pytest.mark.parametrize(
    ("words", "last", "status"), [("", 999, "complete"), ("维护中", 999, "incomplete"), ("", 7, "incomplete")]
)
def test_endless_next_links_after_a_full_page(crawl, words, last, status):
    result = crawl(lambda n: f"<h2>公告</h2>{records(ids(n, 40))}{words * (n > 4)}{link(n, last)}")
    assert (result.status, result.rows) == (status, 40)


def test_bare_pages_that_come_sooner_than_last_time(flows, serve):
    total = 50

    def answer(request):
        number = int(request.query.get("page") or 1)
        return layout(records(ids(number, total)) + link(number))

    url = serve({"/list": answer}).url
    flow = flows.write(f"- fetch: {{url: '{url}/list{NEXT}}}\n- extract: {{{ITEMS}}}", top=QUICK)
    assert windrow.run(flow).status == "complete"
    total = 20
    assert windrow.run(flow).status == "incomplete"

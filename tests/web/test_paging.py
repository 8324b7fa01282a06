import json

import pytest
from support.flows import also_as_plugins
from support.sites import Reply

from windrow import RunError

QUICK = "http: {per_host: 4, retries: 1, backoff: 0.01}"
ITEMS = "- extract: {each: li, fields: {item: '::text'}}"
NOTICE = "<p>您的访问过于频繁，请稍后再试</p>"


def page(name, following=None):
    return f"<li>{name}</li>" + (f'<a class="next" href="{following}">下一页</a>' if following else "")


def crawl(flows, site, options="next: a.next", start="/1"):
    return flows.run(f"- fetch: {{url: '{site.url}{start}', {options}}}\n{ITEMS}", top=QUICK)


def items(result):
    return [row["item"] for row in result.dicts()]


def stop(result):
    (reason,) = result.steps["fetch"].counters
    return reason.removeprefix("pagers ended at ")


def test_keywords_with_no_one_and_five_pages(flows, serve):
    def search(request):
        word, number = request.query["q"], int(request.query.get("p", 1))
        if word == "0":
            return "<p>没有找到结果</p>"
        following = f"?q={word}&p={number + 1}" if number < int(word) else None
        return Reply(page(f"{word}.{number}", following) + "<a class=next>下一页</a>", delay=0.05 / number)

    site = serve({"/search": search})
    fetch = (
        f"- rows: [{{q: 5}}, {{q: 0}}, {{q: 1}}]\n- fetch: {{url: '{site.url}/search?q={{q}}', next: a.next}}"
    )
    result = flows.run(f"{fetch}\n{ITEMS}", top=QUICK)
    assert (result.status, items(result)) == ("complete", ["5.1", "5.2", "5.3", "5.4", "5.5", "1.1"])
    assert result.steps["extract"].counters == {"pages with no match": 1}


@pytest.mark.parametrize("length", [3, 40])
def test_a_pager_that_loops(flows, serve, length):
    routes = {f"/{n}": page(n, n + 1 if n < length else 2) for n in range(1, length + 1)}
    result = crawl(flows, serve(routes))
    assert (items(result), stop(result)) == ([str(n) for n in range(1, length + 1)], "a page seen before")


def test_a_page_past_the_end_that_redirects_to_the_first(flows, serve):
    result = crawl(
        flows, serve({"/1": page(1, 2), "/2": page(2, 3), "/3": Reply("", 302, {"location": "/1"})})
    )
    assert (result.status, items(result)) == ("complete", ["1", "2"])


def test_other_reasons_to_stop(flows, serve):
    site = serve({"/1": page(1, 2), "/2": page(2, 3), "/js": page(1, "javascript:;"), "/self": page(1, "#")})
    assert stop(crawl(flows, site, "next: a.next, max_pages: 2")) == "max_pages"
    assert stop(crawl(flows, site, start="/self")) == "the last page"
    assert "is no link" in crawl(flows, site, start="/js").warnings[0]
    assert "seems to have a next page" in crawl(flows, site, "next: a.nxet").warnings[0]
    broken = crawl(flows, site)
    assert (items(broken), stop(broken), broken.exit_code) == (["1", "2"], "a failed page", 3)
    assert f"{site.url}/3: HTTP 404" in broken.failures()[0].cause


def test_next_auto(flows, serve):
    assert items(crawl(flows, serve({"/1": page(1, 2), "/2": page(2)}), "next: auto")) == ["1", "2"]


def test_a_hole_in_a_pager_is_a_failure(flows, serve):
    site = serve({"/1": page(1, 2), "/2": "<p>oops</p><a class=next href=3></a>", "/3": page(3)})
    result = crawl(flows, site)
    assert (items(result), result.exit_code) == (["1", "3"], 3)
    assert '"li" matches nothing' in result.failures()[0].cause


def test_a_selector_that_matches_on_no_page_leaves_the_old_file(flows, serve):
    site = serve({"*": "<div>redesigned</div>"})
    (flows.folder / "out.csv").write_text("old", encoding="utf-8")
    result = flows.run(f"- urls: [{site.url}/1, {site.url}/2]\n- fetch:\n{ITEMS}\n- write_file: out.csv")
    assert result.exit_code == 3
    assert result.problems[0] == 'extract: "li" matched nothing on any page.'
    assert (flows.folder / "out.csv").read_text("utf-8") == "old"


def test_a_block_notice_served_as_a_success(flows, serve):
    site = serve({"/1": page(1), "/2": page(2), "/3": page(3), "*": NOTICE})
    result = flows.run(f"- range: 50\n- fetch: '{site.url}/{{value}}'\n{ITEMS}", top=QUICK)
    assert (items(result), result.failed, result.exit_code) == (["1", "2", "3"], 47, 3)
    failure = result.failures()[0]
    assert f'{site.url}/4 answered 200: "您的访问过于频繁' in failure.cause
    assert result.page(failure).text == NOTICE


def test_expect_and_empty_detail_pages(flows, serve):
    site = serve({"/good": "<h1>A</h1>简介", "/login": "<form><input type=password></form>"})
    start = f"- urls: [{site.url}/good, {site.url}/login]\n"
    (failure,) = flows.run(start + "- fetch:\n- extract: {title: h1}", top=QUICK).failures()
    assert "every field is empty; the site asks for a login" in failure.cause
    assert len(flows.rows(start + "- fetch:\n- extract: {fields: {title: h1}, allow_empty: true}")) == 2
    for expected in ("h1", "简介"):
        (failure,) = flows.run(start + f"- fetch: {{expect: {expected}}}", top=QUICK).failures()
        assert (failure.row, f'"{expected}" is not on the page' in failure.cause) == (2, True)


def test_on_error_stop_then_resume_tries_the_page_again(flows, serve):
    site = serve({"/1": page(1, 2), "/2": [Reply("", 404), page(2)]})
    with pytest.raises(RunError, match="HTTP 404"):
        crawl(flows, site, "next: a.next, on_error: stop")
    steps = f"- fetch: {{url: '{site.url}/1', next: a.next, on_error: stop}}\n{ITEMS}"
    assert items(flows.run(steps, top=QUICK, resume=True)) == ["1", "2"]


@pytest.mark.parametrize("past_the_end", ["<p></p>", page(3), Reply("", 404)])
def test_paging_by_number(flows, serve, past_the_end):
    site = serve({"/1": page(1), "/2": page(2), "/3": page(3), "*": past_the_end})
    result = crawl(flows, site, "paging: true", start="/{page}")
    assert (result.status, items(result)) == ("complete", ["1", "2", "3"])
    assert site.paths == ["/1", "/2", "/3", "/4"]


def test_paging_by_offset_in_a_body_and_by_cursor(flows, serve):
    records = [{"id": 10**19 + n, "price": 1.5} for n in range(5)]

    def by_offset(request):
        offset = json.loads(request.body)["offset"]
        return json.dumps({"list": records[offset : offset + 2], "more": offset + 2 < len(records)})

    def by_cursor(request):
        at = len(request.query["after"])
        return f"cb({json.dumps({'list': records[at : at + 1], 'next': '&' * (at + 1) if at < 4 else None})})"

    site = serve({"/offset": by_offset, "/cursor": by_cursor})
    extract = "- extract: {each: $.list, fields: {id: $.id, price: $.price}, keep: []}"
    expected = [{"id": str(each["id"]), "price": "1.5"} for each in records]
    for fetch in (
        f"url: {site.url}/offset, json: {{offset: '{{page}}'}}, paging: {{start: 0, step: 2, more: $.more}}",
        f"url: '{site.url}/cursor?after={{page}}', paging: {{cursor: $.next}}",
    ):
        assert flows.rows(f"- fetch: {{{fetch}}}\n{extract}") == expected
    assert len(site.paths) == 3 + 5


@pytest.mark.parametrize(
    ("answer", "failed"),
    [
        ({"code": 401, "msg": "未登录或登录已过期", "data": None}, 1),
        ({"code": 10002, "message": "签名错误"}, 1),
        ({"success": False}, 1),
        ({"errcode": 45009}, 1),
        ({"error": {"reason": "quota"}}, 1),
        ({"code": -1}, 1),
        ({"code": 0, "msg": "ok", "error": None, "errno": 0, "list": []}, 0),
        ({"code": 200, "errmsg": "no error", "success": True, "list": None}, 0),
        ({"code": 500, "msg": "没有更多数据了"}, 0),
        ({"code": 404}, 0),
    ],
)
def test_an_api_error_is_not_taken_for_the_last_page(flows, serve, answer, failed):
    site = serve({"/1": json.dumps({"list": [{"id": 1}]}), "*": json.dumps(answer)})
    steps = f"- fetch: {{url: '{site.url}/{{page}}', paging: true}}\n- extract: {{each: $.list, fields: {{item: $.id}}}}"
    result = flows.run(steps, top=QUICK)
    assert (items(result), result.failed) == (["1"], failed)


@also_as_plugins
def test_a_filter_stops_fetching_and_forgives_the_overshoot(flows, serve):
    site = serve({f"/{n}": page(n) for n in range(1, 7)} | {"/2": Reply("", 404)})
    result = flows.run(
        f"- range: {{start: 1}}\n- fetch: '{site.url}/{{value}}'\n{ITEMS}\n"
        "- filter: {where: item < 5, mode: until_miss}",
        top=QUICK,
    )
    assert items(result) == ["1", "3", "4"]
    assert [failure.row for failure in result.failures()] == [2]


def test_a_notice_whose_heading_fits_a_field(flows, serve):
    pages = [
        "<h1>A</h1>",
        "<h1>访问过于频繁</h1>",
        "<h1>用户登录</h1><input type=password>",
        "<h1>验证码</h1><b>9</b>",
    ]
    site = serve({f"/{n}": body for n, body in enumerate(pages, 1)})
    result = flows.run(
        f"- range: 4\n- fetch: '{site.url}/{{value}}'\n- extract: {{name: h1, price: b}}", top=QUICK
    )
    assert ([row["value"] for row in result.dicts()], result.failed) == ([1, 4], 2)


def test_the_next_link_after_a_form_is_followed_as_a_link(flows, serve):
    site = serve({"/1": lambda request: page(1, "?p=2") if request.method == "POST" else page(2)})
    assert items(crawl(flows, site, "next: a.next, form: {q: tea}")) == ["1", "2"]


@pytest.mark.parametrize(
    ("past_the_end", "wraps", "failed"), [("<li>3</li>", False, 0), ("<p>none</p>", False, 10), ("", True, 0)]
)
def test_a_next_link_on_every_page(flows, serve, past_the_end, wraps, failed):
    def listing(request):
        number = int(request.query.get("p", 1))
        following = 1 if wraps and number == 3 else number + 1
        return (
            page(number) if number <= 3 else past_the_end
        ) + f"<a class=next href='?p={following}'>next</a>"

    result = crawl(flows, serve({"/1": listing}), "next: a.next, max_pages: 99")
    assert (items(result), result.failed) == (["1", "2", "3"], failed)


@pytest.mark.parametrize("words", ["访问过于频繁", "系统繁忙"])
def test_an_apis_refusal_is_not_the_last_page(flows, serve, words):
    site = serve({"/1": '{"list": [1]}', "/2": json.dumps({"code": 1, "msg": words})})
    fetch = f"- fetch: {{url: '{site.url}/{{page}}', paging: true}}"
    (failure,) = flows.run(f"{fetch}\n- extract: {{each: $.list, fields: {{n: $}}}}", top=QUICK).failures()
    assert words in failure.cause

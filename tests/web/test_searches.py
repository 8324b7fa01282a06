"""Searches that find nothing, and forms whose token holds for one request."""

from itertools import count
from urllib.parse import parse_qsl

import pytest

from windrow.web.detect.record.attachments import is_attachment
from windrow.web.pages import Page
from windrow.web.parse.readers import FieldReader

ITEMS = "- extract: {each: .item, fields: {item: '::text'}, keep: [word]}"
TEAS = "<ul>" + "".join(f"<li class=item><b>绿茶{n}</b>" for n in range(4)) + "</ul>"
NO_DATA = "<table><tr class=item><td colspan=3>暂无数据</table>"


def found(result):
    return result.status, [(row["word"], row["item"]) for row in result.dicts()]


@pytest.mark.parametrize("pager", ["", ", next: auto"])
@pytest.mark.parametrize(
    "nothing",
    [
        "<p>共0个职位 第1/1页 <a href='?q=冰箱&p=2'>下一页</a>",
        NO_DATA,
        f"{NO_DATA}<p>记录总数：0 <a href='?q=冰箱&p=2'>下一页</a>",
        f"<p>抱歉，没有找到“<b>冰箱</b>”相关的商品。</p><h3>为您推荐</h3>{TEAS}",
    ],
)
def test_a_word_that_finds_nothing_gives_no_row_and_no_alarm(nothing, pager, serve, flows):
    site = serve({"/s": lambda request: TEAS if request.query["q"] == "绿茶" else nothing})
    steps = (
        f"- rows: {{rows: \"冰箱\\n绿茶\", into: word}}\n- fetch: {{url: '{site.url}/s?q={{word}}'{pager}}}\n"
    )
    assert found(flows.run(steps + ITEMS)) == ("complete", [("绿茶", f"绿茶{n}") for n in range(4)])


@pytest.mark.parametrize(
    ("word", "above"),
    [
        ("绿茶", "<p class=empty>没有找到“绿茶”</p>"),
        ("龙井", "<p hidden>没有找到“龙井”</p>"),
        ("龙井", "<p>没有找到想要的？请联系客服</p>"),
        ("龙井", "<p class=empty>没有找到“龙井”</p><p>共 4 件商品</p>"),
    ],
)
def test_results_below_an_idle_notice_are_results(word, above):
    page = Page(f"http://site.test/?q={word}", f"<input name=q value={word}>{above}{TEAS}", fetched=1)
    assert len(FieldReader(".item", {"item": "b"}, False).rows(page)) == 4


def test_a_site_that_accepts_only_its_newest_token_gives_every_page_of_every_word(serve, flows):
    numbers, hiccups, newest = count(), count(), [None]

    def form(word="", page=0):
        newest[0] = f"t{next(numbers)}"
        return (
            f"<form method=post action=/find><input type=hidden name=token value={newest[0]}>"
            f"<input name=q value='{word}'><input type=hidden name=p value={page + 1}>"
            + "<input type=submit value=下一页>"
            * (page == 1)
        )

    def find(request):
        sent = dict(parse_qsl(request.body.decode()))
        if sent["token"] != newest[0] or (sent["q"] == "w5" and next(hiccups) == 0):
            return "<p>页面已过期"
        return f"<p class=item>{sent['q']}-{sent['p']}</p>" + form(sent["q"], int(sent["p"]))

    site, words = serve({"/": lambda _: form(), "/find": find}), [f"w{n}" for n in range(12)]
    steps = (
        f"- rows: {[{'word': word} for word in words]}\n"
        f"- fetch: {{url: {site.url}/find, form: {{q: '{{word}}', p: 1}}, next: auto,"
        f" form_page: {site.url}/, form_tokens: [token]}}\n{ITEMS}"
    )
    result = flows.run(steps, top="http: {per_host: 4, backoff: 0.01}")
    assert found(result) == ("complete", [(word, f"{word}-{page}") for word in words for page in (1, 2)])


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<p>附件：<a href=a.xlsx>名单</a><p>2. <a href=down.jsp?id=3>补充名单</a>", True),
        ("<h4>附件下载</h4><ul><li><a href=/get?fileId=3>申报表</a></ul>", True),
        ("<p>附件：<a href=a.xlsx>名单</a><p><a href=view.jsp?id=3>另一则通知</a>", False),
        ("<p>附件：无<p>栏目：<a href=download.aspx?class=3>下载中心</a>", False),
    ],
)
def test_a_file_that_a_script_sends_is_known_by_the_label_above_it(markup, expected):
    assert is_attachment(Page("http://site.test/", markup).document.select("a")[-1]) == expected


def test_a_search_by_its_address_that_the_site_calls_out_of_date_is_not_empty(flows, serve):
    answers = {"a": "<ul><li>tea</li></ul>", "b": "<p>页面已过期，请刷新</p>", "c": "<p>没有找到相关结果</p>"}
    site = serve({"/find": lambda request: f"<meta charset=utf-8><h1>茶</h1>{answers[request.query['q']]}"})
    steps = f"- rows: [a, b, c]\n- fetch: '{site.url}/find?q={{value}}'\n- extract: {{each: li, fields: {{name: .}}}}"
    result = flows.run(steps, top="http: {retries: 1, backoff: 0.001}")
    assert (result.rows, [each.input["value"] for each in result.failures()]) == (1, ["b"])

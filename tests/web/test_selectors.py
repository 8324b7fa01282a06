import pytest

from windrow.web.pages import Page
from windrow.web.parse.selectors import BadSelector, Extractor

PAGE = """<meta charset="gbk"><base href="/shop/">
<h1> 茶叶 <script>track()</script><b>专区</b> </h1>
<table id="t"><tr><td>第一行<br>第二行</td><td data-n=" 7 ">  </td></tr></table>
<div class="item"><a href="1.html?q=茶"><img src="//cdn.test/1.png" data-original="/1.jpg"></a><p data-original="99">88</p></div>
<div class="item"><a>无链接</a></div>
<div class="item"><a href=" /3.html ">三</a><p>99</p></div>"""


def rows(each, *fields):
    page = Page("http://site.test/a/b.html", PAGE.encode("gbk"))
    return Extractor(each, dict(enumerate(fields))).rows(page)


@pytest.mark.parametrize(
    ("selector", "value"),
    [
        ("h1", "茶叶 专区"),
        ("h1::text", "茶叶 专区"),
        ("h1 b::html", "专区"),
        ("//h1/text()", "茶叶"),
        ("td", "第一行\n第二行"),
        ("td::attr(data-n)", "7"),
        ("td + td", ""),
        ("//table[@id='t']/tr/td[2]/@data-n", "7"),
        ("table#t > tr > td::attr(data-n)", "7"),
        ("a::attr(href)", "http://site.test/shop/1.html?q=%B2%E8"),
        ("(//a/@href)[2]", "http://site.test/3.html"),
        ("//img/@src", "http://site.test/1.jpg"),
        ("img::attr(data-original)", "http://site.test/1.jpg"),
        ("//img/@data-original", "http://site.test/1.jpg"),
        ("p::attr(data-original)", "99"),
        ("(count(//p))", "2"),
        ("h2", None),
        ("h1::attr(title)", None),
    ],
)
def test_a_value(selector, value):
    assert rows(None, selector) == [[value]]


@pytest.mark.parametrize("price", ["p", "> p", "./p", ".//p", "//p"])
def test_a_missing_field_is_null_and_shifts_nothing(price):
    assert rows("div.item", price, "a") == [["88", ""], [None, "无链接"], ["99", "三"]]


def test_a_field_may_name_the_record_or_the_page():
    assert rows("//div/a[text()]", "::text", "a", "@href", "(//h1/b)") == [
        ["无链接", "无链接", None, "专区"],
        ["三", "三", "http://site.test/3.html", "专区"],
    ]


def test_json_paths_keep_digits():
    page = Page("http://site.test/", b'{"a": [{"n": 1.50, "tags": ["x"], "ok": true}, {"n": null}]}')
    fields = {"n": "$.n", "tags": "$.tags", "ok": "$.ok"}
    assert Extractor("$.a", fields).rows(page) == [["1.50", '["x"]', "true"], [None, None, None]]


@pytest.mark.parametrize(("each", "field"), [(None, "a["), (None, "(foo())"), (None, " "), ("li", "$.a")])
def test_a_bad_selector(each, field):
    with pytest.raises(BadSelector):
        rows(each, field)


FEED = """<rss xmlns="urn:x"><item><link>http://a.test/</link><Title><![CDATA[茶 & <酒>]]></Title><br/>
<file Size="7"/></item></rss>"""


@pytest.mark.parametrize("body", [FEED, ('<?xml version="1.0" encoding="GBK"?>' + FEED).encode("gbk")])
def test_xml_keeps_its_links_case_and_cdata(body):
    fields = dict(enumerate(["link", "./Title", "file::attr(Size)"]))
    assert Extractor("//item", fields).rows(Page("", body)) == [["http://a.test/", "茶 & <酒>", "7"]]


def test_html_attributes_have_no_case():
    assert Extractor(None, {"n": "A::attr(Data-N)"}).rows(Page("", "<a DATA-n=1>")) == [["1"]]

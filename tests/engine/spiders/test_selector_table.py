"""The manual's table from Scrapy's selectors to Windrow's, tried against Scrapy's own."""

import pytest
from scrapy.http import HtmlResponse

PAGE = (
    """<b>top</b><div><p>tea <b>green</b></p><ul><li>a</li><li>b</li></ul><a href="../next">more</a></div>"""
)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("//p/text()", lambda item, page: item.css("p::text").get().strip()),
        ("p::text", lambda item, page: "".join(item.css("p ::text").getall())),
        ("p", lambda item, page: "".join(item.css("p ::text").getall())),
        ("p::outer_html", lambda item, page: item.css("p").get()),
        ("li::all", lambda item, page: "\n".join(item.css("li::text").getall())),
        ("a::attr(href)", lambda item, page: page.urljoin(item.css("a::attr(href)").get())),
        (".//b", lambda item, page: item.xpath(".//b/text()").get()),
        ("//b", lambda item, page: item.xpath(".//b/text()").get()),
        ("(//b)", lambda item, page: item.xpath("//b/text()").get()),
    ],
)
def test_a_selector_gives_what_scrapy_gives(flows, serve, ours, theirs):
    url = f"{serve({'*': PAGE}).url}/list/1"
    page = HtmlResponse(url, body=PAGE, encoding="utf-8")
    rows = flows.rows(f"- fetch: '{url}'\n- extract: {{each: div, fields: {{value: '{ours}'}}, keep: []}}")
    assert rows == [{"value": theirs(page.css("div")[0], page)}]

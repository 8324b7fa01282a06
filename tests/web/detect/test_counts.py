import json

import pytest
from support.listings import layout, records

from windrow.web.detect.counts import count_in_json, count_in_markup, count_in_text
from windrow.web.parse import html


def count(before="", after=""):
    document = html.parse(layout(f"{before}{records(range(10))}{after}"))
    found = count_in_markup(document, document.select("li.item"), first_page=True)
    return found.records, found.pages


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("共 <b>2,657</b> 条记录 第 1/266 页", (2657, 266)),
        ("共2657条 共266页", (2657, 266)),
        ("页次：1/266 每页10条 总记录数：2657", (2657, 266)),
        ("共找到<b>265</b>套房源", (265, None)),
        ("为您找到相关企业 95 家", (95, None)),
        ("搜索到与“医院”有关的信息：95条", (95, None)),
        ("符合条件的企业共 95 家", (95, None)),
        ("信息总数 95", (95, None)),
        ("總筆數：95", (95, None)),
        ("共 95 則", (95, None)),
        ("<span>1/10</span> <a href=?p=2>下一页</a>", (None, 10)),
        ("<p class=pagination><a>‹</a> 1 / 10 <a>›</a></p>", (None, 10)),
        ("找到约 1.2万 条结果", (12000, None)),
        ("Showing 1 to 10 of 2,657 entries", (2657, None)),
        ("Artikel 1 - 10 von 2.657", (2657, None)),
        ("<span>1-10 of 177</span><a>1</a><a>2</a>", (177, None)),
        ("265 jobs found", (265, None)),
        ("Page 1 of 13", (None, 13)),
        ("<a>1</a> <a>2</a> <a>3</a> … <a>1,097</a>", (None, 1097)),
        ('<a href="?p=2">下一页</a><a href="?p=17">尾页</a>', (None, 17)),
        ('<a href="index_1.html">2</a><a href="index_16.html">末页</a>', (None, 17)),
        ('<a href="?start=10">2</a><a href="?start=160">Last »</a>', (None, 17)),
        ('<a href="news/16.htm">下页</a><a href="news/1.htm">尾页</a>', (None, 17)),
        ('<script>createPageHTML(17, 0, "index", "html")</script>', (None, 17)),
    ],
)
def test_what_sites_say(words, expected):
    assert count(after=f"<div>{words}</div>") == count(before=f"<div>{words}</div>") == expected


@pytest.mark.parametrize(
    "words",
    [
        "本站共收录 18,204 家企业，今日访问 3,311 次",
        "全站共 18204 篇文章",
        "共 356 条评论",
        "访问总数 35600",
        "<aside>共 356 条 第 1/36 页</aside>",
        "<div class=sidebar>Page 1 of 90</div>",
        "Show 50 results per page",
        "48 items per page",
        "12 items in your cart",
        "Photos 1-3 of 240",
        "Open 9-18 of 2024",
        "2024/03/01 评分 4/5",
        "<p class=swiper-pagination>1/5</p>",
        "<p class=photos>1/5 <a>next</a></p>",
        "1/10/2024 <a href=?p=2>下一页</a>",
        "找到相关评论 356 条",
        "没有找到结果，为您推荐 20 条",
        "and so on… 2024-03-01",
        "<select><option>100 results</option></select>",
        f"<p>{'Other things entirely. ' * 9}</p><p>Over 5,000 products</p><p>{'And more of them. ' * 9}</p>",
    ],
)
def test_other_numbers_are_no_count(words):
    assert count(after=f"<div>{words}</div>") == count(before=f"<div>{words}</div>") == (None, None)


def test_a_count_within_a_record_is_its_own():
    document = html.parse("<ul>" + "<li><a>Model</a> 共 14 款</li>" * 5)
    assert count_in_markup(document, document.select("li")[1:4], first_page=True).records is None


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ('{"data": {"total": "100", "list": [1, 2]}}', (100, None)),
        ('{"items": [1, 2], "meta": {"pagination": {"total_count": 9, "total_pages": 5}}}', (9, 5)),
        ('{"count": 2, "totalElements": 9, "content": [1, 2]}', (9, None)),
        ('{"recordsTotal": 900, "recordsFiltered": 9, "data": [1, 2]}', (9, None)),
        ('{"hits": {"total": {"value": 9}, "hits": [1, 2]}}', (9, None)),
        ('{"list": [{"total": 70}, {"total": 80}], "stats": {"total": 18204}}', (None, None)),
        ('{"list": [1, 2], "tags": {"total": 50, "list": [1]}, "total": 12.5}', (None, None)),
    ],
)
def test_fields_around_a_json_list(answer, expected):
    found = count_in_json(json.loads(answer), 2)
    assert (found.records, found.pages) == expected


def test_a_text_that_the_user_points_at():
    assert (count_in_text("Anzahl: 2.657").records, count_in_text("第 1/5 页").pages) == (2657, 5)

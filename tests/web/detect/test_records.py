import json

import pytest
from support.layouts import hanzi, repeat
from support.record_pages import PAGES, PROSE, cards, headlines, remarks, site

from windrow.web.detect.details import find_details
from windrow.web.detect.lists import find_main
from windrow.web.detect.records import find_record
from windrow.web.pages import Page


def page(html):
    return Page("http://site.test/a/1.html", html)


@pytest.mark.parametrize("kind", PAGES)
def test_a_page_about_one_thing_gives_one_row(kind):
    html, wanted = PAGES[kind]
    (row,) = find_main(page(html)).rows
    for name, value in wanted.items():
        if isinstance(value, tuple):
            assert row[name].startswith(value[0]) and row[name].endswith(value[1]), row[name]
        else:
            assert row.get(name) == value, name


@pytest.mark.parametrize("kind", PAGES)
def test_the_frame_the_comments_and_the_suggestions_stay_out(kind):
    (row,) = find_record(page(PAGES[kind][0])).rows
    strays = ("400-800", "010-12345", "中山路", "首页", "别家", "别人说", "手机号", "打印", hanzi(1, 9))
    assert [(name, stray) for name, value in row.items() for stray in strays if stray in value] == []


def test_a_label_that_a_page_lacks_is_not_taken_from_its_footer():
    def firm(*lines):
        return page(site("青禾农业", "<h1>青禾农业</h1>" + "".join(f"<p>{line}</p>" for line in lines)))

    found = find_record(firm("法人：林青", "联系电话：139"))
    assert found.on(firm("<b>法 人:</b> <i>王岚</i>")).rows == [
        {"title": "青禾农业", "法人": "王岚", "联系电话": None}
    ]


TEA = {
    "@type": "Product",
    "name": "Green tea",
    "sku": "T-1",
    "brand": {"@id": "#brand"},
    "offers": [{"@type": "Offer", "price": "9.50", "availability": "https://schema.org/InStock"}],
    "review": [{"@type": "Review", "author": "Ann"}],
}
GRAPH = [
    {"@type": "Product", "name": "Tea pot", "sku": "P-2"},
    TEA,
    {"@id": "#brand", "name": "Hill &amp; Co"},
]
DECLARATIONS = {
    "JSON-LD": f'<script type="application/ld+json">{json.dumps({"@graph": GRAPH})}</script>',
    "microdata": """<div itemscope itemtype="https://schema.org/Product"><meta itemprop="name" content="Green tea">
    <span itemprop="sku">T-1</span><p itemprop="brand" itemscope><b itemprop="name">Hill &amp; Co</b></p>
    <p itemprop="offers" itemscope><i itemprop="price" content="9.50">nine fifty</i>
    <link itemprop="availability" href="https://schema.org/InStock"></p></div>""",
}


@pytest.mark.parametrize("form", DECLARATIONS)
def test_what_a_page_declares_is_read(form):
    html = site("Green tea", f"<h1>Green tea</h1>{DECLARATIONS[form]}{cards(20)}")
    assert find_main(page(html)).rows == [
        {"title": "Green tea", "price": "9.50", "sku": "T-1", "brand": "Hill & Co", "availability": "InStock"}
    ]


def table(count):
    row = lambda n: f"<tr><td>{n + 1}</td><td>{hanzi(n, 5)}公司</td><td>{n * 7}万元</td></tr>"  # noqa: E731
    return f"<table><tr><th>序号</th><th>企业</th><th>金额</th></tr>{repeat(count, row)}</table>"


FILTERS = "".join(
    f"<dl><dt>{name}：</dt><dd>{repeat(4, lambda n: f'<a href=?f={n}>{hanzi(n, 1)}</a>')}</dd></dl>"
    for name in ("品牌", "产地", "等级", "包装", "年份", "价格")
)
PAGER = '<div><a href="?p=2">下一页</a></div>'
LISTS = {
    "filters above it": (FILTERS + cards(8), 8),
    "filters that scripts handle": (FILTERS.replace("<a ", "<p ").replace("</a>", "</p>") + cards(8), 8),
    "only two records": (
        repeat(
            2,
            lambda n: (
                f"<div><h3>{hanzi(n, 3)}店</h3><p>地址：东街{n}号</p><p>电话：12{n}</p><p>店长：林{n}</p></div>"
            ),
        ),
        2,
    ),
    "an introduction": (f"<p>{PROSE * 3}</p>{cards(24)}", 24),
    "its owner's details and a pager": (
        "".join(f"<p>{x}：某某</p>" for x in "甲乙丙丁戊己") + headlines(9) + PAGER,
        9,
    ),
    "a notice around it": (
        f"<p>来源：办公室 发布时间：2024-05-01</p><div><p>{PROSE * 2}</p>{table(40)}</div>",
        40,
    ),
    "two columns, the first of names": (
        f"<table>{repeat(12, lambda n: f'<tr><td>{hanzi(n, 2)}<td>0{n + 10}')}</table>",
        12,
    ),
    "a long answer to each term": (
        f"<dl>{repeat(12, lambda n: f'<dt>{hanzi(n, 3)}<dd>{PROSE}{n}')}</dl>",
        12,
    ),
    "nothing but comments": (remarks(10) + PAGER, 10),
    "labels in each record": (
        repeat(3, lambda n: f"<div><h3>{hanzi(n)}</h3><p>电话：{n}</p><p>地址：{n}号</p></div>"),
        3,
    ),
    "a product declared for the whole range": (DECLARATIONS["JSON-LD"] + cards(20) + PAGER, 20),
}


@pytest.mark.parametrize("kind", LISTS)
def test_a_list_stays_a_list_with(kind):
    main, count = LISTS[kind]
    assert len(find_main(page(site("Green tea", f"<h1>Green tea</h1>{main}"))).rows) == count


@pytest.mark.parametrize("lacks_degree", [(), (2, 7)])
def test_unmarked_values_of_a_list_do_not_slide_where_one_is_left_out(lacks_degree):
    def job(n):
        experience = f"{n % 3 + 1}-{n % 3 + 3}年" if n % 4 else None
        degree = None if n in lacks_degree else ("本科", "大专", "硕士")[n % 3]
        return {
            "salary": f"{10 + n}-{20 + n}K",
            "info": "武汉宜昌"[n % 2 * 2 :][:2],
            "experience": experience,
            "degree": degree,
        }

    def item(n):
        salary, *rest = job(n).values()
        spans = "".join(f"<span>{each}</span>" for each in rest if each)
        return f'<li><a href="/{n}">{hanzi(n)}</a> <em>{salary}</em><p class="info">{spans}</p></li>'

    found = find_main(page(f"<ul>{repeat(10, item)}</ul>"))
    later = found.on(page(f"<ul>{repeat(10, item, start=10)}</ul>"))
    assert [{name: row[name] for name in job(0)} for row in found.rows + later.rows] == list(
        map(job, range(20))
    )


def test_details_are_the_title_and_the_labelled_values():
    (row,) = find_details(page(PAGES["shop"][0])).rows
    assert list(row) == ["title", "品牌", "商品编号", "产地", "净含量", "保质期", "贮存方法"]
    assert find_details(page(f"<h1>春茶</h1><p>{PROSE * 2}</p>")) is None


def test_the_sites_contact_box_does_not_make_a_record_of_a_list():
    box = "".join(f"<p>{label}：某某</p>" for label in ("联系人", "电话", "手机", "传真", "邮箱", "地址"))
    assert len(find_main(page(site("产品中心", f"<div>{box}</div><h1>产品中心</h1>{cards(9)}"))).rows) == 9


LABELS = "".join(f"<p>{label}：某{label}</p>" for label in ("法人", "资本", "状态", "住所", "行业", "成立"))
RECORDS = {
    "a table of its own": f"<h2>青禾</h2>{LABELS}<h3>变更记录</h3>{table(15)}",
    "no headline": LABELS + headlines(6),
    "many headlines after its text": f"<h1>青禾</h1><p>2024-03-20</p><div>{f'<p>{PROSE}</p>' * 3}</div>{headlines(25)}",
}


@pytest.mark.parametrize("kind", RECORDS)
def test_a_record_stays_a_record_with(kind):
    (row,) = find_main(page(site("青禾", RECORDS[kind]))).rows
    assert row.get("title") == (None if kind == "no headline" else "青禾")
    assert "客服热线" not in row


def test_a_jobs_terms_need_no_labels():
    (row,) = find_record(page("<h1>会计</h1><b>6-8千·13薪</b><p>武汉 | 3-4年经验 | 本科</p>")).rows
    assert row == {"title": "会计", "salary": "6-8千·13薪", "experience": "3-4年经验", "degree": "本科"}

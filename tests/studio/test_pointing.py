"""Clicks on pages whose records differ."""

import pytest
from playwright.sync_api import expect
from support.record_sites import PROSE, shop
from support.screen import button, first_row, open_flow, point_at

from windrow.studio.page_view import View
from windrow.studio.pointing import Click, Pick, pick
from windrow.web.pages import Page
from windrow.web.parse.selectors import Extractor


class Pointer:
    def __init__(self, markups, each=None, **fields):
        self.views = {str(at): View(Page("http://site.test/", markup)) for at, markup in enumerate(markups)}
        self.each, self.fields, self.clicks = each, fields, []

    def click(self, text, on=0, also=None):
        """`text` is an element's, or else a selector. Returns the column's name."""
        view = self.views[str(on)]
        found = [each for each in view.elements if each.text == text] or view.page.document.select(text)
        how = {"action": "also", "field": also, "earlier": self.clicks} if also else {}
        wanted = Pick(each=self.each, fields=self.fields, element=view.numbers[found[-1]], **how)
        picked = pick(view, wanted, self.views)
        self.clicks = [*(self.clicks if also else []), Click(page=str(on), element=wanted.element)]
        self.each, self.fields = picked.each, picked.fields
        return picked.field

    def column(self, name, markups=None):
        pages = [Page("http://site.test/", each) for each in markups or ()]
        extractor = Extractor(self.each, {name: self.fields[name]})
        return [
            row[0]
            for page in pages or [one.page for one in self.views.values()]
            for row in extractor.rows(page)
        ]


SHOP = [shop(n)[0] for n in range(1, 30)]


@pytest.mark.parametrize("at_hand", [1, 10])
@pytest.mark.parametrize(("text", "field"), [("宜昌高山茶园", "产地"), ("货号：T0001", "货号")])
def test_a_value_is_found_by_its_label_and_named_after_it(text, field, at_hand):
    pointer = Pointer(SHOP[:at_hand])
    assert pointer.click(text) == field
    assert pointer.column(field, SHOP) == [shop(n)[1][field] for n in range(1, 30)]


def test_the_third_paragraph_is_not_the_first_and_not_a_list():
    pointer = Pointer(SHOP[:10])
    name = pointer.click(shop(1)[1]["发货"])
    assert pointer.column(name, SHOP) == [shop(n)[1]["发货"] for n in range(1, 30)]


@pytest.mark.parametrize("on", [1, 2, 5])
@pytest.mark.parametrize("selector", ["tr:nth-of-type(2) td + td", "tr:nth-of-type(4) td + td"])
def test_a_second_example_corrects_a_position(selector, on):
    pointer = Pointer(SHOP[:10], origin=selector)
    pointer.click(shop(on + 1)[1]["产地"], on=on, also="origin")
    assert pointer.column("origin", SHOP) == [shop(n)[1]["产地"] for n in range(1, 30)]


def test_a_second_example_adds_another_label_and_keeps_the_first():
    labels = ["产地", "原产地", "产地", "等级", "原产地"]
    pointer = Pointer(f"<h1>茶{n}</h1><dl><dt>{label}<dd>值{n}</dl>" for n, label in enumerate(labels))
    pointer.click("值1", on=1, also=pointer.click("值0"))
    assert pointer.column("产地") == ["值0", "值1", "值2", None, "值4"]


def goods(start):
    def item(n):
        badge = '<span class="ad">广告</span>' * (n in (11, 20))
        source = f'src="/{n}.jpg"' if n % 8 < 3 else f'class="lazy" src="/wait.gif" data-original="/{n}.jpg"'
        facts = ["武汉", n % 4 and f"{n % 3 + 1}-{n % 3 + 3}年", ["本科", "大专"][n % 2]]
        spans = "".join(f"<span>{fact}</span>" for fact in facts if fact)
        price = f'<b class="sale">{n}元</b>' if n % 5 == 0 else f'<em class="price">{n}元</em>'
        phone = f"<p>电话：027-{n}</p>" * (n % 3 > 0)
        return f"""<li>{badge}<img {source}><h3><a href="/{n}">第{n}号商品</a></h3><div>{spans}</div>{price}
        {phone}<p>地址：东街{n}号</p><span>{n * 13}人付款</span></li>"""

    return f'<ul class="goods">{"".join(map(item, range(start, start + 8)))}</ul>'


GOODS = [goods(start) for start in (1, 9, 17)]


@pytest.mark.parametrize("at_hand", [1, 3])
@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ("13人付款", "人付款", lambda n: f"{n * 13}人付款"),
        ("li:first-child img", "image", lambda n: f"http://site.test/{n}.jpg"),
        ("li:last-child img", "image", lambda n: f"http://site.test/{n}.jpg"),
        ("li:nth-child(5) img", "image", lambda n: f"http://site.test/{n}.jpg"),
        ("电话：027-1", "电话", lambda n: f"027-{n}" if n % 3 else None),
        (
            "li:first-child span:nth-child(2)",
            "text",
            lambda n: f"{n % 3 + 1}-{n % 3 + 3}年" if n % 4 else None,
        ),
        ("li:first-child div > :last-child", "text", lambda n: ["本科", "大专"][n % 2]),
        ("li:last-child div > :last-child", "text", lambda n: ["本科", "大专"][n % 2]),
    ],
)
def test_a_field_of_a_list_holds_where_records_have_more_or_less(text, name, value, at_hand):
    pointer = Pointer(GOODS[:at_hand])
    assert pointer.click(text) == name
    assert pointer.column(name, GOODS) == [value(n) for n in range(1, 25)]


def test_a_second_example_beside_a_badge_empties_no_row():
    pointer = Pointer(GOODS, each="ul.goods > li", sold="> span")
    pointer.click("143人付款", on=1, also="sold")
    assert pointer.column("sold") == [f"{n * 13}人付款" for n in range(1, 25)]


def test_a_second_example_fills_a_lists_gaps_on_every_page():
    pointer = Pointer(GOODS)
    name = pointer.click("1元")
    pointer.click("5元", also=name)
    assert pointer.column(name) == [f"{n}元" for n in range(1, 25)]


def test_a_tables_cell_is_named_by_its_header_and_keeps_odd_values():
    rows = [("甲", "12万元"), ("乙", "面议"), ("丙", "7万元"), ("丁", "9万元")]
    cells = "".join(f"<tr><td>{name}</td><td>北京</td><td>{cost}</td></tr>" for name, cost in rows)
    pointer = Pointer([f"<table><tr><th>名称<th>城市<th>预算</tr>{cells}</table>"])
    assert pointer.click("12万元") == "预算"
    assert pointer.column("预算") == [cost for _, cost in rows]


def test_a_badge_before_a_few_values_is_not_their_label():
    titles = ["版规", "求助：怎样导出？", "Windows 10 下的安装问题", "转让"]
    items = (
        f'<li>{"<b>置顶：</b>" * (n == 0)}<a class="title">{title}</a>' for n, title in enumerate(titles)
    )
    pointer = Pointer(["".join(items)], each="li", whole=".")
    assert (pointer.click("版规"), pointer.column("title")) == ("title", titles)


def test_a_record_that_lacks_a_field_does_not_get_its_neighbour():
    branch = '<a class="branch" href="/b/{}">分店</a>'
    items = (f'<li><div><a href="/s/{n}">第{n}店</a>{branch.format(n) * (n % 2)}</div>' for n in (1, 2, 3))
    pointer = Pointer(["".join(items)], each="li", whole=".")
    assert pointer.column(pointer.click("分店")) == ["分店", None, "分店"]


def test_what_follows_each_record_belongs_to_it():
    markup = "".join(f'<dt><a href="/{n}">第{n}号</a></dt><dd>说明{n}</dd>' for n in range(5))
    pointer = Pointer([f"<dl>{markup}</dl>"], each="dt", name="a")
    assert pointer.column(pointer.click("说明1")) == [f"说明{n}" for n in range(5)]


def test_a_page_that_was_read_as_an_article_can_be_pointed_at(page, studio, serve):
    def notice(n):
        lines = "<p>抄送：办公室</p>" * (n % 2) + f"<p>{['', '文号', '字号', '备注'][n]}：江发{n}号</p>"
        return f'<meta charset="utf-8"><h1>第{n}号通知</h1><div>{lines}</div><article>{f"<p>{PROSE}</p>" * 5}</article>'

    site = serve({f"/{n}": notice(n) for n in (1, 2, 3)})
    addresses = ", ".join(f"{site.url}/{n}" for n in (1, 2, 3))
    flow = studio.flow(f"- urls: [{addresses}]\n- fetch: {{}}\n- article: {{}}\n- rename: {{text: 正文}}\n")
    open_flow(page, studio, flow)
    shown = page.frame_locator("iframe")
    point_at(page, "文号：江发1号")
    expect(first_row(page)).to_contain_text("第1号通知")
    expect(shown.locator("[data-windrow-mark]")).to_have_count(1)
    point_at(page, "文号：江发1号")
    button(page, "补充一个例子").click()
    button(page, "下一个页面").click()
    point_at(page, "字号：江发2号")
    expect(shown.locator("[data-windrow-mark]")).to_have_text("字号：江发2号")
    assert [row["文号"] for row in studio.rows(flow)] == ["江发1号", "江发2号", None]

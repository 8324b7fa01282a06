import json

import pytest
from support.record_sites import SITES, flat, notice, register, shop

from windrow.errors import WindrowError
from windrow.web.learning.examples import learn_examples
from windrow.web.learning.template import learn_template
from windrow.web.pages import Page
from windrow.web.parse.selectors import BadSelector, Extractor

# Large pages are learned another way, which reads no more of them than it must.
BALLAST = f"<!--{' ' * 70_000}-->"


def page_of(site, n, ballast=""):
    return Page("http://site.test/", site(n)[0] + ballast)


def pages(*markups):
    return [Page("http://site.test/", markup) for markup in markups]


def rows_by(examples, *markups):
    given = pages(*markups)
    listing = learn_examples(given, examples)
    return [row for page in given for row in listing.on(page).rows]


@pytest.mark.parametrize("site", SITES)
@pytest.mark.parametrize(
    ("seen", "ballast"),
    [([1], ""), ([2, 1], ""), (range(1, 11), ""), (range(1, 11), BALLAST)],
    ids=["one", "two", "ten", "ten large"],
)
def test_what_is_learned_holds_on_later_pages(site, seen, ballast):
    listing = learn_examples([page_of(site, n, ballast) for n in seen], site(seen[0])[1])
    for n in range(1, 25):
        (row,) = listing.on(page_of(site, n)).rows
        assert {name: value or None for name, value in row.items()} == site(n)[1]


def test_the_name_tells_two_fields_apart_that_have_one_value():
    values = register(1)[1]
    assert values["联系人"] == values["法定代表人"]
    rows = rows_by({"联系人": values["联系人"]}, register(1)[0], register(2)[0])
    assert rows[1] == {"联系人": register(2)[1]["联系人"]}


def test_a_label_that_is_the_columns_name_counts_on_other_pages():
    rows = rows_by(
        {"品牌": "飞鸽"}, "<h1>甲车</h1><p>厂商：飞鸽</p>", "<h1>乙车</h1><p>产地：上海</p><p>品牌：永久</p>"
    )
    assert rows[1] == {"品牌": "永久"}


def product(name, price, shown, **more):
    data = {"@type": "Product", "name": name, "offers": {"price": price}, **more}
    return f'<script type="application/ld+json">{json.dumps(data)}</script><h1>{name}</h1>{shown}'


def test_a_pages_own_data_tells_where_it_shows_a_value():
    rows = rows_by(
        {"price": "12.50", "sku": "A-1"},
        product("Kettle", "12.50", "<p><i>12.50</i></p>", sku="A-1"),
        product("Teapot", "8.20", "<p><i>9.90</i></p><div><b>8.20</b></div>", sku="B-2"),
    )
    assert rows[1] == {"price": "8.20", "sku": "B-2"}


def test_a_round_example_costs_other_pages_no_cents():
    rows = rows_by(
        {"价格": "26"}, "<h1>甲</h1><b class=cost>26.00元</b>", "<h1>乙</h1><b class=cost>1,056.50元</b>"
    )
    assert rows == [{"价格": "26.00"}, {"价格": "1,056.50"}]


def test_an_example_is_not_found_inside_another_number():
    with pytest.raises(WindrowError, match='价格: "99" is not on the first page'):
        rows_by({"价格": "99"}, "<p>1999</p><p>99.5</p>")


def test_quotes_in_a_label_stay_text():
    label = """12" o'clock ${x}"""
    markups = [f"<table><tr><th>a<td>x{n}<tr><th>{label}<td>v{n}</table>{BALLAST}" for n in (1, 2)]
    assert rows_by({"v": "v1"}, markups[0], markups[1].replace("<tr><th>a<td>x2", ""))[1] == {"v": "v2"}


def test_examples_from_one_record_of_a_list_give_all_its_records():
    def listed(start):
        items = (
            f'<li><a href="/f/{n}">第{n}机械制造有限公司</a><span>电话：027-{n}</span><i>2024-05-{n:02}</i></li>'
            for n in range(start, start + 6)
        )
        return f'<ul class="firms">{"".join(items)}</ul>'

    rows = rows_by({"公司": "第2机械制造有限公司", "电话": "027-2"}, listed(1), listed(7))
    assert rows == [{"公司": f"第{n}机械制造有限公司", "电话": f"027-{n}"} for n in range(1, 13)]


def test_examples_choose_among_the_values_of_json():
    documents = [json.dumps({"code": 0, "data": {"name": name, "size": size}}) for name, size in ("a1", "b2")]
    assert rows_by({"名称": "a"}, *documents) == [{"名称": "a"}, {"名称": "b"}]


def test_with_no_example_what_changes_is_data_and_what_stays_is_not():
    given = [page_of(shop, n) for n in range(1, 9)]
    listing = learn_template(given)
    for n, page in enumerate(given, 1):
        (row,) = listing.on(page).rows
        assert row["产地"] == shop(n)[1]["产地"]
        assert row["等级"] == (None if n % 2 else "特级")
        assert shop(n)[1]["发货"] in row.values()
        assert "七天无理由退货" not in row.values()


@pytest.mark.parametrize("site", [notice, flat, register])
def test_a_menu_that_all_pages_share_is_not_their_list(site):
    assert learn_template([page_of(site, n) for n in (1, 2, 3)]).each is None


def test_the_first_of_several_selectors_that_gives_a_value_counts():
    (page,) = pages('<li><b>1</b><i>2</i><li><i></i><a href="/x">a || b</a><li><b>3</b><li>')
    extractor = Extractor("li", {"v": 'i || ./a[. = "a || b"]/@href || b'})
    assert extractor.rows(page) == [["2"], ["http://site.test/x"], ["3"], [None]]
    for joined in ("b || $.b", "$.a || $.b", "$.a[0] || b"):
        with pytest.raises(BadSelector, match="cannot join JSON paths"):
            Extractor(None, {"v": joined})
    filtered = Extractor(None, {"v": "$['a]'][?@.n == 1 || @.n == 2].name"})
    assert filtered.rows(Page("http://site.test/", b'{"a]": [{"n": 2, "name": "x"}]}')) == [['["x"]']]

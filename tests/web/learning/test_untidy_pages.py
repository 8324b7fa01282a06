import pytest

from windrow.web.detect.lists import find_main
from windrow.web.learning.examples import learn_examples
from windrow.web.pages import Page

MENU = "".join(f'<li><a href="/c/{n}">栏目{n}</a></li>' for n in range(6))
OTHERS = "".join(
    f'<li><a href="/d/{n}.html">另一个值得一看的条目第{n}号</a><span>2024-01-1{n}</span></li>'
    for n in range(6)
)


def framed(content, top="top", side="side"):
    return Page(
        "http://site.test/",
        f'<div class="{top}"><ul>{MENU}</ul></div><div class="main">{content}</div>'
        f'<div class="{side}"><h3>相关推荐</h3><ul>{OTHERS}</ul></div>'
        '<div class="footer"><p>主办单位：网络中心</p><p>京ICP备123号</p></div>',
    )


def column(example, *contents):
    pages = [framed(f"<h1>第{n}号公告</h1>{content}") for n, content in enumerate(contents)]
    listing = learn_examples(pages, {"value": example})
    return [row["value"] or None for page in pages for row in listing.on(page).rows]


@pytest.mark.parametrize(("top", "side"), [("top", "side"), ("top", "right"), ("wrap", "wrap"), ("", "")])
def test_a_header_and_a_sidebar_are_not_a_list_of_two(top, side):
    page = framed("<h1>毛尖</h1><p>产地：宜昌</p><p>品牌：萧氏</p><p>净含量：250g</p>", top, side)
    assert find_main(page).rows == [{"title": "毛尖", "产地": "宜昌", "品牌": "萧氏", "净含量": "250g"}]


def test_a_brief_job_beats_its_suggestions():
    (row,) = find_main(framed("<h1>财务主管</h1><span>8千-1.2万</span><p>深圳 | 大专</p>")).rows
    assert (row["salary"], row["degree"]) == ("8千-1.2万", "大专")


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["250g", "1kg", "500g", "30mg"], ["250", "1kg", "500", "30mg"]),
        (["250 g", "1 kg", "500 g"], ["250", "1 kg", "500"]),
        (["25m", "40mm", "7m/卷"], ["25", "40mm", "7"]),
        (["357克", "5毫克", "100克"], ["357", "5毫克", "100"]),
        (["500万人民币", "80万美元", "30万人民币"], ["500", "80万美元", "30"]),
        (["77次", "1.2万次", "200+次"], ["77", "1.2万", "200+"]),
    ],
)
def test_only_the_examples_own_unit_is_cut_off(texts, values):
    assert column(values[0], *(f"<p>规格：{text}</p>" for text in texts)) == values


@pytest.mark.parametrize(
    "line", ["<p><span>{}</span><span>：{}</span></p>", '<div><div class="k">{}</div><div>{}</div></div>']
)
def test_a_missing_field_does_not_take_its_neighbours_value(line):
    firms = [
        {"电话": "0571-8888888", "传真": "0571-8888889", "地址": "湖滨路1号"},
        {"电话": "0898-6666666", "地址": "海棠路2号"},
        {"地址": "古城路3号", "传真": "0872-123456"},
    ]
    contents = ["".join(line.format(*pair) for pair in firm.items()) for firm in firms]
    for label in ("电话", "传真"):
        assert column(firms[0][label], *contents) == [firm.get(label) for firm in firms]


def test_a_missing_job_term_does_not_take_the_next():
    jobs = ["<b>15-25K</b><p>上海 | 3-5年 | 本科</p>", "<b>8千-1.2万</b><p>深圳 | 大专</p>"]
    assert column("3-5年", *jobs) == ["3-5年", None]
    assert column("本科", *jobs) == ["本科", "大专"]


@pytest.mark.parametrize("padding", ["", f"<script>{'x' * 70_000}</script>"], ids=["light", "heavy"])
@pytest.mark.parametrize(
    ("line", "after"),
    [
        ('<li><span class="k">{}</span>{}</li>', ""),
        ("<span>{}:</span> {}<br>", ""),
        ('<div><span class="k">{}</span><span class="v">{}</span></div>', ""),
        ("<p>{}：{}</p>", '<div class="comments"><div><b>Jo</b><p>Salary：£7</p></div></div>'),
    ],
)
def test_a_page_that_lacks_a_field_takes_no_other_value(line, after, padding):
    def job(n, *lacking):
        values = {"Team": f"Core {n}", "Salary": f"£{n}0,000", "Bonus": f"£{n},000", "Term": f"{n} years"}
        lines = "".join(line.format(*each) for each in values.items() if each[0] not in lacking)
        return f'<div id="info">{lines}</div>{after}{padding}'

    found = column("£10,000", job(1), job(2), job(3), job(4, "Salary"))
    assert found == ["£10,000", "£20,000", "£30,000", None]


BYLINE = "<h1>各市情况</h1><div>发布时间：2024-03-01 来源：市场司 作者：王五 编辑：赵六</div>"
CITIES = ["北京", "上海", "广州", "深圳", "杭州", "南京", "武汉", "成都"]


@pytest.mark.parametrize("cell", ["td", "th"])
@pytest.mark.parametrize("form", ["2{}.5", "010-6666000{}", "1{}元/斤"])
def test_two_columns_under_a_byline_are_a_list(cell, form):
    rows = [{"城市": city, "数值": form.format(n)} for n, city in enumerate(CITIES)]
    body = "".join("<tr><td>{城市}</td><td>{数值}</td></tr>".format(**row) for row in rows)
    header = f"<tr><{cell}>城市</{cell}><{cell}>数值</{cell}></tr>"
    assert find_main(Page("http://site.test/", f"{BYLINE}<table>{header}{body}</table>")).rows == rows


def test_figures_below_their_subjects_name_are_one_record():
    values = {"名称": "青禾农业"} | {f"{city}销量": f"{n}5" for n, city in enumerate(CITIES)}
    body = "".join(f"<tr><td>{name}</td><td>{value}</td></tr>" for name, value in values.items())
    page = framed(f"<h1>青禾农业</h1><table>{body}</table>")
    assert find_main(page).rows == [{"title": "青禾农业", **values}]


@pytest.mark.parametrize("count", [150, 600])
def test_a_long_unmarked_menu_above_a_record_is_not_the_list(count):
    menu = "".join(f'<li><a href="/c/{n}">栏目{n}</a></li>' for n in range(count))
    record = "<h1>毛尖</h1><p>产地：宜昌</p><p>品牌：萧氏</p><p>净含量：250g</p>"
    page = Page("http://site.test/", f"<title>毛尖</title><div><ul>{menu}</ul></div><div>{record}</div>")
    assert find_main(page).rows == [{"title": "毛尖", "产地": "宜昌", "品牌": "萧氏", "净含量": "250g"}]


def test_a_bar_between_spaces_parts_two_labels():
    (row,) = find_main(framed("<h1>Tea</h1><p>Sold by: Jo Bloggs | Best before: May | Size: 2 kg</p>")).rows
    assert (row["Sold by"], row["Best before"], row["Size"]) == ("Jo Bloggs", "May", "2 kg")


@pytest.mark.parametrize(("word", "price"), [("Bonus", "£40"), ("Offer", "$40"), ("Only", "US$40")])
def test_a_price_takes_no_letters_from_the_word_before_it(word, price):
    page = framed(f"<h1>Tea</h1><p><i>{word}</i>{price}</p><p>Origin: Assam</p><p>Size: 2 kg</p>")
    assert find_main(page).rows[0]["price"] == price


def test_a_labelled_sum_is_found_behind_another():
    pages = [
        "<p>Salary: £10,000</p><p>Bonus: £1,000</p>",
        "<p>Bonus: £2,000</p><p>Salary: £20,000</p>",
        "<p>Bonus: £3,000</p><p>Term: 3 years</p>",
    ]
    assert column("£10,000", *pages) == ["£10,000", "£20,000", None]

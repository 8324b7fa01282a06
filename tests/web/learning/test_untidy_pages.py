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

import pytest
from support.layouts import framed

from windrow.web.detect.lists import find_main
from windrow.web.pages import Page

PAIRS = {"电话": "010-1234", "地址": "中山路 1 号", "法人": "林青", "开门": "09:30"}
LAYOUTS = {
    "th": ("<table>{}</table>", "<tr><th>{}</th><td>{}</td></tr>"),
    "td": ("<table>{}</table>", "<tr><td>{}：</td><td><b>{}</b></td></tr>"),
    "dl": ("<dl>{}</dl>", "<dt>{}</dt><dd>{}</dd>"),
    "text": ("<div>{}</div>", "<p>{}：{}</p>"),
    "bold": ("<ul>{}</ul>", "<li><b>{}:</b> {}</li>"),
    "bold value": ("<ul>{}</ul>", "<li>{}: <b>{}</b></li>"),
    "spans": ("<div>{}</div>", '<div><span class="label">{}</span><span>{}</span></div>'),
    "lines": ("<p>{}</p>", "{}：{}<br>"),
    "bold lines": ("<p>{}</p>", "<b>{}：</b>{}<br>"),
}


def page(layout, pairs):
    box, pair = LAYOUTS[layout]
    return Page(
        "http://site.test/",
        framed("<h1>青禾农业</h1>" + box.format("".join(pair.format(*each) for each in pairs.items()))),
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_values_are_found_by_their_labels(layout):
    found = find_main(page(layout, PAIRS))
    assert found.rows == [{"title": "青禾农业", **PAIRS}]
    other = found.on(page(layout, {"法人": "王岚", "电话": "021-9"}))
    assert other.rows == [{"title": "青禾农业", "电话": "021-9", "地址": None, "法人": "王岚", "开门": None}]


def test_padded_labels_and_two_pairs_to_a_row():
    html = """<table><tr><td>电　　话：</td><td>1234</td><td>邮&nbsp;编：</td><td>310000</td></tr>
    <tr><td>地　　址：</td><td>中山路</td><td>法　　人：</td><td>林青</td></tr></table>"""
    assert find_main(Page("", html)).rows == [
        {"电话": "1234", "邮编": "310000", "地址": "中山路", "法人": "林青"}
    ]


@pytest.mark.parametrize(("heading", "rows"), [("为您推荐", 1), ("在售房源", 6)])
def test_suggestions_do_not_take_the_place_of_the_pages_own_values(heading, rows):
    values = "".join(f"<p>{label}：{value}</p>" for label, value in PAIRS.items())
    others = "".join(
        f'<li><a href="/{n}">翠苑三区 {n}室 南北通透</a><span>{n}20万</span></li>' for n in range(1, 7)
    )
    html = framed(f"<h1>青禾农业</h1><div>{values}</div><div><h3>{heading}</h3><ul>{others}</ul></div>")
    assert len(find_main(Page("http://site.test/", html)).rows) == rows

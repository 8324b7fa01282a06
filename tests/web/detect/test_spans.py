import random

import pytest

from windrow.web.detect.lists import find_main
from windrow.web.pages import Page
from windrow.web.parse.selectors import Extractor

URL = "http://example.test/"
NAMES = ["品名", "产地", "等级", "价格", "日期"]


def table(seed, spans, header="th"):
    """A page with merged cells anywhere in its records, and the rows that a reader sees in it."""
    chance = random.Random(seed)
    rows = [
        [f"茶{y}号", f"产区{y}", f"{y}级", f"{y}.50", f"2025-05-{y + 1:02}"]
        for y in range(chance.randrange(5, 14))
    ]
    markup = [[f"<td>{text}</td>" for text in row] for row in rows]
    taken = set()
    for _ in range(spans):
        down, across = chance.choice([(2, 1), (3, 1), (1, 2), (1, 3), (2, 2)])
        top, left = chance.randrange(len(rows) - down + 1), chance.randrange(across > 1, 6 - across)
        places = {(top + y, left + x) for y in range(down) for x in range(across)}
        if places.isdisjoint(taken):
            taken |= places
            text = rows[top][left]
            for y, x in places:
                rows[y][x], markup[y][x] = text if x == left else None, ""
            markup[top][left] = f'<td rowspan="{down}" colspan="{across}">{text}</td>'
    head = "<tr>" + "".join(f"<{header.split()[0]}>{name}" for name in NAMES)
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in markup)
    head = f"<thead>{head}</thead>" if "thead" in header else head
    return Page(URL, f"<table>{head}{body}</table>"), [dict(zip(NAMES, row, strict=True)) for row in rows]


@pytest.mark.parametrize("header", ["th", "td", "th in thead"])
def test_cells_may_span_anywhere(header):
    tables = {seed: table(seed, 1 + seed % 5, header) for seed in range(60)}
    assert [seed for seed, (page, rows) in tables.items() if find_main(page).rows != rows] == []


def test_selectors_from_a_plain_page_hold_where_a_later_one_has_spans():
    found = find_main(table(0, 0)[0])
    for seed in range(20):
        page, rows = table(seed, 3)
        assert found.on(page).rows == rows


def test_groups_of_equal_size_keep_a_row_each_and_their_links():
    body = "".join(
        f'<tr><td rowspan=2>省{n}<td><a href="/{n}a">市{n}甲</a><td>{n}<tr><td><a href="/{n}b">市{n}乙</a><td>{n}'
        for n in range(6)
    )
    found = find_main(Page(URL, f"<table><tr><th>省<th>市<th>数{body}<tr><td colspan=3>下一页</table>"))
    assert len(found.rows) == 12
    assert found.rows[-1] == {"省": "省5", "市": "市5乙", "link": f"{URL}5b", "数": "5"}


def test_nth_col_counts_columns():
    page = Page(URL, "<table><tr><th colspan=2>a<td rowspan=0><a href=x>b</a><tr><td>c<td>d<td>e</table>")
    fields = {
        "1": "td:nth-col(1)",
        "2": ":nth-col(2)::html",
        "3": ":nth-col(3) > a::attr(href)",
        "4": ":nth-col(4)",
    }
    assert Extractor("tr", fields).rows(page) == [[None, None, f"{URL}x", None], ["c", "d", f"{URL}x", "e"]]
    assert Extractor(None, {"a": ":nth-col(2)"}).rows(page) == [["d"]]

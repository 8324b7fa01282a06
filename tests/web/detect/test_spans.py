import random

import pytest

from windrow.web.detect.lists import find_lists, find_main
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


def records(row, count=4):
    return "".join(f"<tr>{row.format(n=n)}" for n in range(count))


def test_tables_with_other_headers_are_kept_apart():
    prices = (
        "<table><tr><th>品名<th>产地<th>价格" + records("<td>茶{n}号<td>产区{n}<td>{n}.50", 6) + "</table>"
    )
    stock = "<table><tr><th>品名<th>仓库<th>库存" + records("<td>茶{n}号<td>仓库{n}<td>{n}") + "</table>"
    lists = [(list(each.fields), len(each.rows)) for each in find_lists(Page(URL, stock + prices + prices))]
    assert lists[:2] == [(["品名", "产地", "价格"], 12), (["品名", "仓库", "库存"], 4)]


def test_a_cell_pasted_from_word_is_one_column():
    cell = '<td><p class="MsoNormal"><span>{}</span><span>{}</span></p>'.format
    body = records(cell("茶", "{n}号") + "<td><p>1{n}</p><p>34</p>" + cell("{n}", ".50"))
    page = Page(URL, f"<table><tr><td colspan=3>价目表<tr>{cell('品', '名')}<td>规格<td>价格{body}</table>")
    assert find_main(page).rows[1] == {"品名": "茶1号", "规格": "11\n34", "价格": "1.50"}


def test_cells_that_a_script_merged_by_hiding_them():
    body = records('<td rowspan=2>省{n}<td>甲<td>{n}<tr><td style="display: none">省{n}<td>乙<td>1{n}')
    found = find_main(Page(URL, f"<table><tr><th>省<th hidden>id<th>市<th>数{body}</table>"))
    assert found.rows[:2] == [{"省": "省0", "市": "甲", "数": "0"}, {"省": "省0", "市": "乙", "数": "10"}]


def test_a_label_over_two_columns_is_a_record_unless_it_is_a_total():
    body = records("<td>茶<td>{n}号<td>{n}") + "<tr><td colspan=2>其他<td>7<tr><td colspan=2>合计<td>13"
    found = find_main(Page(URL, f"<table><tr><th>类<th>名<th>数{body}</table>"))
    assert found.rows[3:] == [{"类": "茶", "名": "3号", "数": "3"}, {"类": "其他", "名": None, "数": "7"}]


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


def test_a_sheet_saved_as_a_page_gives_no_totals_or_notes():
    body = records("<td>{n}<td>茶{n}号<td>{n}.50")
    ending = "<tr><td>合计<td><td>16.00<tr><td>注：虚构。<td><td>"
    page = Page(URL, f"<table><tr><td>序号<td>品名<td>价格{body}<tr><td>本页小计<td><td>8.00{body}{ending}")
    assert [row["序号"] for row in find_main(page).rows] == list("01230123")

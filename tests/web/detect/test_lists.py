import pytest
from support.layouts import day, framed, hanzi, old_style, repeat, words

from windrow.web.detect.lists import find_lists, find_main
from windrow.web.pages import Page

URL = "http://site.test/list/"


def main(html):
    return find_main(Page(URL, html))


def link(n, text=words):
    return f'<a href="/item/{n}">{text(n)}</a>'


def card(n):
    return f"""<div class="col-md-4"><div class="card"><a href="/item/{n}"><img src="x.gif" data-src="/{n}.jpg"></a>
    <h3>{link(n)}</h3><span class="price">${n + 5}.00</span><button>Add to cart</button></div></div>"""


def notice(n):
    return f'<tr><td><img src="dot.gif"></td><td>{link(n, hanzi)}</td><td>[{day(n)}]</td></tr>'


PAGER = '<div>共3页 <a href="index_1.html">下一页</a> <a href="index_2.html">尾页</a></div>'
LAYOUTS = {
    "very many small tables": (300, hanzi, old_style(repeat(300, lambda n: f"<table>{notice(n)}</table>"))),
    "a category link before each title": (
        10,
        hanzi,
        framed(
            repeat(10, lambda n: f'<li><a href="/c/{n % 3}">[{hanzi(n % 3, 2)}]</a>{link(n, hanzi)}</li>')
        ),
    ),
    "author links after each title": (
        10,
        words,
        framed(
            repeat(
                10,
                lambda n: f'<div><div>{link(n)}</div><div><a href="/u/{n}">{words(n + 9, 2)}</a></div></div>',
            )
        ),
    ),
    "links in sections": (
        18,
        words,
        "<main>"
        + repeat(
            3,
            lambda g: (
                f"<div><h2>{2020 + g}</h2><ul>"
                + repeat(6, lambda n: f"<li>{link(n)}</li>", g * 6)
                + "</ul></div>"
            ),
        )
        + "</main>",
    ),
    "a filter panel longer than the goods": (
        4,
        words,
        "<div>"
        + repeat(
            8,
            lambda g: (
                f"<dl><dt>{words(g, 1)}</dt>"
                + repeat(
                    15, lambda n: f'<dd><a href="?f={n}">{words(n, 1)}</a><span>({n})</span></dd>', g * 15
                )
                + "</dl>"
            ),
        )
        + f"</div><div>{repeat(4, card)}</div>",
    ),
    "a month for each table": (
        12,
        words,
        framed(
            repeat(
                3,
                lambda g: (
                    f"<h3>Month {g}</h3><table><tr><th>title</th><th>Date</th><th>No.</th></tr>"
                    + repeat(
                        4, lambda n: f"<tr><td>{link(n)}</td><td>{day(n)}</td><td>{n}-CV</td></tr>", g * 4
                    )
                    + "</table>"
                ),
            )
        ),
    ),
    "days with their entries": (
        12,
        words,
        framed(
            "<dl>"
            + repeat(
                4,
                lambda g: (
                    f"<dt>{day(g)}</dt>"
                    + repeat(3, lambda n: f"<dd>{link(n)} <span>{words(n + 30, 9)}</span></dd>", g * 3)
                ),
            )
            + "</dl>"
        ),
    ),
    "a date above each title": (
        8,
        words,
        framed("<dl>" + repeat(8, lambda n: f"<dt>{day(n)}</dt><dd>{link(n)}</dd>") + "</dl>"),
    ),
    "a list for each record": (
        8,
        hanzi,
        framed(
            repeat(
                8,
                lambda n: (
                    f'<ul class="line"><li>{link(n, hanzi)}</li><li><a href="/co/{n}">{hanzi(n + 20, 4)}</a></li><li>{hanzi(n + 40, 1)}</li><li>{day(n)}</li></ul>'
                ),
            )
        ),
    ),
    "a lead story": (
        9,
        words,
        framed(
            f'<article class="post lead"><img src="/0.jpg"><h2>{link(0)}</h2><p>{words(30, 40)}</p></article>'
            + repeat(
                8,
                lambda n: f'<article class="post"><h3>{link(n)}</h3><p>{words(n + 30, 15)}</p></article>',
                1,
            )
        ),
    ),
    "notices in nested tables": (12, hanzi, old_style(f"<table>{repeat(12, notice)}</table>")),
    "three notices": (3, hanzi, old_style(f"<table>{repeat(3, notice)}</table>")),
    "a table for each notice": (
        10,
        hanzi,
        old_style(repeat(10, lambda n: f"<table>{notice(n)}</table>") + PAGER),
    ),
    "rules between rows, and a pager row": (
        8,
        hanzi,
        old_style(
            "<table><tr><td></td><td>标题</td><td>日期</td></tr>"
            + repeat(8, lambda n: notice(n) + '<tr><td colspan="3"><img src="line.gif"></td></tr>')
            + f'<tr><td colspan="3">{PAGER}</td></tr></table>'
        ),
    ),
    "bare links with dates": (9, hanzi, old_style(repeat(9, lambda n: f"·{link(n, hanzi)} {day(n)}<br>"))),
    "dates beside links": (
        6,
        hanzi,
        framed(f"<ul>{repeat(6, lambda n: f'<li>{link(n, hanzi)}{day(n)}</li>')}</ul>"),
    ),
    "only links": (
        15,
        hanzi,
        framed(f"<ul>{repeat(15, lambda n: f'<li>{link(n, hanzi)}</li>')}</ul>{PAGER}"),
    ),
    "in fives": (
        20,
        hanzi,
        framed(
            repeat(
                4,
                lambda g: (
                    f"<ul>{repeat(5, lambda n: f'<li><span>{day(n)}</span>{link(n, hanzi)}</li>', g * 5)}</ul>"
                ),
            )
        ),
    ),
    "grid in rows": (
        11,
        words,
        framed(
            repeat(4, lambda row: f'<div class="row">{repeat(min(3, 11 - row * 3), card, row * 3)}</div>')
        ),
    ),
    "grid in cells": (
        12,
        words,
        framed(
            "<table>"
            + repeat(
                4,
                lambda row: (
                    "<tr>"
                    + repeat(
                        3, lambda n: f'<td><img src="/{n}.jpg"><br>{link(n)}<br><b>${n}.50</b></td>', row * 3
                    )
                    + "</tr>"
                ),
            )
            + "</table>"
        ),
    ),
    "two products": (2, words, framed(repeat(2, card))),
    "cards that are links": (
        8,
        words,
        framed(
            repeat(
                8,
                lambda n: (
                    f'<a class="tile" href="/item/{n}"><img src="/{n}.jpg"><h4>{words(n)}</h4><p>{words(n + 50, 12)}</p></a>'
                ),
            )
        ),
    ),
    "groups under headings": (
        12,
        words,
        framed(
            repeat(
                3,
                lambda g: (
                    f"<section><h2>Part {g}</h2>"
                    + repeat(
                        4,
                        lambda n: (
                            f'<div class="job">{link(n)}<i>{words(n + 70, 2)}</i><time>{day(n)}</time></div>'
                        ),
                        g * 4,
                    )
                    + "</section>"
                ),
            )
        ),
    ),
    "headings among the rows": (
        12,
        words,
        framed(
            "<table>"
            + repeat(
                3,
                lambda g: (
                    f'<tr><td colspan="3"><b>Board {g}</b></td></tr>'
                    + repeat(
                        4,
                        lambda n: (
                            f'<tr><td>{link(n)}</td><td><a href="/u/{n}">user{n}</a></td><td>{n * 7}</td></tr>'
                        ),
                        g * 4,
                    )
                ),
            )
            + "</table>"
        ),
    ),
    "dt and dd": (
        7,
        words,
        framed(f"<dl>{repeat(7, lambda n: f'<dt>{link(n)}</dt><dd>{words(n + 40, 20)}</dd>')}</dl>"),
    ),
    "flat search results": (
        10,
        words,
        framed(
            repeat(
                10,
                lambda n: (
                    f"<h3>{link(n)}</h3><p>{words(n + 40, 25)}</p><p><cite>site.test/{n}</cite></p><hr>"
                ),
            )
        ),
    ),
    "two rows a record": (
        9,
        words,
        framed(
            "<table>"
            + repeat(
                9,
                lambda n: (
                    f'<tr><td>{n}</td><td>{link(n)}</td></tr><tr><td></td><td>by <a href="/u/{n}">user{n}</a> on {day(n)}</td></tr>'
                ),
            )
            + "</table>"
        ),
    ),
    "posts of many paragraphs": (
        4,
        words,
        framed(
            repeat(
                4,
                lambda n: (
                    f'<div class="post"><h2>{link(n)}</h2><div class="body">'
                    + repeat(3 + n * 4, lambda p: f'<p>{words(p, 30)} <a href="/x{p}">ref</a>.</p>', n * 50)
                    + "</div></div>"
                ),
            )
        ),
    ),
    "records with many tags": (
        6,
        words,
        framed(
            repeat(
                6,
                lambda n: (
                    f'<div class="q"><h3>{link(n)}</h3><ul class="tags">'
                    + repeat(4 + n, lambda t: f'<li><a href="/t/{t}">{words(t, 2)}</a></li>', n * 20)
                    + "</ul></div>"
                ),
            )
        ),
    ),
    "striped, with a header item": (
        10,
        hanzi,
        framed(
            '<ul><li class="hd"><span>名称</span><span>地区</span><span>日期</span></li>'
            + repeat(
                10,
                lambda n: (
                    f'<li class="bg{n % 2}"><span>{link(n, hanzi)}</span><span>{hanzi(n + 9, 1)}</span><span>{day(n)}</span></li>'
                ),
            )
            + "</ul>"
        ),
    ),
    "advertisements between records": (
        9,
        words,
        framed(
            "<ul>"
            + repeat(
                9,
                lambda n: (
                    f"<li><h3>{link(n)}</h3><p>{words(n + 30, 15)}</p></li>"
                    + ('<li class="promo"><a href="/buy"><img src="b.gif"></a></li>' if n % 4 == 1 else "")
                ),
            )
            + "</ul>"
        ),
    ),
    "pictures on some": (
        10,
        words,
        framed(
            repeat(
                10,
                lambda n: (
                    '<div class="news">'
                    + (
                        f'<div class="pic"><a href="/item/{n}"><img src="/{n}.jpg"></a></div><div class="txt"><h3>{link(n)}</h3><p>{words(n + 30, 15)}</p></div>'
                        if n % 3
                        else f"<h3>{link(n)}</h3><p>{words(n + 30, 15)}</p>"
                    )
                    + "</div>"
                ),
            )
        ),
    ),
    "generated class names": (
        8,
        words,
        framed(
            '<div class="flex gap-4 md:grid">'
            + repeat(
                8,
                lambda n: (
                    f'<div class="css-1x9384a w-1/3"><div><div>{link(n)}</div><div class="text-sm">{day(n)}</div></div></div>'
                ),
            )
            + "</div>"
        ),
    ),
    "beside an unnamed column of headlines": (
        8,
        hanzi,
        f"<div><ul>{repeat(8, lambda n: f'<li>{link(n, hanzi)}<span>{day(n)}</span></li>')}</ul>{PAGER}</div>"
        f"<div><h3>热点</h3><ul>{repeat(30, lambda n: f'<li>{link(n, hanzi)}</li>', 100)}</ul></div>",
    ),
    "with the same cards in the sidebar": (
        6,
        words,
        f"<main>{repeat(6, card)}</main><aside>{repeat(9, card, 100)}</aside>",
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_finds_each_record_with_its_title_and_link(layout):
    count, text, html = LAYOUTS[layout]
    found = main(html)
    title = next(name for name in found.fields if name in ("title", "标题", "名称"))
    assert [(row[title], row[found.link]) for row in found.rows] == [
        (text(n), f"http://site.test/item/{n}") for n in range(count)
    ]


def test_selectors_are_short_and_fields_have_meaningful_names():
    found = main(LAYOUTS["grid in rows"][2])
    assert (found.each, found.fields) == (
        "div.card",
        {"title": "h3", "link": "h3 a::attr(href)", "image": "img::attr(src)", "price": "span.price"},
    )


@pytest.mark.parametrize("layout", ["bare links with dates", "dates beside links", "in fives"])
def test_dates_get_their_own_column(layout):
    assert [row["date"] for row in main(LAYOUTS[layout][2]).rows[:3]] == [day(0), day(1), day(2)]


def test_the_heading_of_a_group_becomes_a_column():
    for layout, name in [("groups under headings", "Part"), ("headings among the rows", "Board")]:
        assert [row["group"] for row in main(LAYOUTS[layout][2]).rows] == [
            f"{name} {n // 4}" for n in range(12)
        ]


def test_a_small_table_or_a_gallery_beats_a_long_sidebar():
    table = repeat(6, lambda n: f"<tr><td>{2010 + n}</td><td>{n}.5</td></tr>")
    assert list(main(framed(f"<table>{table}</table>")).rows[1].values()) == ["2011", "1.5"]
    gallery = repeat(6, lambda n: f'<a href="/{n}"><img src="/{n}.jpg" alt="{words(n)}"></a>')
    assert [row["title"] for row in main(framed(gallery)).rows] == [words(n) for n in range(6)]


def product(n, comment=None, price=True):
    comment = comment or f'<p class="comment">{words(n + 20)}</p>'
    cost = f'<span class="price">¥{n}9</span>' if price else ""
    return f'<li class="item"><h3>{link(n)}</h3>{cost}{comment}</li>'


def test_selectors_survive_a_banner_a_split_list_and_missing_fields():
    found = main(framed(f'<ul id="goods">{repeat(6, product)}</ul>'))
    second = framed(
        f'<div class="banner"><h3><a href="/sale">Sale</a></h3></div><ul id="goods">{repeat(2, product, 6)}</ul>'
        f"<div><ul>{product(8, price=False)}{product(9)}</ul></div>"
    )
    assert [(row["title"], row["price"]) for row in found.on(Page(URL, second)).rows] == [
        (words(6), "¥69"),
        (words(7), "¥79"),
        (words(8), None),
        (words(9), "¥99"),
    ]


def test_one_field_in_varying_markup_lands_in_one_column():
    wraps = [
        '<p class="comment">{}</p>',
        '<p class="comment"><b>{}</b></p>',
        '<div><span class="comment">{}</span></div>',
        '<blockquote><p class="comment">{}</p></blockquote>',
    ]
    found = main(framed(repeat(12, lambda n: product(n, wraps[n % 4].format(words(n + 20)), n % 3 > 0))))
    assert set(found.fields) == {"title", "link", "price", "comment"}
    assert [row["comment"] for row in found.rows] == [words(n + 20) for n in range(12)]
    assert [row["price"] for row in found.rows] == [f"¥{n}9" if n % 3 else None for n in range(12)]


def test_labelled_fields_do_not_shift_when_one_is_missing():
    def company(n):
        phone = f"<p>电话：010-{n}000</p>" if n % 3 else ""
        return f'<div class="co"><h3>{link(n, hanzi)}</h3>{phone}<p><b>地址：</b>中山路{n}号</p></div>'

    rows = main(framed(repeat(6, company))).rows
    assert [(row["电话"], row["地址"]) for row in rows[:2]] == [
        (None, "中山路0号"),
        ("010-1000", "中山路1号"),
    ]


def test_a_missing_sibling_is_null_rather_than_the_next_records():
    terms = repeat(8, lambda n: f"<dt>{link(n)}</dt>" + (f"<dd>{words(n + 40)}</dd>" if n != 2 else ""))
    rows = main(framed(f"<dl>{terms}</dl>")).rows
    assert [row["text"] for row in rows[1:4]] == [words(41), None, words(43)]


def test_a_field_that_few_records_have_is_kept():
    html = repeat(
        200, lambda n: product(n).replace("</h3>", '</h3><s class="was">¥1</s>' if n == 77 else "</h3>")
    )
    assert [n for n, row in enumerate(main(html).rows) if row["was"]] == [77]


def test_a_shortened_title_is_taken_from_its_tooltip():
    html = repeat(
        5, lambda n: f'<li><a href="/{n}" title="{hanzi(n, 12)}">{hanzi(n, 12)[:15]}...</a>{day(n)}</li>'
    )
    assert main(html).rows[0]["title"] == hanzi(0, 12)


@pytest.mark.parametrize("cell", ["<th>{}</th>", "<td>{}</td>", "<td><b>{}</b></td>"])
def test_a_table_is_named_by_its_header(cell):
    header = "".join(map(cell.format, ["代码", "名称", "收盘价"]))
    rows = repeat(5, lambda n: f"<tr><td>00000{n}</td><td>{hanzi(n, 2)}</td><td>{n or ''}</td></tr>")
    found = main(framed(f"<table><tr>{header}</tr>{rows}</table>"))
    assert found.rows == [
        {"代码": f"00000{n}", "名称": hanzi(n, 2), "收盘价": str(n or "")} for n in range(5)
    ]
    assert found.key() == ["代码"]


def test_stacked_headers_and_cells_that_span_rows():
    found = main(
        """<table><tr><th rowspan="2">省</th><th rowspan="2">市</th><th colspan="2">产量</th></tr>
        <tr><th>春</th><th>秋</th></tr>
        <tr><td rowspan="2">浙江</td><td>杭州</td><td>1</td><td>2</td></tr><tr><td>宁波</td><td>3</td><td>4</td></tr>
        <tr><td rowspan="2">福建</td><td>福州</td><td>5</td><td>6</td></tr><tr><td>厦门</td><td>7</td><td>8</td></tr>"""
    )
    assert found.rows[1:] == [
        {"省": "浙江", "市": "宁波", "产量 春": "3", "产量 秋": "4"},
        {"省": "福建", "市": "福州", "产量 春": "5", "产量 秋": "6"},
        {"省": "福建", "市": "厦门", "产量 春": "7", "产量 秋": "8"},
    ]


def test_a_stacked_header_of_plain_cells_is_no_record():
    header = """<tr><td rowspan="2">城市</td><td colspan="2">新建</td><td colspan="2">二手</td></tr>
    <tr><td>环比</td><td>2020年=100</td><td>环比</td><td>同比</td></tr>"""
    rows = repeat(8, lambda n: f"<tr><td>{hanzi(n, 2)}</td>{repeat(4, lambda k: f'<td>{n}.{k}</td>')}</tr>")
    found = main(f'<table>{header}{rows}<tr><td colspan="5">注：上月=100</td></tr></table>')
    assert list(found.fields) == ["城市", "新建 环比", "新建 2020年=100", "二手 环比", "二手 同比"]
    assert [row["二手 同比"] for row in found.rows] == [f"{n}.3" for n in range(8)]


def test_a_header_in_a_table_of_its_own():
    header = "<table><thead><tr><th>代码</th><th>名称</th><th>收盘价</th><th></th></tr></thead></table>"
    rows = repeat(5, lambda n: f"<tr><td>00000{n}</td><td>{hanzi(n, 2)}</td><td>{n}.5</td></tr>")
    found = main(f'<div><div class="head">{header}</div><div class="body"><table>{rows}</table></div></div>')
    assert found.rows[1] == {"代码": "000001", "名称": hanzi(1, 2), "收盘价": "1.5"}


def test_other_lists_are_offered_after_the_main_one():
    first, *others = find_lists(Page(URL, framed(repeat(6, product))))
    assert len(first.rows) == 6
    assert any(len(other.rows) == 40 and other.marginal for other in others)


@pytest.mark.parametrize(
    "html",
    [
        "",
        "plain text",
        "<div>" * 3000 + "deep",
        "<frameset></frameset>",
        f"<nav>{repeat(9, link)}</nav><p>No results</p>",
    ],
    ids=["empty", "text", "deep", "frames", "only a menu"],
)
def test_a_page_without_a_list_gives_none(html):
    assert main(html) is None

"""Search boxes and next buttons that are pointed at, and what a page with no list is taken for."""

import pytest
from support.script_pagers import ALL, listing, outcome, read

from windrow.errors import WindrowError
from windrow.studio.page_view import View
from windrow.studio.picking import detect
from windrow.studio.pointing import Pick, pick
from windrow.studio.refining import refined
from windrow.studio.searching import search_by
from windrow.web.pages import Page
from windrow.web.parse.selectors import Extractor

FOOTER = f"<div class=footer>{''.join(f'<a href=/{n}>第{n}区政府网站</a>' for n in range(20))}</div>"


def view(markup, url="http://site.test/a/"):
    return View(Page(url, f"<meta charset=gbk>{markup}".encode("gbk")))


def click(shown, selector, action="add"):
    return pick(shown, Pick(element=shown.numbers[shown.page.document.select(selector)[-1]], action=action))


def opens(address):
    return f"""<input id=q><a id=go href="javascript:;" onclick="location.href = {address}">搜索</a>"""


@pytest.mark.parametrize(
    ("markup", "options"),
    [
        (
            "<form action=s><select name=in><option value=1><option value=2 selected></select><input id=q name=w>",
            {"url": "http://site.test/a/s?in=2&w={词}", "encoding": "gbk"},
        ),
        (
            "<form accept-charset=utf-8><input id=q name=w><button name=do value='${x}'>搜索</button></form>",
            {"url": "http://site.test/a/?w={词}&do=%24%7Bx%7D"},
        ),
        (opens("'/s?w=' + q.value"), {"url": "http://site.test/s?w={词}", "encoding": "gbk"}),
        (opens("'/s/' + encodeURIComponent(q.value) + '/1'"), {"url": "http://site.test/s/{词}/1"}),
        (
            "<form method=post><p><input name=user><input type=password name=pw><input type=submit name=in></p>"
            "<p><input type=hidden name=x value='{a}${b}'><input id=q name=w><input type=submit name=find value=1>",
            {"form": {"user": "", "pw": "", "x": "{{a}}$${b}", "w": "{词}", "find": "1"}, "encoding": "gbk"},
        ),
        (
            opens("'/s?w=' + escape(q.value)"),
            {"actions": [{"type": "{词}", "into": "#q"}, {"click": "#go"}]},
        ),
        ("<input id=q>", {"actions": [{"type": "{词}", "into": "#q", "enter": True}]}),
    ],
)
def test_a_search_is_sent_as_the_page_would_send_it(markup, options):
    shown = view(markup)
    step = search_by(shown, shown.element(click(shown, "#q").search_box), "词").step
    assert step.name == ("browse" if "actions" in options else "fetch")
    assert {name: step.options.get(name) for name in ("encoding", *options)} == {"encoding": None} | options


def test_a_forms_other_fields_are_offered_and_sent_as_they_are_set():
    shown = view(
        "<form action=s><input name=w> 地区：<select name=in><option value=0>不限<option value=7>杭州</select>"
        "<p>类别<input type=radio name=k value=a checked>工程<input type=radio name=k value=b>货物"
        "<p><label for=d>起始日期</label><input id=d name=d readonly value=2024-01-01>"
        "<label><input type=checkbox name=new value=1>只看新的</label><input type=submit value=查询>"
    )
    box = shown.element(click(shown, "select").search_box)
    area, kind, day, new = fields = search_by(shown, box, "词").fields
    assert [each.label for each in fields] == ["地区", "类别", "起始日期", "只看新的"]
    assert [each.label for each in kind.choices] == ["工程", "货物"]
    values = {each.element: str(each.choices[1].element) for each in (area, kind)}
    values |= {day.element: "2025-02-03", new.element: "on"}
    sent = search_by(shown, box, "词", values).step.options
    assert sent["url"] == "http://site.test/a/s?w={词}&in=7&k=b&d=2025-02-03&new=1"
    typed = search_by(shown, box, "词", values, in_browser=True).step.options["actions"]
    assert [each.get("type") for each in typed] == ["杭州", None, "2025-02-03", None, "{词}", None]


@pytest.mark.parametrize(
    "pager",
    [
        "<a href=?p=1>回头</a> <a data-it href=?p=NEXT>接着看</a>",
        "<a href=/help><img src=h.gif></a><a href=?p=NEXT><img data-it src=r.gif></a>",
        "<a href=/x><i class=i-help></i></a><a href='javascript:location=\"?p=NEXT\"'><i data-it class=i-on></i></a>",
        "<form method=post><input type=hidden name=p value=NEXT><input data-it type=submit value=接着看></form>",
    ],
)
def test_a_button_that_is_pointed_at_turns_every_page(pager, serve, flows):
    picked = click(view(pager.replace("NEXT", "2")), "[data-it]", "next")
    site = serve({"/list": listing(pager.replace(" data-it", ""), last="<a href=/help>帮助</a>")})
    assert outcome(read(flows, site, f"next: '{picked.next}'")) == ("complete", ALL)


def test_a_click_on_next_makes_no_column_and_a_place_is_no_button():
    picked = click(view("<ul><li>甲<li>乙</ul><a href='javascript:go(2)'>下一页</a>"), "a")
    assert (picked.next, picked.fields) == ("auto", {})
    with pytest.raises(WindrowError, match="its place"):
        click(view("<p><a href=/x></a><a href=/y></a>"), "a", "next")


def test_fields_chosen_on_the_first_page_are_mended_by_the_later_ones():
    def item(n):
        name = f"<a href=/{n}>第{n}号商品</a>" if n != 10 else f"第{n}号商品"
        price = f"<div class=price>{'<del>¥999</del>' * (n == 9)}<b>¥{n}0</b></div>"
        tags = f"<p><u>新茶</u>{'<u>包邮</u>' * (n > 6)}</p>"
        return f"<li>{'<span class=ad>广告</span>' * (n == 8)}{name}{price}{tags}<span>{n}人付款</span>"

    pages = [Page("http://site.test/", "".join(map(item, range(n, n + 6)))) for n in (1, 7)]
    fields = refined(pages, "li", {"name": "a", "price": "div.price", "tags": "p", "sold": "span"})
    assert Extractor("li", fields).rows(pages[1]) == [
        [f"第{n}号商品", f"¥{n}0", "新茶包邮", f"{n}人付款"] for n in range(7, 13)
    ]


def test_a_footer_is_no_list_and_the_page_says_what_it_needs():
    drawn = detect(view(f"<div id=box>加载中...</div><script src=a.js></script>{FOOTER}"))
    assert (drawn.has_main, drawn.needs_scripts, drawn.search_box) == (False, True, None)
    login = detect(view(f"<form><input name=u><input type=password name=p></form>{FOOTER}"))
    assert (login.needs_scripts, login.search_box) == (False, None)


def test_a_later_page_names_the_first_and_needs_no_browser():
    items = "".join(f"<li><a href=/{n}>关于第{n}批项目申报的通知</a> 2024-05-0{n}" for n in range(1, 9))
    pager = "<div class=page><a href=?p=1>1</a> <a href=?p=2>2</a> <b>3</b> <a href=?p=4>4</a></div>"
    found = detect(view(f"<ul>{items}</ul>{pager}<p>加载中</p><script></script>", "http://site.test/?p=3"))
    assert (found.first_page, found.has_next, found.needs_scripts) == ("http://site.test/?p=1", True, False)

import pytest

from windrow.web.detect.pager import find_next
from windrow.web.parse.html import parse

HERE = "http://site.test/news/b.html"


@pytest.mark.parametrize(
    "html",
    [
        *(f'<a href="a.html">上一页</a><a href="c.html">{text}</a><a href="z.html">尾页</a>' for text in
          ["下一页", "[下页]", "后页 >", "下一頁", "次へ", "Next »", "Nächste Seite", "← Older posts", "Следующая"]),
        '<div class="pages"><a href="a.html">1</a><b>2</b><a href="c.html">3</a><a href="d.html">4</a></div>',
        '<p><a href="a.html">[1]</a> [2] <a href="c.html">[3]</a></p>',
        '<p><a href="a.html">1</a> | 2 | <a href="c.html">3</a> | <a href="d.html">4</a></p>',
        '<p>Pages: 1 <a href="c.html">2</a> <a href="d.html">3</a></p>',
        '<ul><li><a href="a.html">1</a><li class="active"><a href="#">2</a><li><a href="c.html">3</a></ul>',
        '<p><a href="a.html">1</a><a href="b.html">2</a><a href="c.html">3</a><a href="z.html">»</a></p>',
        '<div class="pager"><a href="a.html">«</a> <a href="c.html">»</a></div>',
        '<div class="pager"><a href="a.html">‹</a><a href="c.html">›</a><a href="z.html">»</a></div>',
        '<a href="c.html"><img src="/i/r.gif" alt="下一页"></a>',
        '<a href="a.html"><img src="/i/prev.gif"></a><a href="c.html"><img src="/i/next.gif"></a>',
        '<ul class="pagination"><li><a href="c.html"><i class="fa fa-angle-right"></i></a></ul>',
        '<ul class="pagination"><li class="next"><a href="c.html"><svg></svg></a></ul>',
        '<a href="c.html" aria-label="Next page"></a>',
        """<a href="javascript:void(0)" onclick="location.href='c.html'">下一页</a>""",
        '<base href="/news/x/"><a href="../c.html#top">Next</a>',
        '<div class="carousel"><a href="slide.html">Next</a></div><a href="c.html" class="next">›</a>',
    ],
)  # fmt: skip
def test_finds_the_next_page(html):
    assert find_next(parse(html), HERE) == "http://site.test/news/c.html"


@pytest.mark.parametrize(
    "html",
    [
        '<a href="a.html">上一页</a><span>下一页</span>',
        '<li class="next disabled"><a href="c.html">Next</a></li>',
        '<a href="c.html" aria-disabled="true">Next</a>',
        '<a href="b.html">下一页</a>',
        '<a href="#">下一页</a>',
        '<a href="javascript:go(3)">下一页</a>',
        """<a onclick="location.href='list?p=' + n">下一页</a>""",
        '<a href="c.html">下一篇：春茶开采</a>',
        '<p>下一篇：<a href="c.html" class="next">春茶开采</a></p>',
        '<link rel="next" href="c.html"><a rel="next" href="c.html">How the harvest went this year</a>',
        '<nav class="post-navigation"><a rel="next" class="next" href="c.html">Next</a></nav>',
        '<a href="c.html">Next post</a>',
        '<div class="pager"><a href="z.html">1</a><a href="a.html">2</a><b>3</b><a href="a.html">下一页</a></div>',
        '<h3>News <a href="/more">更多</a></h3><a href="/about">»</a>',
        '<a href="http://other.test/">Next</a>',
        '<li><a href="/t/1">A long thread about the harvest</a> <a href="/t/1?page=2">2</a> <a href="/t/1?page=3">3</a>',
        '<table class="calendar"><tr><td>1</td><td><a href="/2024/05/02">2</a></td><td>3</td></tr></table>',
        '<table><tr><td>1</td><td><a href="/team/7">Rovers</a></td><td><a href="/goals/7">2</a></td></tr></table>',
    ],
)
def test_finds_none(html):
    assert find_next(parse(html), HERE) is None


def test_the_address_decides_where_words_do_not():
    html = '<a href="/page/4/">« Previous Entries</a> <a href="/page/2/">Next Entries »</a>'
    assert find_next(parse(html), "http://site.test/page/3/") == "http://site.test/page/4/"
    assert find_next(parse('<link rel="next" href="?page=2">'), HERE) == f"{HERE}?page=2"


def test_numbers_that_do_not_mark_the_first_page():
    html = "".join(f'<a href="?per_page=40&page={n}">{n + 1}</a>' for n in range(3))
    assert find_next(parse(html), f"{HERE}?per_page=40") == f"{HERE}?per_page=40&page=1"


def test_a_site_may_number_its_pages_downwards():
    html = '<a href="index_9.htm">上页</a><a href="index_7.htm">下页</a>'
    assert find_next(parse(html), "http://site.test/index_8.htm") == "http://site.test/index_7.htm"


def test_more_after_a_long_list():
    rows = "<li><a href='/x'>A headline that is long enough to be one</a></li>" * 20
    assert find_next(parse(f"<ul>{rows}<li><a href='/n2'>More</a></ul>"), HERE) == "http://site.test/n2"


def test_a_query_is_sent_in_the_pages_encoding():
    page = parse('<meta charset="gbk"><a href="?q=茶&p=2">下一页</a>'.encode("gbk"))
    assert find_next(page, HERE) == f"{HERE}?q=%B2%E8&p=2"


WRITTEN_OUT = r"""var currentPage = %d; var nextPage = currentPage + 1; var countPage = 3;
document.write("<a href=\"index" + "_" + nextPage + "." + "html\">下一页</a>");"""


@pytest.mark.parametrize(
    ("script", "following"),
    [
        ('createPageHTML(3, 0, "index", "html");', "index_1.html"),
        ("createPageHTML('3', '1', 'default', 'shtml', 'x', 45)", "default_2.shtml"),
        ('createPageHTML(3, 2, "index", "html");', None),
        ("createPageHTML('page_div', 3, 2, 'list', 'shtml', 45);", "list_3.shtml"),
        ("createPageHTML('page_div', 3, 3, 'list', 'shtml', 45);", None),
        (WRITTEN_OUT % 1, "index_2.html"),
        (WRITTEN_OUT % 2, None),
    ],
)
def test_pagers_that_a_script_writes(script, following):
    found = find_next(parse(f"<div><script>{script}</script></div>"), HERE)
    assert found == (following and f"http://site.test/news/{following}")

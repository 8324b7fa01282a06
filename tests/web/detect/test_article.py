import pytest
from support.layouts import framed, hanzi, repeat, words

from windrow.web.detect.article import ArticleReader, read_article
from windrow.web.failure import PageFault
from windrow.web.pages import Page

BODY = "<p>2019年1月5日，" + hanzi(1, 40) + "。</p>" + repeat(4, lambda n: f"<p>{hanzi(n + 2, 40)}。</p>")


def chinese(byline, body=BODY):
    html = f"""<html><head><title>春茶提前开采_农业动态_某市人民政府</title></head><body>
    <div class="top"><h1>某市人民政府</h1>今天是2027年1月3日</div>
    <div class="main"><div class="tit">春茶提前开采</div><div class="info">{byline}</div>
    <div class="content">{body}</div><p>责任编辑：赵明</p></div><footer>版权所有 2001-01-01</footer></body></html>"""
    return read_article(Page("http://site.test/a.html", html))


@pytest.mark.parametrize(
    ("byline", "author"),
    [
        ("发布时间：2024-03-20 09:15 来源：农业局 作者：林青 浏览次数：12", "林青"),
        (
            "<span>2024年3月20日</span><span>作者：<a href='/u'>林青 王岚</a></span><span>编辑：赵明</span>",
            "林青 王岚",
        ),
        ("2024/3/20 文/林青", "林青"),
        ("2024.03.20 本报记者 欧阳青", "欧阳青"),
        ("作者： 来源：农业局 日期：2024-03-20", None),
        ("作者：佚名 更新：2025-01-01 发布日期：2024-03-20", None),
    ],
)
def test_chinese_bylines(byline, author):
    article = chinese(byline)
    assert article[:3] == ("春茶提前开采", "2024-03-20", author)
    assert hanzi(5, 40) in article.text
    assert "版权所有" not in article.text


def test_a_reporter_named_in_the_first_sentence():
    assert chinese("2024-03-20", f"<p>本报讯（记者林青）{hanzi(9, 30)}。</p>{BODY}").author == "林青"


def test_an_english_article():
    html = framed(
        '<article><h1>An early harvest</h1><p class="byline">By <a rel="author">Ann Reed</a></p>'
        f'<time datetime="2024-03-20">March 20, 2024</time>{repeat(5, lambda n: f"<p>{words(n, 50)}.</p>")}</article>'
    )
    article = read_article(Page("http://site.test/", html))
    assert article[:3] == ("An early harvest", "2024-03-20", "Ann Reed")
    assert words(4, 50) in article.text


@pytest.mark.parametrize("html", ["", "<p>访问过于频繁，请稍后再试</p>"])
def test_a_fetched_page_without_an_article_fails(html):
    with pytest.raises(PageFault, match="no article"):
        ArticleReader().rows(Page("http://site.test/", html, fetched=1.0))


def old_site(body, marked):
    menu = "".join(
        f'<li><a href="/{n}">{name}</a></li>' for n, name in enumerate(["首页", "政务公开", "办事服务"])
    )
    html = f"""<html><head><title>关于春茶提前开采的通知-某市农业局</title></head><body><div><ul>{menu}</ul></div>
    <table><tr><td class="bt">关于春茶提前开采的通知</td></tr><tr><td>发布日期：2024-03-20 作者：林青</td></tr>
    <tr><td><div class="{"TRS_Editor" if marked else "x"}">{body}</div></td></tr>
    <tr><td>【<a href="javascript:print()">打印本页</a>】【<a href="#">关闭窗口</a>】</td></tr></table></body></html>"""
    return read_article(Page("http://site.test/a.html", html))


@pytest.mark.parametrize("marked", [True, False])
def test_a_page_laid_out_in_a_table_keeps_its_paragraphs(marked):
    paragraphs = [hanzi(n, 80) + "。" for n in range(4)]
    article = old_site("".join(f"<p>{each}</p>" for each in paragraphs), marked)
    assert article == ("关于春茶提前开采的通知", "2024-03-20", "林青", "\n".join(paragraphs))


def test_a_short_notice_is_not_padded_with_menus_and_keeps_its_table():
    assert old_site("<p>详见附件。</p>", marked=True).text == "详见附件。"
    assert not old_site('<img src="scan.jpg">', marked=True).text
    table = "<table><tr><td>品种</td><td>产量</td></tr><tr><td>龙井</td><td>12</td></tr></table>"
    assert "| 龙井 | 12 |" in old_site(BODY + table, marked=True).text


@pytest.mark.parametrize(
    "around", ["<div>{}</div>", "<article>{}</article>", '<div class="content">{}</div>']
)
def test_a_box_in_the_text_is_kept(around):
    box = f"<table><caption>{hanzi(20, 30)}。</caption><tr><td><b>注</b>{hanzi(21, 30)}。</td></tr></table>"
    html = f"<html><head><title>通知</title></head><body>{around.format(BODY * 3 + box + BODY)}</body></html>"
    text = read_article(Page("http://site.test/", html)).text
    assert hanzi(20, 30) in text and hanzi(21, 30) in text and "|" not in text

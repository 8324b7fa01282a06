"""News articles, which a list, a sitemap and a feed all lead to."""

from datetime import UTC, datetime
from email.utils import format_datetime

from windrow.practice.companies import company
from windrow.practice.pages import Reply, Request, Route, page

_EVENTS = ("新厂房投入使用", "发布年度报告", "启动校园招聘", "完成设备改造", "设立研发中心", "开通新的线路")
_AUTHORS = ("林晓禾", "周远川", "许云岚")
NUMBERS = range(1, len(_EVENTS) + 1)
_SITEMAP = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'


def title(number: int) -> str:
    return company(number).name + _EVENTS[number - 1]


def _time(number: int) -> datetime:
    return datetime(2025, 3, number * 4, 8, tzinfo=UTC)


def _index(request: Request) -> Reply:
    items = (
        f'<div class="item"><a href="{n}.html">{title(n)}</a><span>{_time(n):%Y-%m-%d}</span></div>'
        for n in NUMBERS
    )
    return page("企业新闻", "".join(items))


def _article(request: Request, text: str) -> Reply | None:
    number = int(text)
    if number not in NUMBERS:
        return None
    subject = company(number)
    content = f"""<article class="card">
<p class="meta"><time>{_time(number):%Y-%m-%d}</time>
<span class="author">作者：{_AUTHORS[number % len(_AUTHORS)]}</span></p>
<p>本站{subject.city}消息，{title(number)}。公司负责人说，这项工作前后准备了{number + 5}个月，
各部门都抽调了人手，进度比原定计划略有提前。</p>
<p>这家公司成立于{subject.founded}，注册资金{subject.capital}元，办公地点在{subject.address}。
近几年订单稳步增加，员工已有{number * 37 + 60}人，其中大半来自本地。</p>
<p>谈到下一步的打算，负责人表示会先把现有的业务做扎实，再根据客户的反馈，考虑是否向周边城市发展。</p>
</article>"""
    return page(title(number), content)


def _xml(markup: str, kind: str = "application/xml") -> Reply:
    return Reply(f'<?xml version="1.0" encoding="UTF-8"?>\n{markup}'.encode(), kind)


def _sitemaps(request: Request) -> Reply:
    parts = (f"<sitemap><loc>{request.site}/sitemap-{part}.xml</loc></sitemap>" for part in (1, 2))
    return _xml(f"<sitemapindex {_SITEMAP}>{''.join(parts)}</sitemapindex>")


def _sitemap(request: Request, part: str) -> Reply:
    entries = (
        f"<url><loc>{request.site}/news/{n}.html</loc><lastmod>{_time(n):%Y-%m-%d}</lastmod></url>"
        for n in (NUMBERS[:3] if part == "1" else NUMBERS[3:])
    )
    return _xml(f"<urlset {_SITEMAP}>{''.join(entries)}</urlset>")


def _feed(request: Request) -> Reply:
    items = (
        f"<item><title>{title(n)}</title><link>{request.site}/news/{n}.html</link>"
        f"<pubDate>{format_datetime(_time(n))}</pubDate></item>"
        for n in reversed(NUMBERS)
    )
    about = f"<title>企业新闻</title><link>{request.site}/news/</link><description>均为虚构</description>"
    return _xml(f'<rss version="2.0"><channel>{about}{"".join(items)}</channel></rss>', "application/rss+xml")


ENTRANCES = [
    ("/news/", "新闻 · news articles"),
    ("/sitemap.xml", "站点地图 · their sitemap"),
    ("/feed.xml", "订阅源 · their feed"),
]
ROUTES: list[Route] = [
    ("/news/", _index),
    (r"/news/(\d{1,9})\.html", _article),
    (r"/sitemap\.xml", _sitemaps),
    (r"/sitemap-([12])\.xml", _sitemap),
    (r"/feed\.xml", _feed),
]

from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.web._crawl_step import CrawlStep


class Crawl(CrawlStep):
    about = About(
        label=Text("Crawl a site", "遍历网站"),
        help=Text(
            "Follows links, breadth first, from each row's address, which may also be a sitemap, a feed or a "
            "robots.txt. Each page is fetched once, and each detail page gives a row, in no fixed order.",
            "从每行的网址出发，按广度优先跟随链接；起点也可以是站点地图、订阅源或 robots.txt。"
            "每个页面只抓取一次，每个详情页生成一行，顺序不固定。",
        ),
        main="url",
        example=Example(
            'crawl: {url: "${site}/list/{n}.html", follow: /list/, detail: /company/200}',
            before=[{"n": "1"}],
            after=[{"n": "1", "page_url": "${site}/company/200.html"}],
        ),
    )

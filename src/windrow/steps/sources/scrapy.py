from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.spider_source import SpiderSource

_SPIDER = """import scrapy


class Cities(scrapy.Spider):
    name = "cities"
    start_urls = ["data:text/html,<li>Wuhan<li>Xiamen"]

    def parse(self, response):
        for name in response.css("li::text").getall():
            yield {"city": name}
"""


class Scrapy(SpiderSource):
    about = About(
        label=Text("Scrapy spider", "Scrapy 爬虫"),
        help=Text(
            "Runs a spider of an unchanged Scrapy project, and yields its items. A crash loses and repeats "
            'none. It needs the extra "scrapy".',
            "原样运行 Scrapy 项目中的爬虫，输出其条目。即使崩溃也不丢失、不重复。需要可选组件“scrapy”。",
        ),
        example=Example(
            "scrapy: {project: ., spider: cities}",
            before=None,
            after=[{"city": "Wuhan"}, {"city": "Xiamen"}],
            files={
                "scrapy.cfg": "[settings]\ndefault = settings\n",
                "settings.py": 'SPIDER_MODULES = ["cities"]\n',
                "cities.py": _SPIDER,
            },
        ),
    )

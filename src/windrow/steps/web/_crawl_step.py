"""A step that follows links. The engine keeps its frontier, by the rules that are set here."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, model_validator

from windrow.language import tr
from windrow.steps.options import OneOrMore, option
from windrow.steps.runtime import Context
from windrow.steps.web._request_step import PageRequest
from windrow.steps.web._selector import SelectorText
from windrow.steps.web._sending import Sending
from windrow.web import urls
from windrow.web.messages import FetchSpec


def _pattern(text: str) -> str:
    try:
        re.compile(f"(?:{text})")
    except re.error as error:
        raise ValueError(
            tr(f'"{text}" is not a valid pattern: {error}', f"“{text}”不是有效的正则表达式：{error}")
        ) from None
    return text


def _domain(text: str) -> str:
    """People also paste an address, or add a port."""
    return urls.origin(urls.normalise(text if "://" in text else f"http://{text.lstrip('*.')}")).host


UrlPatterns = OneOrMore[Annotated[str, AfterValidator(_pattern)]] | None


class CrawlStep(PageRequest, Sending):
    request_tag = "Crawler"

    follow: UrlPatterns = option(
        "Patterns of the list pages, whose links are followed. By default, every page's are.",
        "列表页",
        "列表页网址的正则表达式，这些页面上的链接会被跟随。默认跟随所有页面上的链接。",
        default=None,
    )
    detail: UrlPatterns = option(
        "Patterns of the pages that give a row. By default, every page does.",
        "详情页",
        "要生成行的页面网址的正则表达式。默认每个页面都生成一行。",
        default=None,
    )
    exclude: UrlPatterns = option(
        "Patterns of addresses to leave alone.", "排除", "不抓取的网址的正则表达式。", default=None
    )
    links: SelectorText | None = option(
        "Follow only the links that this selector finds, or that lie inside what it finds.",
        "链接范围",
        "只跟随此选择器选中的链接，或选中区域内的链接。",
        default=None,
    )
    depth: int | None = option(
        "The most links to follow in a row from an entry.",
        "深度",
        "从起点起最多连续跟随几层链接。",
        default=None,
        ge=0,
    )
    domains: OneOrMore[Annotated[str, AfterValidator(_domain)]] | None = option(
        "The domains to stay in, with their subdomains. By default, the entry's.",
        "域名范围",
        "只在这些域名及其子域名内抓取。默认是起点的域名。",
        default=None,
    )
    max_pages: int | None = option(
        "The most pages to fetch.", "最多页数", "最多抓取的页面数。", default=None, ge=1
    )
    only_new: bool = option(
        "Skip the detail pages whose rows an earlier run stored.",
        "只要新的",
        "跳过之前的运行已保存过的详情页。",
        default=False,
    )

    @model_validator(mode="after")
    def _knows_its_details(self) -> Self:
        if self.only_new and not self.detail:
            raise ValueError(tr('"only_new" needs "detail".', "使用“only_new”时须设置“detail”。"))
        return self

    def skips_repeats(self) -> bool:
        return True

    def incremental(self) -> bool:
        return self.only_new

    def patterns(self) -> list[list[str]]:
        return [self.follow or [], self.detail or [], self.exclude or []]

    def doubt(self) -> str | None:
        return None if self.only_new else tr('No page matched "detail".', "没有页面符合“detail”。")

    def pages_per_row(self, requests: int) -> int:
        return requests

    def sample_options(self, requests: int) -> dict[str, Any]:
        return super().sample_options(requests) | {"max_pages": min(self.max_pages or requests, requests)}

    def remembers_across(self, column: str) -> bool:
        return True  # a page gives a row only for the first entry that leads to it

    def reads_own_answers(self) -> bool:
        return True

    def spec(self, context: Context) -> FetchSpec:
        spec = super().spec(context)
        spec.visitor = ("windrow.web.visitors.crawling:Crawler", [self.patterns(), self.links])
        return spec

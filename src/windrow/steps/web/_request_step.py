"""Steps that make a request for each row. The engine paces, retries and orders; a `Visitor` does each."""

from collections.abc import Collection, Mapping
from typing import Any, ClassVar, Self

from pydantic import model_validator

from windrow.flow import plugins
from windrow.flow.template import Template
from windrow.language import tr
from windrow.steps.base import Step
from windrow.steps.options import Columns, Name, option
from windrow.steps.powers import Powers
from windrow.steps.runtime import Context, Site
from windrow.steps.web._http import Http, read_cookies, template_parts
from windrow.steps.web._selector import RowSelectorText
from windrow.steps.web._tokens import token_columns
from windrow.web.http.request import fill_url
from windrow.web.messages import FetchSpec
from windrow.web.parse.row_selectors import columns_of
from windrow.web.urls import normalise

_SAMPLED_PAGES = 3  # of each pager


class RequestStep(Http, Step):
    makes_requests = True
    address_options: ClassVar[tuple[str, ...]] = ("url",)
    # Stored with each answer, to tell apart the ways of requesting one address. It may never change.
    request_tag: ClassVar[str] = "Visitor"
    # Its answers become files. Each task is told the name by which the row's page links to its address.
    saves_files: ClassVar[bool] = False

    url: Template = option("The address.", "网址", "要请求的网址。", default="{url}", validate_default=True)

    @model_validator(mode="after")
    def _fixed_address_is_one(self) -> Self:
        if self.url.text.isidentifier():
            word = self.url.text
            raise ValueError(
                tr(
                    f'"{word}" is not a web address. For the column, write "{{{word}}}".',
                    f"“{word}”不是网址。如指列名，请写“{{{word}}}”。",
                )
            )
        if not self.url.columns:
            fill_url(template_parts(self.url), {})
        return self

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        if "url" not in options:
            yield "host", "{url}"
        yield from super().needed_powers(options)

    def trusted_sites(self) -> list[str]:
        return [*(self.trust or ()), *([normalise(self.login.url)] if self.login else [])]

    def adjustable(self) -> Collection[str]:
        return Http.model_fields

    def may_change_column(self, name: str) -> bool:
        return name in ("page_url", self.text_column())

    def remembers_across(self, column: str) -> bool:
        return False

    def pages_per_row(self, requests: int) -> int:
        """The most pages that one row leads to in a sample, which may take `requests` in all."""
        return 1

    def sample_options(self, requests: int) -> dict[str, Any]:
        return {"retries": min(self.retries, 1)}

    def reads_beyond_url(self) -> bool:
        """Whether anything but the address differs from row to row."""
        return bool(self.model_copy(update={"url": Template("")}).reads(0))

    def reads_own_answers(self) -> bool:
        """Whether its rows depend on what the site says, even if no later step reads the pages."""
        return self.text_column() is not None

    def only_asks(self) -> bool:
        """Whether its requests are of a kind that changes nothing on the site."""
        return True

    def sends_password(self) -> bool:
        return False

    def token_columns(self) -> Mapping[str, bool]:
        read = self.reads(0)  # a pager's {page} is no column
        return {name: certain for name, certain in token_columns(self).items() if name in read}

    def text_column(self) -> str | None:
        """Where each visit's `text` goes."""
        return None

    def spec(self, context: Context) -> FetchSpec:
        headers = dict(self.headers)
        fixed_cookies = "cookie" in headers and not headers["cookie"].columns
        cookies = read_cookies(headers.pop("cookie").render()) if fixed_cookies else {}
        return FetchSpec(
            url=template_parts(self.url),
            headers={name: template_parts(value) for name, value in headers.items()},
            cookies=cookies | self.cookies,
            proxies=self.proxy or [],
            timeout=self.timeout,
            max_bytes=int(self.max_mb * 1e6),
            robots=self.robots,
            verify=self.verify,
            old_tls=self.old_tls,
            hooks=[(plugins.find(name), options) for name, options in self.hooks.items()],
            login=self.login.plain() if self.login else None,
        )


class PageRequest(RequestStep):
    """A request whose answer is a page, which is attached to the row."""

    expect: str | None = option(
        "A selector or a text that every good page has. A page without it is tried again, then fails.",
        "应有内容",
        "正常页面必定含有的选择器或文字。缺少它的页面会重试，仍缺少则算作失败。",
        default=None,
    )
    into: Name | None = option(
        "A name for the page, by which a later step can read it after other fetches.",
        "页面名称",
        "给页面起名，以便再次抓取之后，后面的步骤仍能读取它。",
        default=None,
    )
    text_into: Name | None = option(
        "A column for the page's whole source.", "源码列", "把页面的完整源码写入此列。", default=None
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        made = inputs[0].plus("page_url", *filter(None, [self.text_into]))
        return Columns(made.names, made.open, made.pages | {"", self.into or ""})

    def text_column(self) -> str | None:
        return self.text_into

    def spec(self, context: Context) -> FetchSpec:
        spec = super().spec(context)
        spec.expect, spec.with_text = self.expect, self.text_into is not None
        return spec


class PagedRequest(PageRequest):
    """A page, and those that its pager leads to: one row each."""

    next: RowSelectorText | None = option(
        'The selector of the next page\'s link, or "auto" to find it.',
        "下一页",
        "“下一页”链接的选择器；填 auto 则自动查找。",
        default=None,
    )
    max_pages: int | None = option(
        "The most pages to take from one pager.", "最多页数", "每次翻页最多抓取的页数。", default=None, ge=1
    )
    total: RowSelectorText = option(
        'The selector of the list\'s own count of records or pages, "auto" to find it, or "none". '
        "A run that reads fewer is not complete.",
        "总数",
        "网站给出的总条数或总页数的选择器；auto 为自动查找，none 为不核对。少于总数则运行不完整。",
        default="auto",
    )

    def selector_columns(self) -> list[str]:
        return columns_of([self.next, self.total])

    def has_pager(self) -> bool:
        return bool(self.next)

    def reads_own_answers(self) -> bool:
        return self.has_pager() or super().reads_own_answers()

    def pages_per_row(self, requests: int) -> int:
        return _SAMPLED_PAGES if self.has_pager() else 1

    def sample_options(self, requests: int) -> dict[str, Any]:
        most = self.pages_per_row(requests)
        return super().sample_options(requests) | {"max_pages": min(self.max_pages or most, most)}

    def spec(self, context: Context) -> FetchSpec:
        spec = super().spec(context)
        spec.next, spec.max_pages, spec.delay = self.next, self.max_pages, self.pace()[1]
        spec.total = self.total
        return spec

from typing import Annotated, Self

from pydantic import BeforeValidator, model_validator

from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Example
from windrow.steps.options import Options, option
from windrow.steps.runtime import Context
from windrow.steps.web._http import template_parts
from windrow.steps.web._request_step import PagedRequest
from windrow.steps.web._selector import SelectorText
from windrow.steps.web._sending import Sending
from windrow.steps.web._split import Splits, plain_splits
from windrow.web import messages
from windrow.web.parse.paging import PAGE_VALUE
from windrow.web.splits import whole_of


class Paging(Options):
    start: str | None = option(
        "The first value of {page}: by default 1, or nothing for a cursor.",
        "起始值",
        "{page} 的第一个值：默认为 1，使用游标时默认为空。",
        default=None,
    )
    step: int = option(
        "What to add for each page: 1 for page numbers, the page size for offsets.",
        "步长",
        "每翻一页增加的值：页码为 1，偏移量为每页条数。",
        default=1,
    )
    cursor: SelectorText | None = option(
        "Take the next {page} from the response by this selector, instead of counting.",
        "游标",
        "不再计数，而是用此选择器从响应中取得下一个 {page}。",
        default=None,
    )
    more: SelectorText | None = option(
        "Go on only while this selector finds something other than false or 0.",
        "还有更多",
        "仅当此选择器找到内容（且不是 false 或 0）时继续翻页。",
        default=None,
    )

    @model_validator(mode="after")
    def _countable(self) -> Self:
        if not self.cursor and not (self.step and (self.start or "1").removeprefix("-").isdecimal()):
            raise ValueError(
                tr("Counting needs a whole start and a step.", "计数翻页的起始值须为整数，步长不能为 0。")
            )
        return self

    def plain(self) -> messages.Paging:
        first = (self.start or "") if self.cursor else int(self.start or 1)
        return messages.Paging(first, self.step, self.cursor, self.more)


class Fetch(PagedRequest, Sending):
    about = About(
        label=Text("Fetch", "抓取网页"),
        help=Text(
            "Requests each row's address, attaches the page to the row and adds the column page_url. "
            "A pager gives one row for each page. Settings of the flow's http section may be overridden.",
            "请求每行的网址，把页面附在该行上，并添加 page_url 列。"
            "翻页时每页一行。可在此覆盖流程中 http 的任何设置。",
        ),
        main="url",
        example=Example(
            'fetch: {url: "${site}/list/{n}.html", next: a.next, max_pages: 2}',
            before=[{"n": "1"}],
            after=[
                {"n": "1", "page_url": "${site}/list/1.html"},
                {"n": "1", "page_url": "${site}/list/2.html"},
            ],
        ),
    )

    address_options = ("url", "form_page")

    paging: (
        Annotated[Paging, BeforeValidator(lambda given: {} if given in ("true", True) else given)] | None
    ) = option(
        "Page by number, offset or cursor: {page} in the address or body takes each value in turn, "
        "until a page is empty, repeats or is not found.",
        "按参数翻页",
        "按页码、偏移量或游标翻页：网址或请求体中的 {page} 依次取值，直到页面为空、重复或不存在。",
        default=None,
    )
    split: Splits | None = option(
        "For a site that shows only a search's first pages: what to split it by, in order. "
        "NAME: [values] fills in {NAME}; NAME: {from, to}, numbers or dates, {NAME_from} and {NAME_to}.",
        "拆分搜索",
        "网站只显示搜索结果的前几页时，依次按这些条件拆分。"
        "“名称: [各个值]”填入 {名称}；“名称: {from, to}”（数字或日期）填入 {名称_from} 和 {名称_to}。",
        default=None,
    )
    form_page: Template | None = option(
        'The page that has the form. It is opened for each row, to get "form_tokens". '
        "Rows then go one at a time, since a site may accept only its newest token.",
        "表单所在页",
        "表单所在的页面。每行都会先打开它，以取得“form_tokens”。有的网站只认最新的令牌，因此各行依次处理。",
        default=None,
    )
    form_tokens: list[str] | None = option(
        'The hidden fields of "form_page" that are sent with "form", as that page has them.',
        "表单令牌",
        "“form_page”上的这些隐藏字段会按页面给出的值随“form”一起发送。",
        default=None,
    )
    only_changed: bool = option(
        "Drop the rows whose page has not changed since an earlier run stored them.",
        "只要有变化的",
        "页面与之前的运行保存该行时相同，则丢弃该行。",
        default=False,
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.next and self.paging:
            raise ValueError(tr('Give "next" or "paging", not both.', "“next”和“paging”只能选其一。"))
        if (self.form_page or self.form_tokens) and None in (self.form_page, self.form_tokens, self.form):
            raise ValueError(
                tr(
                    '"form_page" and "form_tokens" need each other, and "form".',
                    "“form_page”和“form_tokens”须同时填写，并且需要“form”。",
                )
            )
        if self.only_changed and (self.next or self.paging):
            raise ValueError(tr('A pager cannot use "only_changed".', "翻页时不能使用“only_changed”。"))
        if self.paging and PAGE_VALUE not in super().reads(0):
            raise ValueError(
                tr(
                    '"paging" needs {page} in the address or the body.',
                    "使用“paging”时，网址或请求体中须含 {page}。",
                )
            )
        if self.split and not self.has_pager():
            raise ValueError(tr('"split" needs "next" or "paging".', "“split”须与“next”或“paging”同用。"))
        for name in whole_of(plain_splits(self.split)):
            if name not in super().reads(0) or (self.paging and name == PAGE_VALUE):
                raise ValueError(
                    tr(
                        f'"split" needs {{{name}}} in the address or the body.',
                        f"使用“split”时，网址或请求体中须含 {{{name}}}。",
                    )
                )
        return self

    def reads(self, input: int) -> list[str]:
        own = [*whole_of(plain_splits(self.split)), *([PAGE_VALUE] if self.paging else [])]
        return [name for name in super().reads(input) if name not in own]

    def incremental(self) -> bool:
        return self.only_changed

    def pace(self) -> tuple[int, float]:
        at_once, delay = super().pace()
        return 1 if self.form_page else at_once, delay

    def has_pager(self) -> bool:
        return bool(self.next or self.paging)

    def spec(self, context: Context) -> messages.FetchSpec:
        spec = super().spec(context)
        spec.paging = self.paging.plain() if self.paging else None
        if self.form_page and self.form_tokens:
            spec.form_page, spec.form_tokens = template_parts(self.form_page), self.form_tokens
        if self.split:
            spec.split, spec.visitor = (
                plain_splits(self.split),
                ("windrow.web.visitors.splitter:Splitter", []),
            )
        spec.incremental = self.only_changed
        return spec

import codecs
from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from windrow.flow.template import Template
from windrow.flow.values import typed
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Step
from windrow.steps.options import Columns, Name, Options, option
from windrow.steps.runtime import Site
from windrow.steps.web._http import Http, read_cookies, template_parts
from windrow.steps.web._selector import SelectorText
from windrow.web import messages
from windrow.web.paging import PAGE_VALUE
from windrow.web.request import fill_url

Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"]


def _json_templates(node: Any) -> Any:
    if isinstance(node, dict):
        return {str(name): _json_templates(child) for name, child in node.items()}
    if isinstance(node, list):
        return [_json_templates(child) for child in node]
    value = typed(node)
    return Template(value) if isinstance(value, str) else value


def _plain_json(node: Any) -> Any:
    if isinstance(node, dict):
        return {name: _plain_json(child) for name, child in node.items()}
    if isinstance(node, list):
        return [_plain_json(child) for child in node]
    return {"$parts": template_parts(node)} if isinstance(node, Template) else node


def _known_encoding(name: str) -> str:
    try:
        found = codecs.lookup(name).name
    except LookupError:
        raise ValueError(tr(f'"{name}" is not an encoding.', f"“{name}”不是已知的编码。")) from None
    return "gb18030" if found in ("gb2312", "gbk") else found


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
        return messages.Paging(self.step, self.cursor, self.more)

    def first(self) -> str | int:
        return self.start or "" if self.cursor else int(self.start or 1)


class Fetch(Http, Step):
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

    url: Template = option("The address.", "网址", "要请求的网址。", default="{url}", validate_default=True)
    method: Annotated[Method, BeforeValidator(lambda name: str(name).upper())] | None = option(
        "By default GET, or POST when there is a body.",
        "请求方法",
        "默认 GET；有请求体时默认 POST。",
        default=None,
    )
    form: dict[str, Template] | None = option(
        "Fields to send as a form.", "表单", "以表单形式发送的字段。", default=None
    )
    json_body: Annotated[Any, BeforeValidator(_json_templates)] = option(
        "A value to send as JSON. Its texts are templates.",
        "JSON",
        "以 JSON 形式发送的值，其中的文字可引用列。",
        default=None,
        alias="json",
    )
    body: Template | None = option("A body to send as it is.", "请求体", "原样发送的请求体。", default=None)
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = option(
        "The encoding of what is sent in the query and the form, such as gbk. By default, UTF-8.",
        "发送编码",
        "查询参数和表单所用的编码，如 gbk。默认为 UTF-8。",
        default=None,
    )
    next: SelectorText | None = option(
        'The selector of the next page\'s link, or "auto" to find it.',
        "下一页",
        "“下一页”链接的选择器；填 auto 则自动查找。",
        default=None,
    )
    paging: (
        Annotated[Paging, BeforeValidator(lambda given: {} if given in ("true", True) else given)] | None
    ) = option(
        "Page by number, offset or cursor: {page} in the address or body takes each value in turn, "
        "until a page is empty, repeats or is not found.",
        "按参数翻页",
        "按页码、偏移量或游标翻页：网址或请求体中的 {page} 依次取值，直到页面为空、重复或不存在。",
        default=None,
    )
    max_pages: int | None = option(
        "The most pages to take from one pager.", "最多页数", "每次翻页最多抓取的页数。", default=None, ge=1
    )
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

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(body is not None for body in (self.form, self.json_body, self.body)) > 1:
            raise ValueError(
                tr('Give only one of "form", "json" and "body".', "“form”“json”“body”只能选其一。")
            )
        if self.next and self.paging:
            raise ValueError(tr('Give "next" or "paging", not both.', "“next”和“paging”只能选其一。"))
        if self.paging and PAGE_VALUE not in super().reads(0):
            raise ValueError(
                tr(
                    '"paging" needs {page} in the address or the body.',
                    "使用“paging”时，网址或请求体中须含 {page}。",
                )
            )
        if not self.url.columns:
            fill_url(template_parts(self.url), {})
        return self

    def reads(self, input: int) -> list[str]:
        return [name for name in super().reads(input) if not (self.paging and name == PAGE_VALUE)]

    def adjustable(self) -> Collection[str]:
        return Http.model_fields

    def repeatable(self) -> bool:
        return False

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        made = inputs[0].plus("page_url", *filter(None, [self.text_into]))
        return Columns(made.names, made.open, made.pages | {"", self.into or ""})

    def spec(self, *, first_hand: bool, hidden: dict[str, str]) -> messages.FetchSpec:
        headers = dict(self.headers)
        cookie = (
            headers.pop("cookie").render() if "cookie" in headers and not headers["cookie"].columns else ""
        )
        has_body = any(body is not None for body in (self.form, self.json_body, self.body))
        return messages.FetchSpec(
            url=template_parts(self.url),
            method=self.method or ("POST" if has_body else "GET"),
            headers={name: template_parts(value) for name, value in headers.items()},
            cookies=read_cookies(cookie) | self.cookies,
            form=None
            if self.form is None
            else {name: template_parts(text) for name, text in self.form.items()},
            json=_plain_json(self.json_body),
            body=template_parts(self.body) if self.body else None,
            encoding=self.encoding,
            proxies=self.proxy or [],
            timeout=self.timeout,
            max_bytes=int(self.max_mb * 1e6),
            robots=self.robots,
            verify=self.verify,
            first_hand=first_hand,
            next=self.next,
            paging=self.paging.plain() if self.paging else None,
            max_pages=self.max_pages,
            expect=self.expect,
            with_text=self.text_into is not None,
            hidden=hidden,
        )

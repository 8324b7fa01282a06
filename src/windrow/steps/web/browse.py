import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Example
from windrow.steps.options import OneOrMore, Options, option
from windrow.steps.runtime import Context
from windrow.steps.web._http import template_parts
from windrow.steps.web._request_step import PagedRequest
from windrow.steps.web._selector import RowSelectorText, SelectorText
from windrow.web.browser.program import find_browser
from windrow.web.messages import FetchSpec
from windrow.web.parse.row_selectors import column_of
from windrow.web.parse.selectors import compile_selector

_SECONDS = re.compile(r"\d{1,3}(?:\.\d+)?")


def _element(text: str) -> str:
    if text.startswith("$") or compile_selector(text).names_value:
        raise ValueError(tr(f'"{text}" must select an element.', f"“{text}”须选中一个元素。"))
    return text


Element = Annotated[SelectorText, AfterValidator(_element)]
RowElement = Annotated[
    RowSelectorText, AfterValidator(lambda text: text if column_of(text) else _element(text))
]


class Action(Options):
    wait: (
        Annotated[str, AfterValidator(lambda text: text if _SECONDS.fullmatch(text) else _element(text))]
        | None
    ) = option(
        "Wait until this element is visible, or this many seconds.",
        "等待",
        "等到此元素出现，或等待这么多秒。",
        default=None,
    )
    click: Element | None = option("Click this element.", "点击", "点击此元素。", default=None)
    type: Template | None = option(
        "Type this text, or choose it in a drop-down list.",
        "输入",
        "输入此文字，或在下拉框中选择它。",
        default=None,
    )
    into: Element | None = option("The field to type into.", "输入框", "要在其中输入的元素。", default=None)
    enter: bool = option("Press Enter after typing.", "回车", "输入后按回车键。", default=False)
    scroll: Element | None = option(
        'Scroll this element to its end; "body" is the page.',
        "滚动",
        "把此元素滚动到底；body 表示整个页面。",
        default=None,
    )
    times: Annotated[int, Field(ge=1, le=10_000)] | Literal["all"] | None = option(
        'The most clicks or scrolls; "all" is until nothing new comes. By default: 1 click, all scrolls.',
        "次数",
        "最多点击或滚动的次数；all 表示直到不再出现新内容。默认点击一次，滚动到底。",
        default=None,
    )

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        if sum(each is not None for each in (self.wait, self.click, self.type, self.scroll)) != 1:
            raise ValueError(
                tr(
                    'An action is one of "wait", "click", "type" and "scroll".',
                    "每个动作须是“wait”“click”“type”“scroll”之一。",
                )
            )
        if (self.type is None) != (self.into is None) or (self.enter and not self.into):
            raise ValueError(
                tr(
                    "Typing is written {type: text, into: selector}.",
                    "输入须写成 {type: 文字, into: 选择器}。",
                )
            )
        if self.times and not (self.click or self.scroll):
            raise ValueError(tr('"times" is for "click" and "scroll".', "“times”只用于“click”和“scroll”。"))
        return self

    def plain(self) -> dict[str, Any]:
        if self.wait and _SECONDS.fullmatch(self.wait):
            return {"kind": "pause", "seconds": float(self.wait)}
        if self.type:
            parts = template_parts(self.type)
            return {
                "kind": "type",
                "selector": self.into,
                "text": _as_text(self.type),
                "secret": any(kind == "secret" for kind, _ in parts),
                "enter": self.enter,
            }
        times = self.times or ("all" if self.scroll else 1)
        return {
            "kind": "wait" if self.wait else "click" if self.click else "scroll",
            "selector": self.wait or self.click or self.scroll,
            "times": None if times == "all" else times,
        }


def _as_text(template: Template) -> dict[str, Any]:
    """In JSON, a cell on its own would keep its type."""
    return {"$parts": [("typed", ""), *template_parts(template)]}


class Browse(PagedRequest):
    about = About(
        label=Text("Browse", "用浏览器打开"),
        help=Text(
            "Like fetch, but opens each address in Chrome, Edge or Chromium, so that its scripts run, "
            "and can wait, click, type and scroll. Far slower than fetch: try windrow discover first.",
            "与 fetch 相同，但用 Chrome、Edge 或 Chromium 打开网址，因此页面脚本会运行，"
            "还可以等待、点击、输入和滚动。比 fetch 慢得多，建议先试试 windrow discover。",
        ),
        main="url",
        example=Example(
            'browse: {url: "${site}/shop/search", actions: [{type: "{tea}", into: input}, {click: button}]}',
            before=[{"tea": "龙井"}],
            after=[{"tea": "龙井", "page_url": "${site}/shop/search"}],
        ),
    )

    request_tag = "BrowserVisitor"

    actions: OneOrMore[Action] | None = option(
        "What to do, in order, before the page is read.", "动作", "读取页面之前依次执行的动作。", default=None
    )
    next: RowElement | None = option(
        'The next page\'s link or button, or "auto" to find it. '
        "Waits and scrolls at the end of the actions run on each page.",
        "下一页",
        "“下一页”链接或按钮的选择器；填 auto 则自动查找。动作列表末尾的等待和滚动会在每一页重复执行。",
        default=None,
    )
    patience: float = option(
        "Seconds to wait for something new after a repeated click, a scroll or the next button.",
        "等待新内容",
        "重复点击、滚动或点击“下一页”之后，等待新内容出现的秒数。",
        default=3,
        gt=0,
        le=600,
    )
    block: OneOrMore[Annotated[str, Field(min_length=1)]] | None = option(
        "The page's requests whose address contains one of these texts are not made.",
        "屏蔽请求",
        "页面发出的请求，网址中含有其中任一文字的，一律不发送。",
        default=None,
    )

    def reads_beyond_url(self) -> bool:
        return True  # the worker fills in the address again, for its fragment

    def spec(self, context: Context) -> FetchSpec:
        find_browser()
        spec = super().spec(context)
        if spec.hooks:
            context.warn(tr("Hooks do not see a browser's requests.", "钩子对浏览器发出的请求不起作用。"))
        spec.visitor = "windrow.web.browser.visitor:BrowserVisitor", []
        spec.json = {
            "url": _as_text(self.url),
            "actions": [action.plain() for action in self.actions or ()],
            "patience": self.patience,
            "delay": self.delay or 0,
            "block": self.block or [],
        }
        return spec

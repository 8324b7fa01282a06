from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable
from windrow.steps.options import Name, OneOrMore, option
from windrow.steps.web._page_step import PageStep
from windrow.steps.web._selector import SelectorText
from windrow.web.parse.selectors import Extractor


class Extract(PageStep, Predictable):
    about = About(
        label=Text("Extract", "提取字段"),
        help=Text(
            "Picks fields from a page, or from a column of HTML, XML or JSON, by CSS, XPath or JSON path.",
            "用 CSS、XPath 或 JSON 路径，从页面或含 HTML、XML、JSON 的列中提取字段。",
        ),
        main="fields",
        example=Example(
            "extract: {column: html, each: li, fields: {name: b, price: i}, keep: []}",
            before=[{"html": "<ul><li><b>龙井</b><i>88</i></li><li><b>普洱</b></li></ul>"}],
            after=[{"name": "龙井", "price": "88"}, {"name": "普洱", "price": None}],
        ),
    )

    fields: dict[Name, SelectorText] = option(
        "A selector for each column. No match gives null.",
        "字段",
        "每列一个选择器。没有匹配时为空值。",
        min_length=1,
    )
    each: SelectorText | None = option(
        "One row for each match of this selector. Without it, one row for the page.",
        "每条记录",
        "此选择器每匹配一处生成一行。不填则每页一行。",
        default=None,
    )
    allow_empty: bool = option(
        "Accept pages on which nothing is found, which otherwise fail their row or leave the run incomplete.",
        "允许空页面",
        "接受什么也没提取到的页面；否则该行算作失败，或整次运行算作不完整。",
        default=False,
    )

    spaced: bool = option(
        "Trim each piece of an element's text, and put one space between them.",
        "文字间加空格",
        "把元素内的每段文字去掉两端空白，再用一个空格连接。",
        default=False,
        for_imports=True,
    )
    as_written: bool = option(
        "Give links, ::html and ::outer_html as the page's source spells them.",
        "保持原样",
        "链接、::html 和 ::outer_html 按页面源码原样给出。",
        default=False,
        for_imports=True,
    )
    unnest: OneOrMore[Annotated[str, Field(pattern=r"^[a-z][a-z0-9]*$")]] | None = option(
        "Tags, such as form, whose content counts as following them instead of lying inside them.",
        "展开的标签",
        "这些标签（如 form）的内容视为跟在它们后面，而不是位于其中。",
        default=None,
        for_imports=True,
    )

    @model_validator(mode="after")
    def _selectors_agree(self) -> Self:
        Extractor(self.each, self.fields)
        return self

    def reader(self) -> tuple[str, list[Any]]:
        return "windrow.web.parse.readers:FieldReader", [
            self.each,
            self.fields,
            self.allow_empty,
            self.spaced,
            self.as_written,
            self.unnest or [],
        ]

    def names(self) -> list[str]:
        return list(self.fields)

    def selectors(self) -> tuple[str | None, dict[str, str]]:
        return self.each, dict(self.fields)

    def doubt(self) -> str | None:
        if self.allow_empty:
            return None
        return tr(
            f'"{self.each}" matched nothing on any page.', f"“{self.each}”在所有页面上都没有匹配到内容。"
        )

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Step
from windrow.steps.options import Name, OneOrMore, option
from windrow.steps.web._page_step import PageStep
from windrow.steps.web._request_step import PagedRequest, PageRequest, RequestStep
from windrow.steps.web._selector import RowSelectorText
from windrow.web.parse import row_selectors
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

    fields: dict[Name, RowSelectorText] = option(
        'A selector for each column, or "{column}" for the one in that cell. No match gives null.',
        "字段",
        "每列一个选择器；写“{列名}”则使用该列中的选择器。没有匹配时为空值。",
        min_length=1,
    )
    each: RowSelectorText | None = option(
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
    keep_unmatched: bool | None = option(
        "With each: a page with no match keeps its row, with null fields. "
        "By default it does if it is a record's own page, and the matches are parts such as attachments.",
        "无匹配时保留该行",
        "配合 each：没有匹配的页面也保留其所在行，各字段为空值。"
        "默认在该页是某条记录的详情页、且匹配的是附件等组成部分时保留。",
        default=None,
    )

    add_new_except: list[Name] | None = option(
        "Each label or JSON key that a page has gets a column of its own, except these labels or paths. "
        "Windrow lists here what its sample pages had, so that a field first seen on a later page is kept.",
        "自动添加新字段，以下除外",
        "页面上的每个标签或 JSON 键都会自动成为一列，这里列出的标签或路径除外。"
        "Windrow 会在此列出样本页面已有的，这样后面的页面才出现的字段也不会丢失。",
        default=None,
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
        fixed = {name: text for name, text in self.fields.items() if not row_selectors.column_of(text)}
        Extractor(None if row_selectors.column_of(self.each) else self.each, fixed)
        if self.adds_columns() and self.selector_columns():
            raise ValueError(
                tr(
                    '"add_new_except" does not go with selectors that come from columns.',
                    "“add_new_except”不能与来自列的选择器一起使用。",
                )
            )
        return self

    @classmethod
    def options_to_rename(cls, options: Mapping[str, Any], old: str, new: str) -> dict[str, Any]:
        fields = options.get("fields")
        if not isinstance(fields, dict) or old not in fields or new in fields:
            return {}
        return {"fields": {new if name == old else name: each for name, each in fields.items()}}

    def selector_columns(self) -> list[str]:
        return row_selectors.columns_of([self.each, *self.fields.values()])

    def for_row(self, cells: Mapping[str, Any]) -> Self:
        each = row_selectors.for_row(self.each, cells)
        fields = row_selectors.fields_for_row(self.fields, cells)
        return self.model_copy(update={"each": each, "fields": fields})

    def keeps_unmatched(self) -> bool:
        return bool(self.keep_unmatched)

    def defaults_among(self, before: Sequence[Step], after: Sequence[Step]) -> dict[str, Any]:
        requests = [at for at, step in enumerate(before) if isinstance(step, PagedRequest)]
        if (
            self.keep_unmatched is not None
            or not self.each
            or self.keep == []
            or self.as_written
            or not requests
        ):
            return {}
        earlier, request, since = before[: requests[-1]], before[requests[-1]], before[requests[-1] + 1 :]
        if self.column or (isinstance(request, PagedRequest) and request.has_pager()):
            return {}
        listed = any(isinstance(step, PageStep) and step.selectors()[0] for step in earlier)
        read_as_record = any(isinstance(step, PageStep) and not step.selectors()[0] for step in since)
        # What later steps open as pages are records of their own, and what they save are attachments.
        users = [
            step for step in after if isinstance(step, RequestStep) and self.fields.keys() & step.reads(0)
        ]
        if any(isinstance(step, PageRequest) for step in users):
            return {}
        return (
            {"keep_unmatched": True} if (listed or users) and (read_as_record or (listed and users)) else {}
        )

    def reader(self) -> tuple[str, list[Any]]:
        given = [self.each, self.fields, self.allow_empty, self.spaced, self.as_written, self.unnest or []]
        if self.adds_columns():
            return "windrow.web.detect.newcomers:GrowingReader", [*given, self.add_new_except]
        return "windrow.web.parse.readers:FieldReader", given

    def adds_columns(self) -> bool:
        return self.add_new_except is not None

    def names(self) -> list[str]:
        return list(self.fields)

    def selectors(self) -> tuple[str | None, dict[str, str]]:
        return self.each, dict(self.fields)

    def accepts_any_page(self) -> bool:
        return self.allow_empty

    def doubt(self) -> str | None:
        if self.allow_empty:
            return None
        return tr(
            f'"{self.each}" matched nothing on any page.', f"“{self.each}”在所有页面上都没有匹配到内容。"
        )

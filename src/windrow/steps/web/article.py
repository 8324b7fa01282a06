from collections.abc import Mapping
from typing import Any

from pydantic import field_validator

from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable
from windrow.steps.options import Name, option
from windrow.steps.web._page_step import PageStep
from windrow.web.detect import article


class Article(PageStep, Predictable):
    about = About(
        label=Text("Article", "提取正文"),
        help=Text(
            "Finds the title, date, author and text of an article, on a page or in a column of HTML, "
            "without menus, comments and advertisements.",
            "从页面或含 HTML 的列中找出文章的标题（title）、日期（date）、作者（author）和正文（text），"
            "去掉菜单、评论和广告。",
        ),
        main="column",
        example=Example(
            "article: {column: html, keep: []}",
            before=[
                {
                    "html": "<h1>春茶开采</h1><div>2024年3月20日 作者：林青</div>"
                    "<article><p>今年的春茶比往年早了五天。</p></article>"
                }
            ],
            after=[
                {
                    "title": "春茶开采",
                    "date": "2024-03-20",
                    "author": "林青",
                    "text": "今年的春茶比往年早了五天。",
                }
            ],
        ),
    )

    into: list[Name] | None = option(
        "Other names for the four columns, in that order.",
        "输出列",
        "依次为标题、日期、作者和正文四列另取的名字。",
        default=None,
        min_length=4,
        max_length=4,
    )

    @field_validator("into")
    @classmethod
    def _distinct(cls, names: list[str] | None) -> list[str] | None:
        if names and len(set(names)) < len(names):
            raise ValueError(tr("The four names must differ.", "四个列名不能重复。"))
        return names

    @classmethod
    def options_to_rename(cls, options: Mapping[str, Any], old: str, new: str) -> dict[str, Any]:
        names = options.get("into")
        if not isinstance(names, list) or old not in names or new in names:
            return {}
        return {"into": [new if name == old else name for name in names]}

    def reader(self) -> tuple[str, list[Any]]:
        return "windrow.web.detect.article:ArticleReader", []

    def names(self) -> list[str]:
        return list(self.into or article.Article._fields)

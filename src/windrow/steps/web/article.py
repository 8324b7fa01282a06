from typing import Any

from windrow.language import Text
from windrow.steps.base import About, Example, Predictable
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

    def reader(self) -> tuple[str, list[Any]]:
        return "windrow.web.detect.article:ArticleReader", []

    def names(self) -> list[str]:
        return list(article.Article._fields)

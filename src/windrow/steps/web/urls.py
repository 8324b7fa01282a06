from collections.abc import Iterator
from typing import Any

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example, Predictable, Source
from windrow.steps.options import Columns, Name, OneOrMore, option
from windrow.steps.runtime import Chunk, Context, Site
from windrow.steps.web._http_types import Url


class Urls(Source, Predictable):
    about = About(
        label=Text("Addresses", "网址列表"),
        help=Text("Yields one row for each web address.", "每个网址生成一行。"),
        main="urls",
        example=Example(
            "urls: [https://example.com/a, https://example.com/b]",
            before=None,
            after=[{"url": "https://example.com/a"}, {"url": "https://example.com/b"}],
        ),
    )

    address_options = ("urls",)

    urls: OneOrMore[Url] = option("The addresses.", "网址", "一个或多个网址。")
    into: Name = option("The column that they go to.", "输出列", "网址写入的列。", default="url")

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return Columns((self.into,))

    def is_self_contained(self) -> bool:
        return True

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        if cursor is None:
            yield Chunk(pl.DataFrame({self.into: self.urls}), cursor=True)

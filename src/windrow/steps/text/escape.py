from typing import Literal
from urllib.parse import quote, quote_plus

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.options import option
from windrow.steps.runtime import Context
from windrow.steps.text._encoded import EncodedStep
from windrow.tables.frames import as_text
from windrow.tables.values.work import Work

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#x27;"}


class Escape(EncodedStep):
    about = About(
        label=Text("Escape", "HTML / URL 编码"),
        help=Text("Escapes a text for use in HTML or in a URL.", "把文字编码，以便放入 HTML 或网址。"),
        example=Example(
            "escape: {column: word, as: url, encoding: gbk}",
            before=[{"word": "苹果 a&b"}],
            after=[{"word": "%C6%BB%B9%FB%20a%26b"}],
        ),
    )

    kind: Literal["html", "url", "form"] = option(
        'The kind of escaping. "form" is "url" with + for a space.',
        "方式",
        "编码方式。form 与 url 相同，只是空格写成 +。",
        alias="as",
    )

    def compute(self, value: pl.Expr, dtype: pl.DataType, work: Work, context: Context) -> pl.Expr:
        text = as_text(value, dtype)
        if self.kind == "html":
            return text.str.replace_many(_ENTITIES)
        escaped = quote if self.kind == "url" else quote_plus
        safe = pl.when(text.str.contains("^[A-Za-z0-9_.~-]*$")).then(text)
        return work.otherwise(safe, text, lambda each: escaped(self.encoded(each), safe=""), pl.String)

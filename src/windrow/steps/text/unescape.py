import html
import re
from html.entities import html5
from typing import Literal
from urllib.parse import unquote

import polars as pl

from windrow.language import Text, tr
from windrow.steps.base import About, Example
from windrow.steps.options import option
from windrow.steps.runtime import Context
from windrow.steps.text._encoded import EncodedStep
from windrow.tables.frames import as_text
from windrow.tables.values.work import BadValue, Work

# As in a browser's attributes, the "&copy" of "?a=1&copy=2" is no entity.
_ENTITY = re.compile(r"&(#[0-9]{1,8}(?![0-9]);?|#[xX][0-9a-fA-F]{1,8};?|[A-Za-z0-9]++(?:;|(?!=)))")
_USUAL = {entity: html.unescape(entity) for entity in ("&amp;", "&lt;", "&gt;", "&quot;", "&#39;", "&nbsp;")}


class Unescape(EncodedStep):
    about = About(
        label=Text("Unescape", "HTML / URL 解码"),
        help=Text("Decodes HTML entities or a URL's % escapes.", "还原 HTML 字符实体或网址中的 % 编码。"),
        example=Example(
            "unescape: {column: title, as: html}",
            before=[{"title": "R&amp;D &#x4E2D;心"}],
            after=[{"title": "R&D 中心"}],
        ),
    )

    kind: Literal["html", "url", "form", "unicode"] = option(
        'The kind of escaping. "form" is "url" with + for a space. "unicode" is \\u4e2d.',
        "方式",
        "编码方式。form 与 url 相同，只是 + 表示空格。unicode 即 \\u4e2d 这种写法。",
        alias="as",
    )

    def compute(self, value: pl.Expr, dtype: pl.DataType, work: Work, context: Context) -> pl.Expr:
        text = as_text(value, dtype)
        if self.kind == "form":
            text = text.str.replace_all("+", " ", literal=True)
        decoders = {"html": ("&", _entities), "unicode": ("\\u", _code_units)}
        sign, decode = decoders.get(self.kind, ("%", self._percents))
        plain = pl.when(~text.str.contains(sign, literal=True)).then(text)
        if self.kind == "html":
            only_usual = text.str.contains(f"^(?:[^&]|{'|'.join(_USUAL)})*$")
            plain = pl.when(only_usual).then(text.str.replace_many(_USUAL))
        return work.otherwise(plain, text, decode, pl.String)

    def _percents(self, text: str) -> str:
        try:
            return unquote(text, self.encoding, errors="strict")
        except UnicodeError:
            raise BadValue(
                tr(
                    f'is not escaped in {self.encoding}. Set "encoding"; Chinese sites use utf-8 or gbk.',
                    f"不是按 {self.encoding} 编码的。请设置“encoding”，中文网站一般用 utf-8 或 gbk。",
                )
            ) from None


def _code_units(text: str) -> str:
    return re.sub(
        r"(?:\\u[0-9a-fA-F]{4})+",
        lambda found: bytes.fromhex(found[0].replace("\\u", "")).decode("utf-16-be", "replace"),
        text,
    )


def _entities(text: str) -> str:
    return _ENTITY.sub(
        lambda found: html.unescape(found[0]) if found[1][0] == "#" else html5.get(found[1], found[0]), text
    )

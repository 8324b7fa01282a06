from typing import Literal

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, CellStep, Example, Predictable
from windrow.steps.options import option
from windrow.steps.runtime import Context


class Trim(CellStep, Predictable):
    about = About(
        label=Text("Trim", "清除空白"),
        help=Text(
            "Removes white space, full-width and non-breaking spaces included, from both ends.",
            "去掉两端的空白，包括全角空格和不换行空格。",
        ),
        main="column",
        example=Example("trim: name", before=[{"name": "　青禾农业 "}], after=[{"name": "青禾农业"}]),
    )

    inner: Literal["keep", "collapse", "remove"] = option(
        "What to do with white space inside the text.",
        "中间的空白",
        "如何处理文字中间的空白。",
        default="keep",
    )

    def cell(self, value: pl.Expr, context: Context) -> pl.Expr:
        trimmed = value.str.strip_chars()
        if self.inner == "keep":
            return trimmed
        return trimmed.str.replace_all(r"\s+", " " if self.inner == "collapse" else "")

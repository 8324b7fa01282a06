from typing import Literal

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, CellStep, Example, Predictable
from windrow.steps.options import option
from windrow.steps.runtime import Context


class Case(CellStep, Predictable):
    about = About(
        label=Text("Letter case", "大小写"),
        help=Text("Changes letters to upper, lower or title case.", "转为大写、小写或单词首字母大写。"),
        example=Example(
            "case: {column: code, to: upper}", before=[{"code": "sh600x"}], after=[{"code": "SH600X"}]
        ),
    )

    to: Literal["upper", "lower", "title"] = option(
        "The case to change to.", "转为", "upper 大写，lower 小写，title 单词首字母大写。"
    )

    def cell(self, value: pl.Expr, context: Context) -> pl.Expr:
        text = value.str
        return {"upper": text.to_uppercase, "lower": text.to_lowercase, "title": text.to_titlecase}[self.to]()

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, CellStep, Example, Predictable
from windrow.steps.options import option
from windrow.steps.runtime import Context
from windrow.tables.values.text import half_width


class HalfWidth(CellStep, Predictable):
    about = About(
        label=Text("Half-width", "全角转半角"),
        help=Text(
            "Turns full-width letters, digits, signs and spaces into plain ones. Chinese punctuation stays.",
            "把全角的字母、数字、符号和空格转为半角，中文标点保持不变。",
        ),
        main="column",
        example=Example(
            "half_width: note",
            before=[{"note": "Ａ座（东门），１２：３０开放"}],
            after=[{"note": "A座（东门），12:30开放"}],
        ),
    )

    punctuation: bool = option(
        "Also fold ，：；！？（）～ in Chinese text, as for matching company names.",
        "标点也转换",
        "中文里的 ，：；！？（）～ 也转为半角，例如用于比对公司名称。",
        default=False,
    )

    def cell(self, value: pl.Expr, context: Context) -> pl.Expr:
        return half_width(value, self.punctuation)

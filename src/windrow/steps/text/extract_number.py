import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.options import option
from windrow.steps.text._pieces import PiecesStep
from windrow.tables.values import amounts
from windrow.tables.values.work import Work


class ExtractNumber(PiecesStep):
    about = About(
        label=Text("Extract number", "提取数字"),
        help=Text(
            'Takes a number out of a text, as plain digits that "convert" can give a type. None gives null.',
            "从文字中提取数字，写成纯数字文本，可再用“convert”转换类型。没有数字则为空。",
        ),
        main="column",
        example=Example(
            "extract_number: views",
            before=[{"views": "约1.2万次播放"}, {"views": "共 1,234 次"}],
            after=[{"views": "12000"}, {"views": "1234"}],
        ),
    )

    units: bool | None = option(
        "Multiply by a following 百, 千, 万, 亿, k or w. By default it does, but a text such as 60W, "
        "which may be watts, fails its row.",
        "换算数量单位",
        "数字后面有百、千、万、亿、k、w 时乘以相应倍数。默认换算，但 60W 可能指“瓦”，会使该行失败。",
        default=None,
    )

    def parts(self, text: pl.Expr, work: Work) -> list[pl.Expr]:
        return self.pick(work.hold(amounts.find_all(text, self.units, work)))

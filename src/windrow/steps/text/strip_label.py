import polars as pl

from windrow.language import Text
from windrow.steps.base import About, CellStep, Example, Predictable
from windrow.steps.options import Name, OneOrMore, option
from windrow.steps.runtime import Context
from windrow.tables.values.text import strip_label


class StripLabel(CellStep, Predictable):
    about = About(
        label=Text("Strip label", "去掉标签"),
        help=Text(
            'Removes a leading label and its colon, such as "电 话：". Links and times are left alone.',
            "去掉开头的标签和冒号，如“电 话：”。网址和时间不受影响。",
        ),
        main="column",
        example=Example(
            "strip_label: contact",
            before=[{"contact": "电 话：0571-5550101"}, {"contact": "http://example.com"}],
            after=[{"contact": "0571-5550101"}, {"contact": "http://example.com"}],
        ),
    )

    labels: OneOrMore[Name] | None = option(
        "Remove only these labels, however they are spaced. By default, any label.",
        "标签",
        "只去掉这些标签，字间有无空格均可。默认去掉任何标签。",
        default=None,
    )

    def cell(self, value: pl.Expr, context: Context) -> pl.Expr:
        return strip_label(value, self.labels)

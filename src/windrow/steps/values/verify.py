from typing import Literal

import polars as pl

from windrow.errors import OptionError
from windrow.language import Text, tr
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, option
from windrow.steps.runtime import Context, Site
from windrow.steps.values._bases import Spellings, ValueStep, nulls_option
from windrow.tables.values import identifiers
from windrow.tables.values.text import present
from windrow.tables.values.work import Work

_CHECKS = {"phone": identifiers.phone, "id_card": identifiers.id_card, "credit_code": identifiers.credit_code}


class Verify(ValueStep):
    about = About(
        label=Text("Verify phone, ID or credit code", "校验电话、身份证号、信用代码"),
        help=Text(
            "Checks a phone number, resident ID number or unified social credit code, and writes it in "
            "its standard form. A wrong one fails its row.",
            "校验电话号码、身份证号或统一社会信用代码，并统一写法。不合格的行记为失败。",
        ),
        example=Example(
            "verify: {column: tel, as: phone}",
            before=[{"tel": "+86 138-0013-8000"}, {"tel": "（0571）8888 6666"}],
            after=[{"tel": "13800138000"}, {"tel": "0571-88886666"}],
        ),
    )

    kind: Literal["phone", "id_card", "credit_code"] = option(
        "What the column holds.",
        "类别",
        "phone 电话，id_card 身份证号，credit_code 统一社会信用代码。",
        alias="as",
    )
    flag: bool = option(
        'Fail no row, and write true or false to "into" instead.',
        "只做标记",
        "不让行失败，而是把是否合格写入“into”列。",
        default=False,
    )
    nulls: Spellings = nulls_option()

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if self.flag and not self.into:
            raise OptionError("into", tr('"flag" needs "into".', "使用“flag”时须给出“into”。"))
        return super().makes(inputs, site)

    def compute(self, value: pl.Expr, dtype: pl.DataType, work: Work, context: Context) -> pl.Expr:
        text = work.hold(present(value, dtype, self.nulls))
        standard = _CHECKS[self.kind](text, work)
        if not self.flag:
            return standard
        faults, work.faults = work.faults, []
        return pl.when(text.is_not_null()).then(pl.coalesce(faults).is_null())

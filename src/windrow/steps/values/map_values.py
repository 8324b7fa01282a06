from typing import Literal

import polars as pl

from windrow.errors import OptionError
from windrow.language import Text, tr
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, option
from windrow.steps.runtime import Context, Site
from windrow.steps.values._bases import ValueStep
from windrow.tables.frames import as_text
from windrow.tables.values.work import Work


class MapValues(ValueStep):
    about = About(
        label=Text("Map values", "值映射"),
        help=Text(
            "Replaces whole values by a table of pairs. White space around a value is ignored.",
            "按对照表替换整个值。值两端的空白不影响匹配。",
        ),
        example=Example(
            "map_values: {column: sex, values: {M: 男, F: 女}}",
            before=[{"sex": "F"}, {"sex": "未知"}],
            after=[{"sex": "女"}, {"sex": "未知"}],
        ),
    )

    values: dict[str, str | None] = option(
        'Each old value and its new text, or null. "" matches blank and null.',
        "对照表",
        '原值和对应的新值（文本或空）。"" 匹配空白和空值。',
        min_length=1,
    )
    others: Literal["keep", "clear", "fail"] = option(
        "What happens to a value that is not listed: it stays, becomes null, or fails its row.",
        "其他值",
        "未列出的值如何处理：keep 保持不变，clear 置空，fail 记为失败。",
        default="keep",
    )
    default: str | None = option(
        "The new text for values that are not listed.", "默认值", "未列出的值统一替换成的文字。", default=None
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if self.default is not None and self.others != "keep":
            raise OptionError(
                "default", tr('Give "default" or "others", not both.', "“default”和“others”只能用一个。")
            )
        return super().makes(inputs, site)

    def compute(self, value: pl.Expr, dtype: pl.DataType, work: Work, context: Context) -> pl.Expr:
        pairs = {old.strip(): new for old, new in self.values.items()}
        text = as_text(value, dtype)
        key = work.hold(text.str.strip_chars().fill_null(""))
        if self.others == "fail":
            work.fail(~key.is_in([*pairs, ""]), tr('is not listed in "values".', "不在对照表中。"))
        if self.default is not None or self.others == "clear":
            text = pl.when(key == "").then(text).otherwise(pl.lit(self.default, pl.String))
        return key.replace_strict(pairs, default=text, return_dtype=pl.String)

import re
from datetime import UTC

import polars as pl

from windrow.flow.dates import strftime_codes
from windrow.language import Text, tr
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, Name, option
from windrow.steps.runtime import Context, Site
from windrow.steps.values._bases import ValueStep, blame
from windrow.steps.values._clock import now
from windrow.tables.values import dates, numbers
from windrow.tables.values.text import present
from windrow.tables.values.work import Work

_NUMBER = re.compile(r"([^0#%]*)([#,]*[0,]*[0#])(?:\.(0{0,15})(#{0,13}))?(%?)([^0#%]*)")


class Format(ValueStep):
    about = About(
        label=Text("Format", "格式化"),
        help=Text(
            "Writes numbers or dates as text, to a pattern. Numbers are rounded half away from zero.",
            "按指定格式把数字或日期写成文字。数字按四舍五入处理。",
        ),
        example=Example(
            "format: {column: day, as: yyyy年M月d日}",
            before=[{"day": "2024-03-05"}],
            after=[{"day": "2024年3月5日"}],
        ),
    )

    pattern: Name = option(
        'For numbers, such as "#,##0.00", "000" or "0.0%". For dates, such as "yyyy-MM-dd" or "%Y-%m-%d".',
        "格式",
        "数字如“#,##0.00”“000”“0.0%”；日期如“yyyy-MM-dd”或“%Y-%m-%d”。",
        alias="as",
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if self._number_shape() is None:
            with blame("as"):
                if "%z" in strftime_codes(self.pattern):
                    raise ValueError(
                        tr("%z cannot be written: times carry no zone.", "时间不带时区，无法写出 %z。")
                    )
        return super().makes(inputs, site)

    def compute(self, value: pl.Expr, dtype: pl.DataType, work: Work, context: Context) -> pl.Expr:
        if shape := self._number_shape():
            return _number(work.hold(present(value, dtype)), shape, work)
        if not isinstance(dtype, pl.Datetime):
            reader = dates.DateReader(context.started.tzinfo or UTC)
            value = reader.column(work.hold(present(value, dtype)), now(work, context), work)
        # %f is microseconds, as in Python; Polars would write nanoseconds.
        return value.dt.to_string(strftime_codes(self.pattern).replace("%f", "%6f"))

    def _number_shape(self) -> re.Match[str] | None:
        return None if re.search("yy|YYYY|HH", self.pattern) else _NUMBER.fullmatch(self.pattern)


def _number(text: pl.Expr, shape: re.Match[str], work: Work) -> pl.Expr:
    prefix, whole, needed, optional, percent, suffix = shape.groups("")
    places = len(needed + optional)
    number = numbers.to_decimal(text, places + 2 * len(percent), True, work)
    if percent:
        number = (number * 100).cast(pl.Decimal(numbers.DIGITS, places))
    number = work.hold(number)
    parts = work.hold(number.abs().cast(pl.String).str.splitn(".", 2))
    digits = parts.struct[0].str.zfill(whole.count("0"))
    if "," in whole:
        digits = (
            digits.str.reverse().str.replace_all("([0-9]{3})", "${1},").str.strip_suffix(",").str.reverse()
        )
    fraction = parts.struct[1].fill_null("").str.strip_chars_end("0").str.pad_end(len(needed), "0")
    return pl.concat_str(
        pl.when(number < 0).then(pl.lit("-" + prefix)).otherwise(pl.lit(prefix)),
        digits,
        ("." + fraction).str.strip_suffix("."),
        pl.lit(percent + suffix),
    )

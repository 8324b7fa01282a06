from datetime import UTC, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import polars as pl

from windrow.errors import OptionError
from windrow.flow.dates import strftime_codes
from windrow.language import Text, tr
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, option
from windrow.steps.runtime import Context, Site
from windrow.steps.values._bases import Spellings, ValueStep, blame, nulls_option
from windrow.steps.values._clock import now
from windrow.tables.frames import as_text
from windrow.tables.values import dates, numbers
from windrow.tables.values.text import half_width, present
from windrow.tables.values.typed import TRUTHS
from windrow.tables.values.work import Work

_TEMPORAL = ("date", "datetime", "time")
_USED_BY = {"places": ("decimal",), "round": ("integer", "decimal", "float")}
_USED_BY |= dict.fromkeys(("format", "order", "epoch", "zone"), _TEMPORAL)


class Convert(ValueStep):
    about = About(
        label=Text("Convert type", "转换类型"),
        help=Text(
            "Reads numbers, dates and booleans as people write them: 1,234.5, 1.2万, 壹佰元, "
            "2024年3月5日, 3天前. A value that will not convert fails its row.",
            "识别各种常见写法的数字、日期和是否值，如 1,234.5、1.2万、壹佰元、2024年3月5日、3天前。"
            "无法转换的行记为失败。",
        ),
        example=Example(
            "convert: {column: price, to: integer, nulls: [面议]}",
            before=[{"price": "1.2万"}, {"price": "壹佰元"}, {"price": "面议"}],
            after=[{"price": 12000}, {"price": 100}, {"price": None}],
        ),
    )

    to: Literal["integer", "decimal", "float", "boolean", "date", "datetime", "time", "text"] = option(
        "The type. A decimal is exact, and suits money.",
        "目标类型",
        "integer 整数，decimal 精确小数（适合金额），float 浮点数，boolean 是否，date 日期，"
        "datetime 日期时间，time 时间，text 文本。",
    )
    nulls: Spellings = nulls_option()
    places: int = option(
        "The decimal places of a decimal.", "小数位数", "精确小数的小数位数。", default=2, ge=0, le=30
    )
    round: bool = option(
        "Round surplus digits, half away from zero, instead of failing the row.",
        "四舍五入",
        "位数过多时四舍五入，而不是记为失败。",
        default=False,
    )
    format: str | None = option(
        "The one way that dates are written, such as dd/MM/yyyy or %d/%m/%Y.",
        "日期格式",
        "日期的固定写法，如 dd/MM/yyyy 或 %d/%m/%Y。",
        default=None,
    )
    order: dates.Order | None = option(
        "The order of day, month and year in dates such as 01/02/2024.",
        "年月日顺序",
        "01/02/2024 这类日期的顺序：dmy 日月年，mdy 月日年，ymd 年月日。",
        default=None,
    )
    epoch: dates.Epoch | None = option(
        "Read numbers as seconds or milliseconds since 1970, or as Excel's day numbers.",
        "时间戳",
        "把数字当作 1970 年以来的秒数或毫秒数，或 Excel 的日期序号。",
        default=None,
    )
    zone: str | None = option(
        "The time zone to give times in, such as Asia/Shanghai. By default, this computer's.",
        "时区",
        "结果所用的时区，如 Asia/Shanghai。默认为本机时区。",
        default=None,
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        for name, types in _USED_BY.items():
            if getattr(self, name) != type(self).model_fields[name].default and self.to not in types:
                raise OptionError(
                    name,
                    tr(f'"{name}" does not apply to "to: {self.to}".', f"“{name}”不适用于“to: {self.to}”。"),
                )
        if self.epoch and self.format:
            raise OptionError(
                "epoch", tr('Give "epoch" or "format", not both.', "“epoch”和“format”只能用一个。")
            )
        codes = self._codes()
        if codes and self.to != "time" and "%y" not in codes.lower():
            raise OptionError("format", tr("The format has no year.", "格式中缺少年份。"))
        self._zone(UTC)
        return super().makes(inputs, site)

    def compute(self, value: pl.Expr, dtype: pl.DataType, work: Work, context: Context) -> pl.Expr:
        if self.to == "text":
            return pl.when(present(value, dtype, self.nulls).is_not_null()).then(as_text(value, dtype))
        if dtype == pl.Boolean:
            value, dtype = value.cast(pl.Int8), pl.Int8()
        text = work.hold(present(value, dtype, self.nulls))
        if self.to == "integer":
            return numbers.to_integer(text, self.round, work)
        if self.to == "decimal":
            return numbers.to_decimal(text, self.places, self.round, work)
        if self.to == "float":
            return numbers.to_float(text, self.round, work)
        if self.to == "boolean":
            return _boolean(text, work)
        zone = self._zone(context.started.tzinfo or UTC)
        if self.epoch:
            moment = dates.from_epoch(text, self.epoch, zone, work)
        else:
            reader = dates.DateReader(zone, self.order, self._codes(), needs_time=self.to == "time")
            moment = reader.column(text, now(work, context), work)
        return {"date": moment.dt.date(), "time": moment.dt.time()}.get(self.to, moment)

    def _codes(self) -> str | None:
        with blame("format"):
            return self.format and strftime_codes(self.format)

    def _zone(self, default: tzinfo) -> tzinfo:
        try:
            return ZoneInfo(self.zone) if self.zone else default
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise OptionError(
                "zone",
                tr(
                    f'"{self.zone}" is not a time zone. Write it like Asia/Shanghai.',
                    f"“{self.zone}”不是时区名。请写成 Asia/Shanghai 的样子。",
                ),
            ) from None


def _boolean(text: pl.Expr, work: Work) -> pl.Expr:
    word = half_width(text, punctuation=True).str.to_lowercase()
    truth = work.hold(word.replace_strict(TRUTHS, default=None, return_dtype=pl.Boolean))
    work.fail(
        text.is_not_null() & truth.is_null(),
        tr("is not true/false, yes/no, 是/否 or 1/0.", "不是 是/否、true/false、yes/no 或 1/0。"),
    )
    return truth

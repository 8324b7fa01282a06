from typing import Annotated, Any, Literal, Self

import polars as pl
from pydantic import BeforeValidator, model_validator

from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Transform, cell_cause
from windrow.steps.options import Column, Options, option
from windrow.steps.runtime import Context, Outcome
from windrow.tables.frames import CAUSE, visible
from windrow.tables.values.masking import Masking, Target, plain

_ALL = Column("*")
_BLANKS = " \t\r\n"


class Conversion(Options):
    to: Target = option(
        "The type. A timestamp reads S as a part of a second, and a datetime as milliseconds.",
        "目标类型",
        "目标类型。timestamp 把 S 当作秒的小数部分，datetime 把 S 当作毫秒数。",
    )
    mask: str | None = option(
        'Such as "#,##0.00" or "yyyy-MM-dd". By default 0.0######### and yyyy/MM/dd HH:mm:ss.SSS.',
        "格式",
        "如“#,##0.00”或“yyyy-MM-dd”。默认为 0.0######### 和 yyyy/MM/dd HH:mm:ss.SSS。",
        default=None,
    )
    decimal: str = option("The decimal mark.", "小数点", "小数点符号。", default=".", min_length=1)
    group: str = option("The mark between groups of digits.", "分组符号", "数字的分组符号。", default=",")
    currency: str = option("What ¤ stands for in a mask.", "货币符号", "格式中 ¤ 代表的符号。", default="$")
    lenient: bool = option(
        "Read January 32 as February 1.", "宽松日期", "把 1 月 32 日读作 2 月 1 日。", default=False
    )
    places: int = option(
        "The decimal places of a decimal.", "小数位数", "精确小数的小数位数。", default=10, ge=0, le=30
    )
    trim: Literal["none", "left", "right", "both"] = option(
        "Where to remove spaces, tabs and line breaks first.",
        "去除空白",
        "先去掉哪一端的空格、制表符和换行。",
        default="none",
    )
    null_if: str | None = option("A text that stands for null.", "视为空值", "代表空值的文字。", default=None)
    if_null: str | None = option(
        "A text to read in place of null.", "空值替换", "代替空值的文字。", default=None
    )

    otherwise: Literal["fail", "clear", "skip"] = option(
        "A value that will not convert fails its row, becomes null, or has its row filtered.",
        "无法转换时",
        "无法转换的值：该行失败（fail）、置为空值（clear），或过滤掉该行（skip）。",
        default="fail",
    )

    @model_validator(mode="after")
    def _mask_is_valid(self) -> Self:
        if self.to in ("datetime", "timestamp"):
            _ = self.masking().dates
        elif self.to in ("integer", "float", "decimal"):
            _ = self.masking().numbers
        return self

    def masking(self) -> Masking:
        return Masking(self.to, self.mask, self.decimal, self.group, self.currency, self.lenient, self.places)

    def prepared(self, values: pl.Series) -> pl.Series:
        if values.dtype not in (pl.String, pl.Null):
            return values
        text = pl.first().cast(pl.String)
        if self.trim in ("left", "both"):
            text = text.str.strip_chars_start(_BLANKS)
        if self.trim in ("right", "both"):
            text = text.str.strip_chars_end(_BLANKS)
        present = text != "" if self.to in ("text", "binary") else text.str.strip_chars_start(" ") != ""
        text = pl.when(present & (text != self.null_if) if self.null_if else present).then(text)
        return values.to_frame().select(text.fill_null(self.if_null) if self.if_null else text).to_series()


def _spelt_out(value: Any) -> Any:
    return {"to": value} if isinstance(value, str) else value


Spelt = Annotated[Conversion, BeforeValidator(_spelt_out, json_schema_input_type=Conversion | Target)]


class Mask(Transform, Predictable):
    about = About(
        label=Text("Convert by Java mask", "按 Java 格式转换"),
        help=Text(
            "Converts between text, numbers and dates by masks, as Java and Kettle do. Empty text is null. "
            "A value that will not convert fails its row.",
            "像 Java 和 Kettle 那样，按格式在文本、数字和日期之间转换。空文本为空值，无法转换的行失败。",
        ),
        main="columns",
        example=Example(
            'mask: {price: {to: float, mask: "#,##0.00", decimal: ",", group: "."}, staff: integer}',
            before=[{"price": "1.234,50", "staff": "12"}],
            after=[{"price": 1234.5, "staff": 12}],
        ),
        for_imports=True,
    )

    columns: dict[Column, Spelt] = option(
        "Each column with its type, or its conversion. * is all the others.",
        "列",
        "各列及其目标类型或转换方式。* 代表其余各列。",
        min_length=1,
    )

    def reads(self, input: int) -> list[str]:
        return [str(name) for name in self.columns if name != _ALL]

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        made, causes, kept = [], [], pl.repeat(True, rows.height, eager=True)
        others = dict.fromkeys(visible(rows.columns), self.columns[_ALL]) if _ALL in self.columns else {}
        for name, conversion in (
            others | {key: each for key, each in self.columns.items() if key != _ALL}
        ).items():
            given = conversion.prepared(plain(rows[name]))
            result = conversion.masking().column(given)
            made.append(result.alias(name))
            if conversion.otherwise == "skip":
                kept &= result.is_not_null() | given.is_null()
            elif conversion.otherwise == "fail" and result.count() < given.count():
                how = conversion.to + (f" ({conversion.mask})" if conversion.mask else "")
                fault = pl.lit(tr(f"cannot be converted to {how}.", f"无法转换为 {how}。"))
                failed = pl.lit(result.is_null() & given.is_not_null())
                causes.append(cell_cause(name, rows.schema, pl.when(failed).then(fault)))
        if causes:
            made.append(rows.select(pl.coalesce(causes).alias(CAUSE)).to_series())
        if kept.all():
            return Outcome.checked(rows, rows.with_columns(made))
        outcome = Outcome.checked(rows.filter(kept), rows.with_columns(made).filter(kept))
        outcome.filtered = rows.height - int(kept.sum())
        return outcome

"""The rules of `check` that look at one value at a time."""

from datetime import datetime
from decimal import Decimal
from typing import Self

import polars as pl
from pydantic import model_validator

from windrow.errors import OptionError
from windrow.language import tr
from windrow.steps.options import Options, option
from windrow.tables import numbers
from windrow.tables.frames import Schema, col
from windrow.tables.keys import text_of
from windrow.tables.operators import sequences
from windrow.tables.values.patterns import Pattern, compiled
from windrow.tables.values.work import Work

_EXACT = pl.Decimal(38, 18)


class Bounds(Options):
    min: str | None = option(
        "The least number or date allowed.", "下限", "允许的最小数字或日期。", default=None
    )
    max: str | None = option("The greatest one allowed.", "上限", "允许的最大数字或日期。", default=None)

    @model_validator(mode="after")
    def _readable(self) -> Self:
        try:
            limits = self.limits(datetime.now())
        except OptionError as error:
            raise ValueError(str(error)) from None
        if len(set(map(type, limits.values()))) != 1:
            raise ValueError(
                tr(
                    'Give "min", "max" or both, as numbers or as dates.',
                    "请填写“min”或“max”，且须同为数字或同为日期。",
                )
            )
        return self

    def limits(self, now: datetime) -> dict[str, Decimal | datetime]:
        limits: dict[str, Decimal | datetime] = {}
        for side, text in self.model_dump(exclude_none=True).items():
            try:
                limits[side] = sequences.number(side, text)
            except OptionError:
                limits[side] = sequences.bound(side, text, now, upper=side == "max")
        return limits

    def test(self, name: str, schema: Schema, work: Work, now: datetime) -> None:
        text, limits = text_of(name, schema), self.limits(now)
        if isinstance(next(iter(limits.values())), Decimal):
            value, unreadable = work.hold(numbers.numeral(text)), tr("is not a number", "不是数字")
        else:
            value, unreadable = _moment(name, schema, work, now), tr("is not a date", "不是日期")
        work.fail(numbers.is_filled(text) & (value.is_null()), unreadable)
        for side, limit in limits.items():
            beyond = pl.Expr.lt if side == "min" else pl.Expr.gt
            if isinstance(limit, Decimal):
                exact = beyond(value.cast(_EXACT, strict=False), pl.lit(limit, _EXACT))
                wrong = pl.coalesce(exact, beyond(value.cast(pl.Float64), float(limit)))
            else:
                wrong = beyond(value, limit)
            below, above = (
                tr(f"is below {self.min}", f"小于 {self.min}"),
                tr(f"is above {self.max}", f"大于 {self.max}"),
            )
            work.fail(wrong, below if side == "min" else above)


def _moment(name: str, schema: Schema, work: Work, now: datetime) -> pl.Expr:
    if schema.get(name) in (pl.Date, pl.Datetime):
        return (
            col(name).cast(pl.Datetime) if schema[name] == pl.Date else col(name).dt.replace_time_zone(None)
        )

    def read(text: str) -> datetime | None:
        try:
            return sequences.bound(name, text, now)
        except OptionError:
            return None

    return work.each(text_of(name, schema), read, pl.Datetime)


def whole_match(pattern: str) -> Pattern:
    compiled(pattern)  # so that an error shows the pattern as it was typed
    return compiled(rf"\A(?:{pattern})\Z")

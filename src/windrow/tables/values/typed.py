"""A value that someone typed, taken as its column's type takes it: 1.2万 is 12000.00 among decimals."""

import re
from calendar import monthrange
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple

import polars as pl

from windrow.language import tr
from windrow.tables import frames
from windrow.tables.frames import Schema, col
from windrow.tables.keys import key_of, text_of
from windrow.tables.values import numbers
from windrow.tables.values.text import narrow
from windrow.tables.values.work import BadValue

_CLOCK = r"(\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{1,6}))?)?"
_DAY = r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?"
_MOMENT = re.compile(rf"(?:{_DAY})?(?:[T ]?(?<!\d){_CLOCK})?")
_PERIOD = re.compile(r"(\d{4})(?:[-/.年](\d\d?)月?|年)?")
_TRUE = "true t yes y on 1 1.0 是 有 对 真 √ ✓"
_FALSE = "false f no n off 0 0.0 否 无 错 假 × ✗"
TRUTHS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)


class Days(NamedTuple):
    """A day, a month or a year."""

    first: date
    last: date


def read_moment(text: str) -> date | time:
    """A day, a time of day, or both as a datetime."""
    if found := _MOMENT.fullmatch(narrow(text).strip()):
        year, month, day, hour, minute, second, fraction = found.groups("")
        with suppress(ValueError):
            if not hour:
                return date(int(year), int(month), int(day))
            clock = time(int(hour), int(minute), int(second or 0), int(fraction.ljust(6, "0")))
            return datetime.combine(date(int(year), int(month), int(day)), clock) if year else clock
    raise BadValue(tr("is not a date or a time, such as 2024-03-05.", "不是日期或时间（如 2024-03-05）。"))


def read_days(text: str) -> Days | datetime | time:
    """As `read_moment`, but a day, a month or a year stands for the whole of it."""
    if found := _PERIOD.fullmatch(narrow(text).strip()):
        year, first, last = int(found[1]), int(found[2] or 1), int(found[2] or 12)
        with suppress(ValueError):
            return Days(date(year, first, 1), date(year, last, monthrange(year, last)[1]))
    moment = read_moment(text)
    return moment if isinstance(moment, datetime | time) else Days(moment, moment)


def read_number(text: str) -> Decimal:
    return numbers.read(text.strip())


def read_bound(text: str, dtype: pl.DataType | None = None) -> Decimal | Days | datetime | time:
    """2020 and 2020.2 are numbers, except to a column of dates."""
    is_number = _PERIOD.fullmatch(narrow(text).strip()) and dtype not in (pl.Date, pl.Datetime)
    for read in (read_number, read_days) if is_number else (read_days, read_number):
        with suppress(BadValue):
            return read(text)
    raise BadValue(tr("is neither a number nor a date.", "既不是数字，也不是日期。"))


def is_among(name: str, schema: Schema, texts: Iterable[str]) -> pl.Expr:
    """Whether a cell is one of these. Text is taken letter for letter, and "" is also null."""
    texts, dtype, cell = list(texts), schema.get(name, pl.Null()), col(name)
    tests = [text_of(name, schema).fill_null("").is_in(texts)]
    if dtype.is_numeric():
        figures = _readable(texts, pl.Decimal())
        if dtype.is_float():
            tests.append(cell.is_in(pl.Series(map(float, figures), dtype=dtype).implode()))
        else:
            tests.append(key_of(name, schema).is_in(list(map(numbers.digits_of, figures))))
    elif dtype in (pl.Date, pl.Datetime):
        clock = cell.dt.replace_time_zone(None) if dtype == pl.Datetime else cell
        for text in texts:
            with suppress(BadValue):
                if isinstance(when := read_days(text), Days):
                    tests.append(clock.dt.date().is_between(*when))
                elif isinstance(when, datetime) and dtype == pl.Datetime:
                    tests.append(clock == when)
    elif dtype in (pl.Time, pl.Boolean):
        tests += [cell == each for each in _readable(texts, dtype)]
    return pl.any_horizontal(tests).fill_null(False)


def cell_of(text: str, dtype: pl.DataType) -> pl.Series:
    """One cell of this type that holds all that the text says. Empty text is null."""
    if dtype in (pl.String, pl.Null, frames.JSON):
        table = pl.DataFrame({"cell": [text or None]}, {"cell": pl.String})
        return frames.conform(table, {"cell": dtype if dtype == frames.JSON else pl.String()}).to_series()
    if not text.strip():
        return pl.Series([None], dtype=dtype)
    value = _read(text, dtype)
    if isinstance(dtype, pl.Datetime):
        value = value if type(value) is datetime else datetime.combine(value, time())
        zoned = pl.Series([value]).dt.replace_time_zone(
            dtype.time_zone, ambiguous="earliest", non_existent="null"
        )
        cell = zoned.cast(dtype)
        fits = cell.dt.replace_time_zone(None).item() == value
    elif dtype.is_numeric():
        made = pl.Series([numbers.digits_of(value)]).cast(dtype, strict=False)
        cell, fits = made, made.item() is not None and (dtype.is_float() or made.item() == value)
    else:
        cell, fits = pl.Series([value]), True
    if not fits:
        raise BadValue(
            tr(
                "has more digits than the column's type holds. Convert the column first.",
                "的位数超出了这一列的类型。请先转换这一列的类型。",
            )
        )
    return cell


def _read(text: str, dtype: pl.DataType) -> Any:
    if dtype.is_numeric():
        return read_number(text)
    if dtype == pl.Boolean and (truth := TRUTHS.get(text.strip().lower())) is not None:
        return truth
    if dtype in (pl.Date, pl.Datetime, pl.Time):
        moment = read_moment(text)
        if type(moment) in (
            (time,) if dtype == pl.Time else (date,) if dtype == pl.Date else (date, datetime)
        ):
            return moment
    raise BadValue(tr("is not of the column's type.", "与这一列的类型不符。"))


def _readable(texts: list[str], dtype: pl.DataType) -> list[Any]:
    """What is not of the type equals none of its cells."""
    values = []
    for text in texts:
        with suppress(BadValue):
            values.append(_read(text, dtype))
    return values

"""Evenly spaced numbers and dates, read from text. Any part can be computed without those before it."""

import re
import unicodedata
from bisect import bisect_left
from calendar import monthrange
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from decimal import Decimal

import polars as pl

from windrow.errors import OptionError
from windrow.language import tr

_NUMBER = re.compile(r"[+-]?[0-9]{1,18}(\.[0-9]{1,18})?")
_MOMENT = re.compile(
    r"(\d{4})[-/.年](\d\d?)(?:[-/.月](\d\d?)日?|月)?(?:[ t]*(\d\d?):(\d\d)(?::(\d\d))?)?", re.ASCII
)
_UNITS = {  # months and seconds in each
    "y year years 年": (12, 0),
    "mo month months 月 个月": (1, 0),
    "w week weeks 周": (0, 604_800),
    "d day days 天 日": (0, 86_400),
    "h hour hours 小时": (0, 3600),
    "m min minute minutes 分 分钟": (0, 60),
    "s second seconds 秒": (0, 1),
}


@dataclass(frozen=True)
class Numbers:
    start: int  # in units of the last decimal place
    step: int
    places: int
    length: int | None

    def values(self, first: int, stop: int) -> pl.Series:
        units = range(self.start + first * self.step, self.start + stop * self.step, self.step)
        if not self.places:
            return pl.int_range(units.start, units.stop, units.step, eager=True)
        return pl.Series(
            [Decimal(f"{each}e-{self.places}") for each in units], dtype=pl.Decimal(38, self.places)
        )


@dataclass(frozen=True)
class Moments:
    start: datetime
    months: int
    seconds: int
    whole_days: bool
    length: int | None

    def values(self, first: int, stop: int) -> pl.Series:
        # Counted from the start each time, so 31 January is followed by 28 February and then 31 March.
        steps = pl.int_range(first, stop) * (self.months or self.seconds)
        moments = pl.lit(self.start).dt.offset_by(pl.format("{}mo" if self.months else "{}s", steps))
        return pl.select(moments.dt.date() if self.whole_days else moments).to_series()


def sequence(start: str, end: str | None, step: str | None, now: datetime) -> Numbers | Moments:
    """From `start` to `end`, inclusive. Raises OptionError for the part that cannot be read."""
    start = _tidy(start)
    end, step = (text and _tidy(text) for text in (end, step))
    if _NUMBER.fullmatch(start):
        return _numbers(start, end, "1" if step is None else step)
    return _moments(start, end, step, now)


def number(option: str, text: str) -> Decimal:
    if not _NUMBER.fullmatch(text := _tidy(text)):
        raise _unreadable(option, text, tr("a number of up to 18 digits", "不超过 18 位的数字"))
    return Decimal(text)


def places_in(*numbers: Decimal) -> int:
    return max(-int(each.as_tuple().exponent) for each in numbers)


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()


def _numbers(start: str, end: str | None, step: str) -> Numbers:
    first, stride = number("start", start), number("step", step)
    if not stride:
        raise _unreadable("step", step, tr("a number other than 0", "非零的数字"))
    # A whole number that went through a float column reads "3.0", and still counts pages.
    places = 0 if first % 1 == stride % 1 == 0 else places_in(first, stride)
    length = None
    if end is not None:
        span = number("end", end) - first
        length = int(span // stride) + 1 if span * stride >= 0 else 0
    return Numbers(int(first.scaleb(places)), int(stride.scaleb(places)), places, length)


def _moments(start: str, end: str | None, step: str | None, now: datetime) -> Moments:
    first, unit = _moment("start", start, now)
    months, seconds = _interval(("1mo" if unit == "mo" else "1d") if step is None else step)
    whole_days = unit != "s" and seconds % 86_400 == 0
    forward = (months or seconds) > 0
    last = datetime.max if forward else datetime.min
    if end is not None:
        last = bound("end", end, now, upper=forward)
    if seconds:
        return Moments(
            first, 0, seconds, whole_days, max(0, (last - first) // timedelta(seconds=seconds) + 1)
        )
    most = max(0, ((last.year - first.year) * 12 + last.month - first.month) // months + 1)
    moments = Moments(first, months, 0, False, None).values(0, most).to_list()
    length = bisect_left(moments, True, key=lambda moment: moment > last if forward else moment < last)
    return Moments(first, months, 0, whole_days, length)


def bound(option: str, text: str, now: datetime, *, upper: bool = False) -> datetime:
    """A date as an inclusive limit. As an upper one, "2024-03" takes in all of March."""
    moment, unit = _moment(option, _tidy(text), now)
    if not upper or unit == "s":
        return moment
    day = monthrange(moment.year, moment.month)[1] if unit == "mo" else moment.day
    return datetime.combine(moment.replace(day=day), time.max)


def _moment(option: str, text: str, now: datetime) -> tuple[datetime, str]:
    """The moment, and the unit that it was given in: "mo", "d" or "s"."""
    now = now.replace(tzinfo=None, microsecond=0)
    if text in ("now", "现在"):
        return now, "s"
    if found := re.fullmatch(r"(?:today|今天) *(?:([+-]) *([0-9]{1,5}) *[d天]?)?", text):
        days = int(found[1] + found[2]) if found[1] else 0
        return datetime(now.year, now.month, now.day) + timedelta(days), "d"
    if found := _MOMENT.fullmatch(text):
        year, month, day, hour, minute, second = (int(part or 0) for part in found.groups())
        try:
            moment = datetime(year, month, day if found[3] else 1, hour, minute, second)
        except ValueError:
            pass
        else:
            return moment, "s" if found[4] else "d" if found[3] else "mo"
    if option != "end":
        raise _unreadable(
            option, text, tr("a number, or a date such as 2024-03-05", "数字或 2024-03-05 这样的日期")
        )
    raise _unreadable(option, text, tr("a date such as 2024-03-05", "2024-03-05 这样的日期"))


def _interval(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([+-]?[0-9]{1,6}) *(\D*)", text)
    for names, (months, seconds) in _UNITS.items():
        if found and int(found[1]) and (found[2] or "d") in names.split():
            return months * int(found[1]), seconds * int(found[1])
    raise _unreadable("step", text, tr("an interval such as 1d, 2h or 3mo", "1d、2h、3mo 这样的间隔"))


def _unreadable(option: str, text: str, wanted: str) -> OptionError:
    return OptionError(
        option,
        tr(f'"{option}" is "{text}", but must be {wanted}.', f"“{option}”是“{text}”，但须为{wanted}。"),
    )

"""Date formats, and references such as `${date.yesterday}`, which count from the time that a run was due."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta

from windrow.errors import WindrowError, did_you_mean
from windrow.language import tr

_DAY = timedelta(days=1)
_LETTERS = {
    "yyyy": "%Y",
    "YYYY": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%-m",
    "dd": "%d",
}
_LETTERS |= {"DD": "%d", "d": "%-d", "HH": "%H", "H": "%-H", "hh": "%I", "mm": "%M", "ss": "%S"}
_REFERENCE = re.compile(r"(?<!\$)\$\{\s*date\.[^{}]*\}")


def _month_start(day: datetime) -> datetime:
    return day.replace(day=1)


_DAYS: dict[str, Callable[[datetime], datetime]] = {
    "today": lambda day: day,
    "yesterday": lambda day: day - _DAY,
    "tomorrow": lambda day: day + _DAY,
    "week_start": lambda day: day - _DAY * day.weekday(),
    "month_start": _month_start,
    "month_end": lambda day: _month_start(_month_start(day) + 31 * _DAY) - _DAY,
    "last_month_start": lambda day: _month_start(_month_start(day) - _DAY),
    "last_month_end": lambda day: _month_start(day) - _DAY,
    "year_start": lambda day: day.replace(month=1, day=1),
}
_WRITTEN = re.compile(r"(?P<name>\w+) *(?P<shift>[+-] *\d{1,5})? *(?::(?P<format>.+))?")


def mentions_date(text: str) -> bool:
    return bool(_REFERENCE.search(text))


def is_date_reference(text: str) -> bool:
    return bool(_REFERENCE.fullmatch(text))


def date_text(written: str, due: datetime) -> str:
    """What follows `date.`, such as today-7:yyyyMMdd, for a run that was due then. Raises WindrowError."""
    found, names = _WRITTEN.fullmatch(written), [*_DAYS, "now"]
    if not found or found["name"] not in names:
        message = tr(
            f'"${{date.{written}}}" is no date. Write ${{date.today}}, ${{date.today-7}} or '
            f"${{date.yesterday:yyyyMMdd}}. The names are {', '.join(names)}.",
            f"“${{date.{written}}}”不是有效的日期。请写成 ${{date.today}}、${{date.today-7}} 或 "
            f"${{date.yesterday:yyyyMMdd}} 的样子。可用的名称：{'、'.join(names)}。",
        )
        raise WindrowError(message + did_you_mean(written, names))
    if found["name"] == "now":
        moment, usual = due, "%Y-%m-%d %H:%M:%S"
    else:
        midnight = due.replace(hour=0, minute=0, second=0, microsecond=0)
        moment, usual = _DAYS[found["name"]](midnight), "%Y-%m-%d"
    moment += _DAY * int((found["shift"] or "0").replace(" ", ""))
    try:
        return _formatted(moment, strftime_codes(found["format"] or usual))
    except ValueError as error:
        raise WindrowError(str(error)) from None


def _formatted(moment: datetime, codes: str) -> str:
    """Code by code, since Windows knows no %-d."""

    def filled(code: re.Match[str]) -> str:
        text = moment.strftime(f"%{code[2]}")
        return (text.lstrip("0") or "0") if code[1] else text

    return re.sub("%(-?)(.)", filled, codes)


def strftime_codes(pattern: str) -> str:
    """Check a date format, and respell one such as yyyy-MM-dd with % codes. Raises ValueError."""
    codes = pattern
    if "%" not in pattern:
        codes = re.sub(r"([yYMdDHhmsS])\1*", lambda found: _LETTERS.get(found[0], "%?"), pattern)
    used = set(re.findall("%-?(.?)", codes))
    if not used or not used <= set("YymdHIMSfpbBaAjz%") or ("%M" in codes and not used & set("HIS")):
        raise ValueError(
            tr(
                f'"{pattern}" is not a date format. Write it like yyyy-MM-dd HH:mm:ss or %Y-%m-%d %H:%M:%S.',
                f"“{pattern}”不是日期格式。请写成 yyyy-MM-dd HH:mm:ss 或 %Y-%m-%d %H:%M:%S 的样子。",
            )
        )
    return codes

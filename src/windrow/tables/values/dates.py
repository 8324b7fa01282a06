"""Dates and times as people write them."""

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Literal

import polars as pl

from windrow.language import tr
from windrow.tables.values import numbers
from windrow.tables.values.text import narrow
from windrow.tables.values.work import BadValue, Work

Order = Literal["ymd", "dmy", "mdy"]
Epoch = Literal["seconds", "milliseconds", "excel"]
MOMENT = pl.Datetime("us")

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:cut]: n for n, name in enumerate(_MONTHS.split(), 1) for cut in (3, 4, None)}
_DAYS_AWAY = {"大前天": -3, "前天": -2, "前日": -2, "昨天": -1, "昨日": -1, "昨": -1, "yesterday": -1}
_DAYS_AWAY |= {"": 0, "今天": 0, "今日": 0, "今": 0, "today": 0}
_DAYS_AWAY |= {"明天": 1, "明日": 1, "明": 1, "tomorrow": 1, "后天": 2, "大后天": 3}
_YEARS_AWAY = {"前年": -2, "去年": -1, "今年": 0, "明年": 1}
_SECONDS = {"秒": 1, "秒钟": 1, "分": 60, "分钟": 60, "小时": 3600, "钟头": 3600, "天": 86400, "日": 86400}
_SECONDS |= {"周": 604800, "星期": 604800, "second": 1, "sec": 1, "minute": 60, "min": 60, "hour": 3600}
_SECONDS |= {"day": 86400, "week": 604800}
_MONTHS_IN = {"月": 1, "年": 12, "month": 1, "year": 12}

_HAN_NUMBER = re.compile("(?<!周)(?<!星期)[〇零一二两三四五六七八九十廿]+")
_WEEKDAY = re.compile(
    r"\(?(?:周|星期|礼拜)[一二三四五六日天]\)?|\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b[.,]?"
)
_AGO = re.compile(rf"(\d+|半|an?) ?个? ?({'|'.join([*_SECONDS, *_MONTHS_IN])})s? ?(?:[以之]?(前|后)|ago)")
_CLOCK = re.compile(
    r"(?:(?<=\d)t|\bat )?(?P<part>凌晨|清晨|早[上晨]?|上午|中午|下午|傍晚|晚[上间]?|夜[里间])?"
    r" ?(?<!\d)(?P<hour>\d{1,2})"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"|(?P<spoken>[点时])(?:(?P<half>半)|[整钟]|(?P<minutes>\d{1,2})分?(?:(?P<seconds>\d{1,2})秒)?)?"
    r"|(?= ?[ap]m\b))"
    r" ?(?P<m>[ap]\.?m\b\.?)?"
    r" ?(?P<zone>(?:gmt|utc)? ?(?P<offset>[+-](?:0\d|1[0-4])(?::?[0-5]\d)"
    r"|(?<=[tc])[+-]\d\d?|(?<=:\d\d:\d\d)[+-]\d\d)"
    r"(?: \([^()]*\))?|z\b|gmt|utc)?"
)
_ISO_WITH_ZONE = r"^[12]\d{3}-\d\d-\d\dT\d\d:\d\d:[0-5]\d(?:\.\d{1,6})?(?:Z|[+-](?:0\d|1[0-4]):[0-5]\d)$"
_BRACKETED = re.compile(r"[\[(【] ?([^\[\]()【】]+?) ?[\])】]")  # as in lists of news
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:[t ]?(\d\d)(\d\d)(\d\d)?(z?))?")


@dataclass(frozen=True)
class DateReader:
    """Yields the wall-clock time in `zone`, with no zone attached."""

    zone: tzinfo
    order: Order | None = None
    format: str | None = None
    needs_time: bool = False

    def column(self, text: pl.Expr, now: pl.Expr, work: Work) -> pl.Expr:
        """`now` is what relative dates count from, in UTC."""
        fixed = work.hold(work.otherwise(self._quick(text, work), text, self.read, MOMENT))
        relative = pl.when(fixed.is_null() & text.is_not_null()).then(pl.struct(text=text, now=now))
        return pl.coalesce(fixed, work.each(relative, lambda row: self.read(row["text"], row["now"]), MOMENT))

    def _quick(self, text: pl.Expr, work: Work) -> pl.Expr:
        if self.format:
            if "".join(sorted(re.findall("%(.)", self.format))) not in ("Ydm", "HMYdm", "HMSYdm"):
                return pl.when(text.is_null()).then(pl.lit(None, MOMENT))
            shape = re.sub("%[mdHMS]", "[0-5][0-9]", pl.escape_regex(self.format)).replace(
                "%Y", "[12][0-9]{3}"
            )
            return _strptime(pl.when(text.str.contains(f"^{shape}$")).then(text), self.format)
        day = "|".join(["-#-#", "/#/#", r"\.#\.#", "年#月#日"]).replace("#", "[0-9]{1,2}")
        clock = r"(?:[ T][0-9]{2}:[0-9]{2}(?::[0-5][0-9](?:\.[0-9]{1,6})?)?)" + (
            "" if self.needs_time else "?"
        )
        usual = pl.when(text.str.contains(f"^[12][0-9]{{3}}(?:{day}){clock}$")).then(text)
        dashed = usual.str.replace(r"^([0-9]+)\.([0-9]+)\.", "${1}-${2}-")
        iso = work.hold(dashed.str.replace_many({"/": "-", "年": "-", "月": "-", "日": "", "T": " "}))
        colons = work.hold(iso.str.count_matches(":", literal=True))
        formats = ("%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S%.f")
        local = [_strptime(pl.when(colons == n).then(iso), each) for n, each in enumerate(formats)]
        zoned = pl.when(text.str.contains(_ISO_WITH_ZONE)).then(text)
        utc = _strptime(zoned.str.replace("Z", "+00:00", literal=True), "%Y-%m-%dT%H:%M:%S%.f%:z")
        return pl.coalesce(*local, _wall_clock(utc.dt.replace_time_zone(None), self.zone))

    def read(self, text: str, now: datetime | None = None) -> datetime | None:
        """None if the text is relative and `now` is not given."""
        try:
            if self.format:
                moment: datetime | None = datetime.strptime(text, self.format.replace("%-", "%"))
            else:
                moment = self._free(text, now and now.astimezone(self.zone).replace(tzinfo=None))
            return moment.astimezone(self.zone).replace(tzinfo=None) if moment and moment.tzinfo else moment
        except (ValueError, OverflowError):
            if self.format:
                raise BadValue(tr(f'does not fit "{self.format}".', f"不符合格式“{self.format}”。")) from None
            raise BadValue(
                tr(
                    'is not a date or time. For other spellings set "format"; for timestamps, "epoch".',
                    "不是有效的日期或时间。其他写法请设置“format”，时间戳请设置“epoch”。",
                )
            ) from None

    def _free(self, text: str, now: datetime | None) -> datetime | None:
        if len(text) > 100:
            raise ValueError
        text = " ".join(narrow(text).lower().replace("○", "〇").split())
        if found := _BRACKETED.fullmatch(text):
            text = found[1]
        if found := _COMPACT.fullmatch(text):
            text = "-".join(found.groups()[:3]) + (
                f" {found[4]}:{found[5]}:{found[6] or '00'}{found[7]}" if found[4] else ""
            )
        dayless = _WEEKDAY.sub(" ", text)
        if dayless != text and not re.search(r"[月/.-]|[a-z]{3}|[今昨前明后]天", dayless):
            raise ValueError  # "周三 12:30" does not say which week
        text = _HAN_NUMBER.sub(_in_digits, dayless).strip()
        if text in ("刚刚", "刚才", "现在", "just now", "now"):
            return now and now.replace(microsecond=0)
        if found := _AGO.fullmatch(text):
            return now and _shifted(now.replace(microsecond=0), found)
        clock = _CLOCK.search(text)
        if clock:
            text = f"{text[: clock.start()]} {text[clock.end() :]}"
        elif self.needs_time or not text:
            raise ValueError
        day = self._day(" ".join(text.replace(",", " ").split()), now and now.date())
        if day is None:
            return None
        return datetime.combine(day, time(), _zone(clock)) + _since_midnight(clock)

    def _day(self, text: str, today: date | None) -> date | None:
        if text in _DAYS_AWAY:
            return today and today + timedelta(_DAYS_AWAY[text])
        if found := _AGO.fullmatch(text):
            return today and _shifted(datetime.combine(today, time()), found).date()
        if text[:2] in _YEARS_AWAY:
            return today and self._day(f"{today.year + _YEARS_AWAY[text[:2]]}{text[1:]}", today)
        year, month, day = self._fields(text)
        if year:
            return date(int(year) if len(year) == 4 else _century(year), int(month), int(day))
        date(2000, int(month), int(day))  # refuses 13-45 without waiting for `today`
        if today is None:
            return None
        # The site's clock may be a day ahead of ours.
        latest = today + timedelta(1)
        return date(latest.year - ((int(month), int(day)) > (latest.month, latest.day)), int(month), int(day))

    def _fields(self, text: str) -> tuple[str | None, str | int, str | int]:
        if found := re.fullmatch(r"(?:(\d{4}|\d\d) ?年 ?)?(\d\d?) ?月(?:份| ?(\d\d?) ?[日号]?)?", text):
            if found[1] or found[3]:
                return found[1], found[2], found[3] or 1
        elif found := re.fullmatch(r"(\d{4})(?: ?([-/. ]) ?(\d\d?)(?: ?\2 ?(\d\d?)\.?)?|(\d\d)(\d\d))", text):
            return found[1], found[3] or found[5], found[4] or found[6] or 1
        elif found := re.fullmatch(r"(\d\d?)[-/](\d\d?)", text):
            return (None, found[2], found[1]) if self.order == "dmy" else (None, found[1], found[2])
        elif found := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)", text):
            return self._ordered(found[1], found[3], found[4])
        return _named_month(text)

    def _ordered(self, first: str, second: str, third: str) -> tuple[str, str, str]:
        order = self.order
        if len(third) == 4 and order in (None, "ymd"):
            order = (
                "dmy" if int(first) > 12 else "mdy" if int(second) > 12 or int(first) == int(second) else None
            )
        if order is None:
            raise BadValue(
                tr(
                    'can be read in more than one way. Set "order" to dmy, mdy or ymd.',
                    "有不止一种读法。请把“order”设为 dmy（日月年）、mdy（月日年）或 ymd（年月日）。",
                )
            )
        fields = dict(zip(order, (first, second, third), strict=True))
        return fields["y"], fields["m"], fields["d"]


def _strptime(text: pl.Expr, codes: str) -> pl.Expr:
    return text.str.to_datetime(codes, time_unit="us", strict=False)


def _in_digits(found: re.Match[str]) -> str:
    try:
        return str(numbers.read(found[0]))
    except BadValue:
        raise ValueError from None


def _century(year: str) -> int:
    return datetime.strptime(year, "%y").year


def _named_month(text: str) -> tuple[str | None, int, str | int]:
    shape = re.sub(r"[-/. ]+", " ", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", text))
    for pattern in (
        r"(?P<day>\d\d?) ?(?P<month>[a-z]+) ?(?P<year>\d{4}|\d\d)?",
        r"(?P<month>[a-z]+) (?P<day>\d\d?)(?: (?P<year>\d{4}|\d\d))?",
        r"(?P<year>\d{4}) (?P<month>[a-z]+) (?P<day>\d\d?)",
        r"(?P<month>[a-z]+) (?P<year>\d{4})(?P<day>)",
    ):
        if (found := re.fullmatch(pattern, shape)) and found["month"] in _MONTH_NUMBERS:
            return found["year"], _MONTH_NUMBERS[found["month"]], found["day"] or 1
    raise ValueError


def _shifted(now: datetime, ago: re.Match[str]) -> datetime:
    count = 0.5 if ago[1] == "半" else int(ago[1]) if ago[1].isdecimal() else 1
    count *= 1 if ago[3] == "后" else -1
    if ago[2] in _SECONDS:
        return now + timedelta(seconds=count * _SECONDS[ago[2]])
    months = count * _MONTHS_IN[ago[2]]
    if months != int(months):
        return now + timedelta(30 * months)
    year, month = divmod(now.year * 12 + now.month - 1 + int(months), 12)
    return now.replace(year, month + 1, min(now.day, calendar.monthrange(year, month + 1)[1]))


def _zone(clock: re.Match[str] | None) -> tzinfo | None:
    if clock is None or not clock["zone"]:
        return None
    if clock["zone"].lstrip().startswith("-") and not (clock["second"] or clock[0].startswith("t")):
        raise ValueError  # 09:00-11:30 is a span, not a zone
    offset = (clock["offset"] or "+0").replace(":", "")
    span = timedelta(hours=int(offset[1:3]), minutes=int(offset[3:] or 0))
    return timezone(-span if offset[0] == "-" else span)


def _since_midnight(clock: re.Match[str] | None) -> timedelta:
    if clock is None:
        return timedelta()
    hour, part = int(clock["hour"]), clock["part"] or (clock["m"] or " ")[0]
    minute = 30 if clock["half"] else int(clock["minute"] or clock["minutes"] or 0)
    second = int(clock["second"] or clock["seconds"] or 0)
    if minute > 59 or second > 59 or (hour, minute, second) > (24, 0, 0):
        raise ValueError
    if part[0] in "晚夜" and hour <= 12:
        hour += 24 if hour < 5 else 12  # 晚上12点 ends the day, and 夜里1点 is past it
    elif (part in ("下午", "傍晚", "p") and hour < 12) or (part == "中午" and hour < 3):
        hour += 12
    elif hour == 12 and (part in ("凌晨", "a") or (part == "上午" and not clock["spoken"])):
        hour = 0  # people say 上午12点 for noon; Windows writes 上午 12:30 for half past midnight
    micro = int((clock["fraction"] or "").ljust(6, "0")[:6])
    return timedelta(hours=hour, minutes=minute, seconds=second, microseconds=micro)


def from_epoch(text: pl.Expr, epoch: Epoch, zone: tzinfo, work: Work) -> pl.Expr:
    count = work.hold(numbers.to_decimal(text, 10, True, work))
    # Excel's first two months are off by a day, and past these bounds the unit must be another.
    low, high = {"seconds": (-5e9, 1e10), "milliseconds": (-5e12, 1e13), "excel": (61, 110_000)}[epoch]
    size = count.cast(pl.Float64)
    fits = size.is_between(low, high)
    if epoch == "milliseconds":
        fits &= ~size.is_between(1e8, 1e10)  # seconds, unless early 1970 is really meant
    work.fail(~fits, tr(f'is out of range for "epoch: {epoch}".', f"超出了“epoch: {epoch}”的范围。"))
    if epoch == "excel":
        millis = ((pl.when(fits).then(size) - 25569) * 86_400_000).round()
        return (millis.cast(pl.Int64) * 1000).cast(MOMENT)
    micros = pl.when(fits).then(count) * (10**6 if epoch == "seconds" else 10**3)
    return _wall_clock(micros.cast(pl.Int64).cast(MOMENT), zone)


def _wall_clock(utc: pl.Expr, zone: tzinfo) -> pl.Expr:
    if isinstance(zone, timezone):
        return utc + zone.utcoffset(None)
    return utc.dt.replace_time_zone(str(UTC)).dt.convert_time_zone(str(zone)).dt.replace_time_zone(None)

"""Dates and times. Text that is no date gives NULL."""

import itertools
import re
from datetime import UTC, datetime

from windrow.language import tr
from windrow.tables.sql.casts import Casts, constant_integer, constant_text, timestamp_of
from windrow.tables.sql.errors import unsupported
from windrow.tables.sql.functions.registry import function, simple
from windrow.tables.sql.values import DATES, Kind, Value, fill, integer, quote

_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_MICROSECONDS = {
    "microsecond": 1,
    "second": 10**6,
    "minute": 60 * 10**6,
    "hour": 3600 * 10**6,
    "day": 86400 * 10**6,
    "week": 7 * 86400 * 10**6,
}
_IN_RANGE = "CASE WHEN year(#0) BETWEEN 1 AND 9999 THEN #0 END"

for _name in ("year", "quarter", "month", "day", "dayofmonth", "dayofyear", "weekofyear"):
    simple(_name, "date", Kind.INT, f"{_name}(#0)")
for _name in ("hour", "minute", "second"):
    simple(_name, "time", Kind.INT, f"{_name}(#0)")
simple("microsecond", "time", Kind.INT, "microsecond(#0) % 1000000")
simple("dayofweek", "date", Kind.INT, "dayofweek(#0) + 1")
simple("weekday", "date", Kind.INT, "isodow(#0) - 1")
simple("dayname", "date", Kind.TEXT, "dayname(#0)")
simple("monthname", "date", Kind.TEXT, "monthname(#0)")
simple("date", "date", Kind.DATE, "#0")
simple("time", "time", Kind.TIME, "#0")
simple("timestamp", "moment", Kind.DATETIME, "#0")
simple("last_day", "date", Kind.DATE, "last_day(#0)")
simple("datediff", "date date", Kind.INT, "#0 - #1")
simple("to_days", "date", Kind.INT, "#0 - DATE '0001-01-01' + 366")
simple(
    "from_days",
    "integer",
    Kind.DATE,
    "CASE WHEN #0 BETWEEN 366 AND 3652424 THEN DATE '0001-01-01' + CAST(#0 - 366 AS INT) END",
)
simple("time_to_sec", "time", Kind.INT, "floor(epoch(#0))")
simple(
    "makedate",
    "integer integer",
    Kind.DATE,
    """CASE WHEN #0 BETWEEN 0 AND 9999 AND #1 BETWEEN 1 AND 3652424
    THEN make_date(#0 + CASE WHEN #0 < 70 THEN 2000 WHEN #0 < 100 THEN 1900 ELSE 0 END, 1, 1)
    + CAST(#1 - 1 AS INT) END""",
)


def _instant(moment: datetime) -> Value:
    return Value(f"TIMESTAMP '{moment:%Y-%m-%d %H:%M:%S}'", Kind.DATETIME)


function("now current_timestamp localtime localtimestamp sysdate")(lambda to: _instant(to.now))
function("utc_timestamp")(lambda to: _instant(to.now.astimezone(UTC)))
function("curdate current_date")(lambda to: Value(f"DATE '{to.now:%Y-%m-%d}'", Kind.DATE))
function("curtime current_time")(lambda to: Value(f"TIME '{to.now:%H:%M:%S}'", Kind.TIME))


@function("unix_timestamp")
def unix_timestamp(to: Casts, value: Value | None = None) -> Value:
    if value is None:
        return integer(str(int(to.now.timestamp())))
    return integer(f"floor(epoch(CAST({to.moment(value)} AS TIMESTAMPTZ)))")


@function("from_unixtime")
def from_unixtime(to: Casts, seconds: Value, layout: Value | None = None) -> Value:
    template = "CASE WHEN #0 BETWEEN 0 AND 32536771199 THEN CAST(to_timestamp(#0) AS TIMESTAMP) END"
    moment = Value(fill(template, to.double(seconds)), Kind.DATETIME)
    return date_format(to, moment, layout) if layout else moment


def unit_name(unit: str) -> str:
    name = unit.lower().removeprefix("sql_tsi_")
    if name not in _MONTHS | _MICROSECONDS:
        raise unsupported(tr(f"The unit {unit}", f"时间单位 {unit}"))
    return name


def shifted(to: Casts, value: Value, amount: Value, unit: str, sign: str = "+") -> Value:
    """A date stays a date unless hours or less are added. So does text, which also stays text."""
    unit = unit_name(unit)
    if unit == "second" and amount.kind != Kind.INT:
        amount, unit = integer(f"{to.exact(amount, 6).sql} * 1000000"), "microsecond"
    count = f"{sign} CAST({to.integer(amount)} AS HUGEINT)"
    if unit in _MONTHS:
        span = fill(
            "to_months(CAST(CASE WHEN abs(#0) < 120000 THEN #0 END AS INT))", f"({count} * {_MONTHS[unit]})"
        )
    else:
        span = fill(
            "to_microseconds(CAST(CASE WHEN abs(#0) < 4e17 THEN #0 END AS BIGINT))",
            f"({count} * {_MICROSECONDS[unit]})",
        )
    moment = Value(fill(_IN_RANGE, f"({to.moment(value)} + {span})"), Kind.DATETIME)
    if value.kind == Kind.TIME:
        raise unsupported("TIME + INTERVAL")
    whole_days = unit in (*_MONTHS, "day", "week")
    if value.kind in DATES:
        return Value(to.date(moment), Kind.DATE) if value.kind == Kind.DATE and whole_days else moment
    if not whole_days:
        return Value(to.text(moment), Kind.TEXT)
    has_time = rf"regexp_matches({to.plain(value)}, '\d(T|\s+)\d|\d{{12}}')"
    return Value(f"left({to.text(moment)}, if({has_time}, 26, 10))", Kind.TEXT)


def difference(to: Casts, unit: str, start: Value, end: Value) -> Value:
    """The whole units from `start` to `end`."""
    unit, moments = unit_name(unit), (to.moment(start), to.moment(end))
    if unit in _MICROSECONDS:
        return integer(fill(f"(epoch_us(#1) - epoch_us(#0)) // {_MICROSECONDS[unit]}", *moments))
    first, last = (f"strftime(#{slot}, '%d%H%M%S%f')" for slot in (0, 1))
    unfinished = (
        f"CASE WHEN #0 <= #1 AND {last} < {first} THEN 1 WHEN #0 > #1 AND {last} > {first} THEN -1 ELSE 0 END"
    )
    months = f"(year(#1) - year(#0)) * 12 + month(#1) - month(#0) - {unfinished}"
    return integer(fill(f"({months}) // {_MONTHS[unit]}", *moments))


def _week(mode: int) -> tuple[str, str]:
    """Templates for the year and the number of the week in which #0 lies, by one of MySQL's modes."""
    start = "CAST(#0 AS DATE) - CAST(" + ("isodow(#0) - 1" if mode & 1 else "dayofweek(#0)") + " AS INT)"
    # A week belongs to the year of its first day, or to that of its fourth.
    anchor = f"({start} + {3 if mode in (1, 3, 4, 6) else 0})"
    if mode & 2:
        return f"year({anchor})", f"((dayofyear({anchor}) + 6) // 7)"
    return "year(#0)", f"(({anchor} - make_date(year(#0), 1, 1) + 7) // 7)"


@function("week")
def week(to: Casts, value: Value, mode: Value | None = None) -> Value:
    chosen = constant_integer(mode, "week(d, <column>)") & 7 if mode else 0
    return integer(fill(_week(chosen)[1], to.date(value)))


@function("yearweek")
def yearweek(to: Casts, value: Value, mode: Value | None = None) -> Value:
    chosen = constant_integer(mode, "yearweek(d, <column>)") & 7 if mode else 0
    year, number = _week({0: 2, 1: 3, 4: 6, 5: 7}.get(chosen, chosen))
    return integer(fill(f"{year} * 100 + {number}", to.date(value)))


_STRFTIME = {
    **{code: f"%{code}" for code in "abdfHjmpSwYyI"},
    **{"c": "%-m", "e": "%-d", "h": "%I", "i": "%M", "k": "%-H", "l": "%-I", "M": "%B", "s": "%S"},
    **{"r": "%I:%M:%S %p", "T": "%H:%M:%S", "W": "%A"},
}
_COMPUTED = {
    **{code: f"printf('%02d', {_week(mode)[1]})" for mode, code in enumerate("UuVv")},
    **{code: f"printf('%04d', {_week(mode)[0]})" for mode, code in enumerate("Xx", 2)},
    "D": "day(#0) || CASE WHEN day(#0) % 10 > 3 OR day(#0) // 10 = 1 THEN 'th' "
    "ELSE ['th', 'st', 'nd', 'rd'][day(#0) % 10 + 1] END",
}


@function("date_format")
def date_format(to: Casts, value: Value, layout: Value) -> Value:
    pieces = re.findall(r"%.|.", constant_text(layout, "date_format(d, <column>)"), re.DOTALL)
    terms, patterns = [], []
    for computed, run in itertools.groupby(pieces, lambda piece: piece[1:] in _COMPUTED):
        if computed:
            terms += [_COMPUTED[piece[1]] for piece in run]
        else:
            patterns.append(
                "".join(_STRFTIME.get(piece[1:]) or piece[-1].replace("%", "%%") for piece in run)
            )
            terms.append(f"strftime(#0, #{len(patterns)})")
    template = f"CASE WHEN #0 IS NOT NULL THEN {' || '.join(terms) or 'NULL'} END"
    return Value(fill(template, to.moment(value), *map(quote, patterns)), Kind.TEXT)


_MONTH_NAMES = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_FIELDS = {
    "Y": ("y", r"(\d{4}|\d\d)"),
    "y": ("y", r"(\d\d)"),
    "f": ("f", r"(\d{1,6})"),
    "b": ("b", f"((?i:{_MONTH_NAMES}))"),
    "M": ("b", f"((?i:{_MONTH_NAMES}))[a-zA-Z]*"),
    "p": ("p", "([aApP])[mM]"),
    **{
        code: (part, r"(\d\d?)")
        for part, codes in {"m": "mc", "d": "de", "h": "HkhIl", "i": "i", "s": "sS"}.items()
        for code in codes
    },
}


@function("str_to_date")
def str_to_date(to: Casts, text: Value, layout: Value) -> Value:
    written = constant_text(layout, "str_to_date(s, <column>)")
    pieces = re.findall(r"%.|\S", written.replace("%T", "%H:%i:%s").replace("%r", "%I:%i:%s %p"))
    pattern, closing = "^", ""
    names: list[str] = []
    for piece in pieces:
        if len(piece) == 2 and piece[1] not in _FIELDS:
            raise unsupported(f"str_to_date(s, '{piece}')")
        if "d" in names and "y" in names and {"m", "b"} & set(names):  # the text may end after the date
            pattern, closing = pattern + r"(?:\s*$|", closing + ")"
        name, digits = _FIELDS.get(piece[1:], ("", re.escape(piece)))
        pattern += rf"\s*{digits}"
        names += [name] if name else []
    of_date = {"m" if name == "b" else name for name in names} & set("ymd")
    if len(of_date) in (1, 2) or not names or len(set(names)) < len(names):
        raise unsupported(
            f"str_to_date(s, '{written}')",
            tr(" Give the year, month and day once each.", "年、月、日须各出现一次。"),
        )
    parts = dict.fromkeys("hisf", "''") | {"y": "'2000'", "m": "'1'", "d": "'1'"}
    parts |= {name: f"g.{name}" for name in names}
    if parts.pop("b", None):
        parts["m"] = f"CAST((instr('{_MONTH_NAMES}', lower(nullif(g.b, ''))) + 3) // 4 AS VARCHAR)"
    if parts.pop("p", None) or {"%h", "%I", "%l"} & set(pieces):
        afternoon = "if(lower(g.p) = 'p', 12, 0)" if "p" in names else "0"
        hour = f"CAST('0' || {parts['h']} AS INT)"
        parts["h"] = f"CAST(CASE WHEN {hour} <= 12 THEN {hour} % 12 + {afternoon} END AS VARCHAR)"
    if not of_date:
        parts["y"] = f"CASE WHEN g.{names[0]} <> '' THEN '2000' END"
    found = f"regexp_extract({to.plain(text)}, {quote(pattern + closing)}, {names})"
    fields = ", ".join(f"{name} := {sql}" for name, sql in parts.items())
    moment = Value(
        timestamp_of(f"list_transform([{found}], lambda g: struct_pack({fields}))[1]"), Kind.DATETIME
    )
    to.require(text, moment.sql, tr(f"is not a date like {written}", f"不是 {written} 格式的日期"))
    if not of_date:
        return Value(to.time(moment), Kind.TIME)
    return moment if set(names) & set("hisf") else Value(to.date(moment), Kind.DATE)

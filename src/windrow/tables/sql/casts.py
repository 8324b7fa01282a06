"""MySQL's implicit conversions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

from windrow.language import tr
from windrow.tables.sql.errors import unsupported
from windrow.tables.sql.values import (
    DATES,
    EXACT,
    NULL,
    NUMBERS,
    TEXTS,
    Kind,
    Value,
    decimal,
    fill,
    integer,
    quote,
    unquoted,
)

NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_GROUPED = r"[+-]?\d{1,3}(?:,\d{3})+(?:\.\d*)?"
_CLOCK = r"(\d{1,2})(?:[[:punct:]](\d{1,2})(?:[[:punct:]](\d{1,2})(?:\.(\d*))?)?)?"
_MOMENT = rf"^\s*(\d{{4}}|\d\d)[[:punct:]](\d{{1,2}})[[:punct:]](\d{{1,2}})(?:(?:T|\s+){_CLOCK})?"
# Whether DuckDB's own cast reads the text as MySQL does.
_ISO_MOMENT = r"regexp_matches(#0, '^[12]\d{3}-\d\d-\d\d(?: (?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)?$')"
_PLAIN_NUMBER = "#0 BETWEEN '0' AND ':' AND NOT contains(#0, '_')"
_PACKED_MOMENT = r"^\s*(\d{4}|\d\d)(\d\d)(\d\d)(?:T?(\d\d)(\d\d)(\d\d)(\.\d*)?)?\s*$"
# DuckDB writes 1.0, 1e-05 and 1e+16 where MySQL writes 1, 0.00001 and 1e16.
_DOUBLE_TEXT = r"""CASE
WHEN #0 = 0 THEN '0'
WHEN abs(#0) >= 1e-4 AND abs(#0) < 1e15 THEN regexp_replace(CAST(#0 AS VARCHAR), '\.0$', '')
WHEN abs(#0) >= 1e-15 AND abs(#0) < 1e-4 THEN if(#0 < 0, '-0.', '0.')
  || repeat('0', CAST(split_part(CAST(#0 AS VARCHAR), 'e-', 2) AS INT) - 1)
  || regexp_replace(CAST(#0 AS VARCHAR), 'e.*|[-.]', '', 'g')
WHEN abs(#0) >= 1e15 AND abs(#0) < 1e16 THEN regexp_replace(
  regexp_replace(CAST(#0 AS VARCHAR), '(\d)(\d*)\.0$', '\1.\2e15'), '\.?0*e', 'e')
ELSE replace(CAST(#0 AS VARCHAR), 'e+', 'e') END"""


def timestamp_of(parts: str) -> str:
    """From a struct of digits `y m d h i s f`, in which a missing part is empty. NULL if there is none."""
    year = "CASE WHEN length(p.y) > 2 THEN p.y WHEN p.y < '70' THEN '20' || p.y ELSE '19' || p.y END"
    clock = " || ':' || ".join(f"lpad(p.{part}, 2, '0')" for part in "his")
    iso = f"{year} || '-' || p.m || '-' || p.d || ' ' || {clock} || '.' || rpad(p.f, 6, '0')"
    valid = "p.h <> '24' AND p.y <> '0000'"
    return f"list_transform([{parts}], lambda p: if({valid}, TRY_CAST({iso} AS TIMESTAMP), NULL))[1]"


def finite(sql: str) -> str:
    """An error, as in MySQL, where DuckDB would go on with infinity."""
    return fill("CASE WHEN isfinite(#0) THEN #0 ELSE CAST(#0 AS BIGINT) END", sql)


def _usually(text: str, is_usual: str, target: str, read: str) -> str:
    """`read`, but the usual spelling is cast without being taken apart, which is several times the work."""
    if len(text) > 100:  # more than a column, so not worth computing again
        return read
    return f"coalesce(CASE WHEN {fill(is_usual, text)} THEN TRY_CAST({text} AS {target}) END, {read})"


def _clock_text(sql: str, layout: str) -> str:
    return f"replace(strftime({sql}, '{layout}.%f'), '.000000', '')"


class Casts:
    """Converts values for one statement, and holds what else its functions need to know.

    When `strict`, text that MySQL would silently read as 0 or as no date adds to `faults` instead.
    """

    def __init__(self, now: datetime, seed: int, strict: bool = False) -> None:
        self.now, self.seed, self.strict = now, seed, strict
        self.faults: list[str] = []  # each is NULL for a good row, else the cause
        self.numerals: dict[str, str] = {}  # by input column, the field that is to hold it as bare digits
        self.row = "0"  # tells the rows apart, for rand()
        self.draws = 0
        self.sums_doubles = False
        self._guards: list[str] = []

    @contextmanager
    def only_if(self, *conditions: str) -> Iterator[None]:
        """Conversions made inside are faults only in rows that get this far."""
        self._guards += conditions
        yield
        del self._guards[len(self._guards) - len(conditions) :]

    def require(self, value: Value, converted: str, problem: str) -> None:
        if not self.strict:
            return
        names = '", "'.join(value.columns)
        start = tr(f'column "{names}": "', f"列“{names}”：“") if names else tr('"', "“")
        text = self.text(value)
        bad = " AND ".join([f"{converted} IS NULL", f"trim({text}) <> ''", *self._guards])
        end = quote(tr('" ', "”") + problem)
        self.faults.append(f"CASE WHEN {bad} THEN {quote(start)} || left({text}, 200) || {end} END")

    def text(self, value: Value) -> str:
        match value.kind:
            case Kind.TEXT:
                return value.sql
            case Kind.JSON:  # MySQL puts a space after each comma and colon
                piece = r"""((?:"(?:[^"\\]|\\.)*"|[^",:])*[,:])\s*"""
                return rf"left(regexp_replace({value.sql} || ',', '{piece}', '\1 ', 'g'), -2)"
            case Kind.DOUBLE if value.scale is None:
                return fill(_DOUBLE_TEXT, value.sql)
            case Kind.DOUBLE:
                return f"printf('%.{value.scale}f', {value.sql} + 0)"
            case Kind.DATETIME:
                return _clock_text(value.sql, "%Y-%m-%d %H:%M:%S")
            case Kind.TIME:
                return _clock_text(f"DATE '2000-01-01' + {value.sql}", "%H:%M:%S")
        return f"CAST({self.result(value).sql} AS VARCHAR)"

    def plain(self, value: Value) -> str:
        """As text to compare or convert: a JSON string is without its quotes."""
        return unquoted(self.text(value)) if value.kind == Kind.JSON else self.text(value)

    def result(self, value: Value) -> Value:
        """As it is shown: truth is 1 or 0, and the extra decimals of a quotient are rounded off."""
        if value.kind == Kind.BOOL:
            return integer(value.sql)
        if value.kind == Kind.DECIMAL and value.held != value.scale:
            return decimal(value.sql, value.scale or 0)
        if value.kind == Kind.DOUBLE and value.scale is not None:
            return replace(value, sql=f"CAST({self.text(value)} AS DOUBLE)")
        return value

    def output(self, value: Value) -> Value:
        """As a column of a result."""
        if value.stored:
            return value
        shown = self.result(value)
        return replace(shown, sql=finite(shown.sql)) if shown.kind == Kind.DOUBLE else shown

    def number(self, value: Value) -> Value:
        """As an INT, DECIMAL or DOUBLE."""
        if value.kind in (Kind.NULL, Kind.BOOL):
            return integer(value.sql)
        if value.kind in NUMBERS:
            return value
        if value.kind in TEXTS:
            return Value(self._read_number(value, "DOUBLE"), Kind.DOUBLE)
        return integer(f"regexp_replace({self.text(value)}, '\\..*|[-: ]', '', 'g')")

    def numeral(self, value: Value) -> str:
        """Bare digits if all of the text is a number, else text that is none. Only when `strict`."""
        if value.origin is not None and value.kind == Kind.TEXT:
            return self.numerals.setdefault(value.origin, f"numeral{len(self.numerals)}")
        whole = rf"regexp_extract({self._with_truth_as_digits(value)}, '^\s*({_GROUPED}|{NUMBER})\s*$', 1)"
        return f"replace({whole}, ',', '')"

    def _with_truth_as_digits(self, value: Value) -> str:
        text = self.plain(value)
        return f"replace(replace({text}, 'true', '1'), 'false', '0')" if value.kind == Kind.JSON else text

    def _read_number(self, value: Value, target: str, pattern: str = NUMBER) -> str:
        """MySQL reads as much of a number as the text starts with. Too large a one is cut to fit."""
        if self.strict:
            digits = self.numeral(value)
            if pattern != NUMBER:
                digits = f"trunc(TRY_CAST({digits} AS DECIMAL(38, 12)))"
            read = f"TRY_CAST({digits} AS {target})"
            self.require(value, read, tr("is not a number", "不是数字"))
            return read
        digits = f"regexp_extract({self._with_truth_as_digits(value)}, '^\\s*({pattern})', 1)"
        if target == "DOUBLE":
            read = f"TRY_CAST(regexp_replace({digits}, '^$', '0') AS DOUBLE)"
            return _usually(self.plain(value), _PLAIN_NUMBER, "DOUBLE", read)
        most = "9223372036854775807" if target == "BIGINT" else "9" * (38 - int(target[12:-1]))
        limit = f"CAST(if(starts_with(#0, '-'), '-{most}', '{most}') AS {target})"
        return fill(
            f"CASE WHEN #0 = '' THEN 0 WHEN #0 <> '' THEN coalesce(TRY_CAST(#0 AS {target}), {limit}) END",
            digits,
        )

    def double(self, value: Value) -> str:
        number = self.number(value)
        if number.kind == Kind.DECIMAL:  # by way of text, which gives the nearest double
            return f"CAST(CAST({number.sql} AS VARCHAR) AS DOUBLE)"
        return number.sql if number.kind == Kind.DOUBLE else f"CAST({number.sql} AS DOUBLE)"

    def exact(self, value: Value, scale: int) -> Value:
        if value.kind in TEXTS:
            return decimal(self._read_number(value, f"DECIMAL(38, {scale})"), scale)
        number = self.number(value)
        return decimal(f"CAST({number.sql} AS VARCHAR)" if number.kind == Kind.DOUBLE else number.sql, scale)

    def integer(self, value: Value) -> str:
        if value.kind in TEXTS:
            return self._read_number(value, "BIGINT", r"[+-]?\d+")
        if isinstance(value.constant, int):
            return f"({value.constant})" if value.constant < 0 else str(value.constant)
        return f"CAST({self.number(value).sql} AS BIGINT)"

    def truth(self, value: Value) -> str:
        return value.sql if value.kind == Kind.BOOL else f"({self.number(value).sql} <> 0)"

    def moment(self, value: Value) -> str:
        """As a TIMESTAMP; NULL if it is no date."""
        if value.kind in (*DATES, Kind.NULL):
            return f"CAST({value.sql} AS TIMESTAMP)"
        if value.kind == Kind.TIME:
            return f"(DATE '{self.now:%Y-%m-%d}' + {value.sql})"
        read = self._read_moment(self.plain(value))
        self.require(value, read, tr("is not a date", "不是日期"))
        return read

    def _read_moment(self, text: str) -> str:
        spelled = rf"regexp_replace({text}, '{_PACKED_MOMENT}', '\1-\2-\3 \4:\5:\6\7')"
        end = r"(?: :{2}|\s*)$" if self.strict else r"(?:\D|$)"
        read = timestamp_of(f"regexp_extract({spelled}, '{_MOMENT}{end}', ['y','m','d','h','i','s','f'])")
        return _usually(text, _ISO_MOMENT, "TIMESTAMP", read)

    def date(self, value: Value) -> str:
        return value.sql if value.kind == Kind.DATE else f"CAST({self.moment(value)} AS DATE)"

    def time(self, value: Value) -> str:
        """As a time of day."""
        if value.kind in (Kind.TIME, Kind.NULL):
            return f"CAST({value.sql} AS TIME)"
        if value.kind in DATES:
            return f"CAST({self.moment(value)} AS TIME)"
        dated = rf"regexp_replace({self.plain(value)}, '^\s*(\d\d?:\d)', '2000-01-01 \1')"
        read = f"CAST({self._read_moment(dated)} AS TIME)"
        self.require(value, read, tr("is not a time", "不是时间"))
        return read

    def unify(self, values: Sequence[Value]) -> list[Value]:
        """In the one type that MySQL gives to the branches of a CASE, or to the sides of a UNION."""
        known = [value for value in values if value.kind != Kind.NULL]
        kinds = {value.kind for value in known}
        scale = max((value.scale or 0 for value in known), default=0)
        if not kinds:
            return [NULL for _ in values]
        if kinds <= set(EXACT) and Kind.DECIMAL in kinds:
            held = max(value.held for value in known)
            return [decimal(self.number(value).sql, scale, held) for value in values]
        if kinds <= set(NUMBERS) and Kind.DOUBLE in kinds:
            return [Value(self.double(value), Kind.DOUBLE, double_scale(known)) for value in values]
        if len(kinds) == 1:
            return [Value(value.sql, known[0].kind) for value in values]
        if kinds <= set(EXACT):
            return [integer(value.sql) for value in values]
        if kinds <= set(DATES):
            return [Value(self.moment(value), Kind.DATETIME) for value in values]
        return [Value(self.text(value), Kind.TEXT) for value in values]


def double_scale(values: Sequence[Value], extra: int = 0) -> int | None:
    """A double shows a fixed number of decimals only if all that it was computed from do."""
    if any(value.kind == Kind.DOUBLE and value.scale is None for value in values):
        return None
    return max(value.scale or 0 for value in values) + extra


def constant_text(value: Value, what: str) -> str:
    if value.constant is None:
        raise unsupported(what, tr(" It must be a constant.", "这里须是常量。"))
    return str(value.constant)


def constant_integer(value: Value, what: str) -> int:
    if not isinstance(value.constant, int):
        raise unsupported(what, tr(" It must be a constant whole number.", "这里须是整数常量。"))
    return value.constant

"""Arithmetic. Integers and decimals are exact; text counts as a double."""

import math
from dataclasses import replace

from windrow.tables.sql.casts import Casts, constant_integer, double_scale, finite
from windrow.tables.sql.comparing import compare
from windrow.tables.sql.functions.registry import function, simple
from windrow.tables.sql.values import (
    DATES,
    NULL,
    NUMBERS,
    Kind,
    Value,
    decimal,
    fill,
    integer,
)

_EXTRA_DECIMALS = 4  # MySQL's div_precision_increment
_MOST_HELD = 18  # leaves room for 20 digits before the point


simple("sqrt", "double", Kind.DOUBLE, "CASE WHEN #0 >= 0 THEN sqrt(#0) END")
simple("ln", "double", Kind.DOUBLE, "CASE WHEN #0 > 0 THEN ln(#0) END")
simple("log2", "double", Kind.DOUBLE, "CASE WHEN #0 > 0 THEN log2(#0) END")
simple("log10", "double", Kind.DOUBLE, "CASE WHEN #0 > 0 THEN log10(#0) END")
simple("exp", "double", Kind.DOUBLE, finite("exp(#0)"))
simple("pow power", "double double", Kind.DOUBLE, finite("pow(#0, #1)"))
simple("sign", "double", Kind.INT, "sign(#0)")
simple("atan2", "double double", Kind.DOUBLE, "atan2(#0, #1)")
for _name in ("sin", "cos", "tan", "atan", "radians", "degrees"):
    simple(_name, "double", Kind.DOUBLE, f"{_name}(#0)")
for _name in ("asin", "acos"):
    simple(_name, "double", Kind.DOUBLE, f"CASE WHEN abs(#0) <= 1 THEN {_name}(#0) END")


def arithmetic(to: Casts, operator: str, left: Value, right: Value) -> Value:
    """One of + - * / %."""
    left, right = to.number(left), to.number(right)
    kinds = {left.kind, right.kind}
    if Kind.DOUBLE in kinds:
        second = f"nullif({to.double(right)}, 0)" if operator in "/%" else to.double(right)
        scale = double_scale([left, right], _EXTRA_DECIMALS if operator == "/" else 0)
        return Value(f"({to.double(left)} {operator} {second})", Kind.DOUBLE, scale)
    if operator == "/":
        return _quotient(left, right)
    if kinds == {Kind.INT}:
        return Value(f"({left.sql} {operator} {right.sql})", Kind.INT)
    scales = (left.scale or 0, right.scale or 0)
    if operator != "*":
        return decimal(f"{left.sql} {operator} {right.sql}", max(scales), max(left.held, right.held))
    if left.held + right.held > _MOST_HELD + 6:
        left, right = (decimal(each.sql, each.scale or 0, min(each.held, 12)) for each in (left, right))
    return decimal(f"{left.sql} * {right.sql}", sum(scales), left.held + right.held)


def _digits(value: Value) -> str:
    """An exact number without its point."""
    if not value.held:
        return f"CAST({value.sql} AS HUGEINT)"
    return f"CAST(replace(CAST({value.sql} AS VARCHAR), '.', '') AS HUGEINT)"


def _quotient(left: Value, right: Value) -> Value:
    """MySQL divides in groups of nine digits, cuts off the rest, and shows four more than the dividend."""
    groups = [math.ceil(each.held / 9) for each in (left, right)]
    held = min(9 * max(sum(groups), math.ceil((left.held + right.held + _EXTRA_DECIMALS) / 9)), _MOST_HELD)
    shift = held + right.held - left.held
    dividend, divisor = (
        f"{_digits(value)} * CAST('{10 ** max(power, 0)}' AS HUGEINT)"
        for value, power in ((left, shift), (right, -shift))
    )
    sql = f"CAST(({dividend}) // ({divisor}) AS DECIMAL(38, 0)) * 0.{'1'.zfill(held)}"
    return decimal(sql, (left.scale or 0) + _EXTRA_DECIMALS, held)


def whole_quotient(to: Casts, left: Value, right: Value) -> Value:
    if left.kind == right.kind == Kind.INT:
        return Value(f"({left.sql} // {right.sql})", Kind.INT)
    return integer(" // ".join(_digits(to.exact(value, 15)) for value in (left, right)))


def negative(to: Casts, value: Value) -> Value:
    number = to.number(value)
    return Value(f"(0 - {number.sql})", number.kind, number.scale, number.held)


@function("abs")
def absolute(to: Casts, value: Value) -> Value:
    number = to.number(value)
    return Value(f"abs({number.sql})", number.kind, number.scale, number.held)


@function("mod")
def modulo(to: Casts, left: Value, right: Value) -> Value:
    return arithmetic(to, "%", left, right)


def _whole(name: str, number: Value) -> Value:
    if number.kind == Kind.DOUBLE:
        return Value(f"({name}({number.sql}) + 0)", Kind.DOUBLE, 0)
    return integer(f"{name}({number.sql})" if number.kind == Kind.DECIMAL else number.sql)


@function("floor")
def floor(to: Casts, value: Value) -> Value:
    return _whole("floor", to.number(value))


@function("ceil ceiling")
def ceiling(to: Casts, value: Value) -> Value:
    return _whole("ceil", to.number(value))


def _shortened(name: str, number: Value, places: int) -> Value:
    places = max(-30, min(places, 30))
    if number.kind == Kind.INT:
        return integer(f"{name}({number.sql}, {places})" if places < 0 else number.sql)
    if number.kind == Kind.DECIMAL:
        return decimal(f"{name}({number.sql}, {places})", max(places, 0))
    # A double rounds half to even, which in DuckDB is what a cast does.
    up, down = ("*", "/") if places >= 0 else ("/", "*")
    scaled = f"#0 {up} 1e{abs(places)}"
    whole = f"CAST(TRY_CAST({scaled} AS HUGEINT) AS DOUBLE)" if name == "round" else f"trunc({scaled})"
    return Value(
        fill(f"coalesce({whole} {down} 1e{abs(places)} + 0, #0)", number.sql), Kind.DOUBLE, max(places, 0)
    )


@function("round")
def rounded(to: Casts, value: Value, places: Value | None = None) -> Value:
    return _shortened(
        "round", to.number(value), constant_integer(places, "round(x, <column>)") if places else 0
    )


@function("truncate")
def truncated(to: Casts, value: Value, places: Value) -> Value:
    return _shortened("trunc", to.number(value), constant_integer(places, "truncate(x, <column>)"))


@function("format")
def with_commas(to: Casts, value: Value, places: Value) -> Value:
    count = max(0, min(constant_integer(places, "format(x, <column>)"), 30))
    number = to.number(value)
    text = to.text(_shortened("round", to.exact(number, 0) if number.kind == Kind.INT else number, count))
    grouped = r"reverse(regexp_replace(reverse(regexp_extract(#0, '\d+')), '(\d{3})\B', '\1,', 'g'))"
    return Value(
        fill(rf"regexp_extract(#0, '^-?') || {grouped} || regexp_extract(#0, '\.\d+')", text), Kind.TEXT
    )


@function("log")
def logarithm(to: Casts, first: Value, second: Value | None = None) -> Value:
    if second is None:
        return Value(fill("CASE WHEN #0 > 0 THEN ln(#0) END", to.double(first)), Kind.DOUBLE)
    template = "CASE WHEN #0 > 0 AND #0 <> 1 AND #1 > 0 THEN ln(#1) / ln(#0) END"
    return Value(fill(template, to.double(first), to.double(second)), Kind.DOUBLE)


@function("pi")
def pi(to: Casts) -> Value:
    return Value("pi()", Kind.DOUBLE)


@function("rand")
def rand(to: Casts) -> Value:
    """Depends only on the run's seed and the row, so a resumed run draws the same numbers."""
    to.draws += 1
    bits = f"md5_number_lower('{to.seed} {to.draws} ' || CAST({to.row} AS VARCHAR)) >> 11"
    return Value(f"(CAST({bits} AS DOUBLE) / {2**53})", Kind.DOUBLE)


def _extreme(to: Casts, operator: str, values: tuple[Value, ...]) -> Value:
    kinds = {value.kind for value in values}
    if Kind.NULL in kinds:
        return NULL
    if kinds & set(DATES) and not kinds <= set(DATES):
        values = tuple(Value(to.moment(value), Kind.DATETIME) for value in values)
    elif kinds & set(NUMBERS):
        values = tuple(map(to.number, values))
    best, *others = to.unify(values)
    for other in others:
        wins = compare(
            to, operator, *(replace(best, sql=slot, scale=best.held or None) for slot in ("#0", "#1"))
        )
        template = f"CASE {wins} WHEN true THEN #0 WHEN false THEN #1 END"
        best = replace(best, sql=fill(template, best.sql, other.sql))
    return best


@function("greatest")
def greatest(to: Casts, first: Value, second: Value, *others: Value) -> Value:
    return _extreme(to, ">=", (first, second, *others))


@function("least")
def least(to: Casts, first: Value, second: Value, *others: Value) -> Value:
    return _extreme(to, "<=", (first, second, *others))

"""CAST, CONVERT and COLLATE."""

from sqlglot import exp

from windrow.language import tr
from windrow.tables.sql.casts import Casts
from windrow.tables.sql.errors import unsupported
from windrow.tables.sql.values import DATES, NUMBERS, TEXTS, Kind, Value, decimal, fill, integer

Type = exp.DataType.Type
_COLLATIONS = {
    f"{charset}_{name}": collation
    for charset in ("utf8", "utf8mb3", "utf8mb4")
    for name, collation in (("general_ci", ""), ("bin", "bin"))
}


def cast(to: Casts, value: Value, target: exp.DataType) -> Value:
    sizes = [int(size.name) if size.name.isdecimal() else -1 for size in target.expressions]
    match target.this, sizes:
        case Type.BIGINT | Type.INT, []:
            return integer(to.integer(value))
        case Type.UBIGINT, []:  # an error for a negative number, which MySQL wraps around
            return integer(f"CAST({to.integer(value)} AS UBIGINT)")
        case Type.DECIMAL, [] | [_] | [_, _]:
            return _fitted(to, value, *(sizes or [10]))
        case Type.DOUBLE, []:
            return Value(to.double(value), Kind.DOUBLE)
        case Type.CHAR | Type.NCHAR | Type.VARCHAR, [size] if 0 <= size < 2**31:
            return Value(f"left({to.text(value)}, {size})", Kind.TEXT)
        case Type.CHAR | Type.NCHAR, []:
            return Value(to.text(value), Kind.TEXT)
        case Type.CHARACTER_SET, [] if target.text("kind").lower() in ("utf8", "utf8mb4"):
            return Value(to.text(value), Kind.TEXT)
        case Type.BINARY, []:
            return Value(to.text(value), Kind.TEXT, constant=value.constant, collation="binary")
        case Type.DATE, []:
            return Value(to.date(value), Kind.DATE)
        case Type.DATETIME | Type.TIMESTAMP | Type.TIMESTAMPTZ, []:
            return Value(f"date_trunc('second', {to.moment(value)})", Kind.DATETIME)
        case Type.DATETIME, [6]:
            return Value(to.moment(value), Kind.DATETIME)
        case Type.TIME, []:
            return Value(to.time(value), Kind.TIME)
    raise unsupported(f"CAST(... AS {target.sql('mysql')})")


def _fitted(to: Casts, value: Value, digits: int, scale: int = 0) -> Value:
    """MySQL cuts a number that is too large down to the largest that fits."""
    if not 0 <= scale <= min(digits, 18) or not 0 < digits <= 38:
        raise unsupported(f"DECIMAL({digits}, {scale})")
    number = to.exact(value, scale).sql
    most = decimal(f"'0{'9' * (digits - scale)}.{'9' * scale}'", scale).sql
    to.require(
        value,
        fill("CASE WHEN abs(#0) <= #1 THEN #0 END", number, most),
        tr(f"does not fit DECIMAL({digits}, {scale})", f"超出了 DECIMAL({digits}, {scale}) 的范围"),
    )
    return decimal(fill("CASE WHEN #0 > #1 THEN #1 WHEN #0 < -#1 THEN -#1 ELSE #0 END", number, most), scale)


def collate(to: Casts, value: Value, name: str) -> Value:
    if name.lower() not in _COLLATIONS:
        raise unsupported(f"COLLATE {name}")
    return Value(to.text(value), Kind.TEXT, constant=value.constant, collation=_COLLATIONS[name.lower()])


def for_between(to: Casts, values: list[Value]) -> list[Value]:
    """BETWEEN compares all three as numbers if one is a number and another is text."""
    kinds = {value.kind for value in values}
    if (
        kinds & set(NUMBERS)
        and not kinds & {*DATES, Kind.TIME}
        and sum(each.kind in TEXTS for each in values) == 2
    ):
        return [to.number(value) for value in values]
    return values


def json_path(path: exp.JSONPath) -> str:
    """The text of a path after `->`, which sqlglot has taken apart."""
    text = "$"
    for step in path.expressions[1:]:
        part = "*" if isinstance(step.this, exp.JSONPathWildcard) else step.this
        if isinstance(step, exp.JSONPathKey):
            text += ".*" if isinstance(step.this, exp.JSONPathWildcard) else f'."{part}"'
        else:
            text += f"[{part}]" if isinstance(step, exp.JSONPathSubscript) else "**"
    return text

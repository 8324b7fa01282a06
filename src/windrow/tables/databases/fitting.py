"""Values as a column will hold them.

Databases round, cut and guess without a word, each in its own way. So values are converted here, and one
that would not come back the same gets a fault instead.
"""

import math
from dataclasses import dataclass
from decimal import Decimal

import polars as pl

from windrow.language import tr
from windrow.tables.databases.database import Database
from windrow.tables.databases.types import FLOAT, INTEGER, TEXT, Column, Type, type_for
from windrow.tables.frames import JSON, as_json, as_text, holds_scalars

_VALUE = pl.first()
_NUMBER = r"^(?:\+|(?<sign>-))?0*(?<whole>[0-9]*)(?:\.(?<fraction>[0-9]*?)0*)?$"
_DAY = r"^([0-9]{4})[-/.年]([0-9]{1,2})[-/.月]([0-9]{1,2})日?(?:[ T]+|$)"
# A JSON text or number. Texts are matched only so that no number is found within one.
_TOKEN = r'"(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*'
_MAY_BE_ROUNDED = r"[0-9.]{16}|[0-9][eE]"
_TRUTH = dict.fromkeys(["true", "t", "yes", "y", "1", "是"], True) | dict.fromkeys(
    ["false", "f", "no", "n", "0", "否"], False
)

Checks = list[tuple[pl.Series, str]]  # where a value is wrong, and why


@dataclass(frozen=True)
class Fitted:
    values: pl.Series  # integers, floats, booleans and bytes as such; all else as text
    faults: pl.Series | None  # null for a good value, else the end of the sentence `column "x": "value" ...`


def text_of(values: pl.Series) -> pl.Series:
    if values.dtype == pl.String:
        return values
    if values.dtype.is_nested():
        return _json_text(values)
    if values.dtype == JSON:
        values = _with_usual_exponents(values.ext.storage()).ext.to(JSON)
    return values.to_frame().select(as_text(_VALUE, values.dtype)).to_series()


def _with_usual_exponents(cells: pl.Series) -> pl.Series:
    """A float among mixed cells is written as in a column of floats: 1e+21, not 1e21."""
    powers = cells.filter(cells.str.contains(r"^-?[0-9](\.[0-9]+)?[eE][+-]?[0-9]{1,3}$")).unique()
    if powers.is_empty():
        return cells
    usual = powers.cast(pl.Float64).cast(pl.String)
    same = digits(usual)["plain"].eq_missing(digits(powers)["plain"])
    return cells.replace(powers.filter(same), usual.filter(same))


def _json_text(values: pl.Series) -> pl.Series:
    return values.to_frame().select(as_json(_VALUE, values.dtype).ext.storage()).to_series()


def fit(values: pl.Series, column: Column, db: Database, ours: bool) -> Fitted:
    """`ours` says that Windrow defined the column."""
    if (
        values.dtype.is_temporal() and len(values) > 1 and values.eq_missing(values.head(1)).all()
    ):  # such as the run's time
        one = fit(values.head(1), column, db, ours)
        faults = None if one.faults is None else one.faults.new_from_index(0, len(values))
        return Fitted(one.values.new_from_index(0, len(values)), faults)
    fitted, checks = _convert(values, column, db, ours)
    if pattern := column.type.pattern:
        checks.append((~text_of(fitted).str.contains(f"^(?:{pattern})$"), _unfit(column)))
    if column.charset and fitted.dtype == pl.String:
        why = tr(
            f"has characters that the column's character set, {column.charset}, lacks. utf8mb4 has all",
            f"中有该列的字符集 {column.charset} 无法表示的字符。改用 utf8mb4 即可保存",
        )
        checks.append((db.lacks_characters(fitted, column.charset), why))
    causes = [pl.when(wrong).then(pl.lit(why)) for wrong, why in checks if wrong.any()]
    return Fitted(fitted, pl.select(pl.coalesce(causes)).to_series() if causes else None)


def _unfit(column: Column) -> str:
    return tr(f"does not fit the column's type, {column.declared}", f"不符合该列的类型 {column.declared}")


def _convert(values: pl.Series, column: Column, db: Database, ours: bool) -> tuple[pl.Series, Checks]:
    type, dtype = column.type, values.dtype
    kind = type_for(dtype).kind if type.kind == "any" else type.kind
    unfit = _unfit(column)
    if type.kind == "any" and dtype == JSON:  # each cell keeps its own type
        return values, []
    if kind == "binary":
        return (values if dtype == pl.Binary else text_of(values).cast(pl.Binary)), []
    if kind == "json":
        # Others' JSON columns take text as a document.
        text = _without_point_zero(_json_text(values)) if ours or dtype != pl.String else values
        return text, _rounded_in_json(text, db) if type.parsed else []
    if kind in ("text", "other"):
        text = text_of(db.in_own_words(values, column) if kind == "other" else values)
        return text, [] if (long := too_long(text, type)) is None else [(long, unfit)]
    if kind in ("integer", "float", "decimal") and dtype == pl.Boolean:
        values = values.cast(pl.Int64)
    if kind == "integer" and values.dtype.is_integer():
        return values, [(out_of_range(values, type), unfit)]
    if kind == "float" and dtype.is_float() and type.size != 32 and type.scale is None:
        return values, [] if db.holds_nan else [(~values.is_finite(), unfit)]
    text = text_of(values).str.strip_chars().replace("", None)
    if kind == "boolean":
        fitted = text.str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)
    elif kind in ("integer", "float", "decimal"):
        fitted = _number(text, kind, type, keep_zeros=dtype.is_decimal())
        if kind == "float" and dtype.is_float() and db.holds_nan:
            fitted = fitted.zip_with(values.is_finite().fill_null(True), values.cast(pl.Float64))
    elif kind == "instant" and not dtype.is_temporal():
        return text, [(_is_guesswork(text, type), unfit)]  # the server reads the zone
    else:
        fitted = _clock(values, text, kind, type)
    return fitted, [(text.is_not_null() & fitted.is_null(), unfit)]


def _without_point_zero(numbers: pl.Series) -> pl.Series:
    return numbers.str.replace(r"^(-?[0-9]+)\.0$", "$1")


def mixed_text(values: pl.Series) -> pl.Series:
    """Values for a column of numbers and text. 50.0 is 50, as it is when a column of floats becomes text."""
    if values.dtype == JSON:
        return text_of(_without_point_zero(values.ext.storage()).ext.to(JSON))
    return _without_point_zero(text_of(values)) if values.dtype.is_float() else values


def _rounded_in_json(documents: pl.Series, db: Database) -> Checks:
    tokens = (
        pl.select(pl.when(documents.str.contains(_MAY_BE_ROUNDED)).then(documents))
        .to_series()
        .str.extract_all(_TOKEN)
    )
    found = tokens.drop_nulls().explode().drop_nulls().unique()
    found = found.filter(
        found.str.contains(_MAY_BE_ROUNDED)
        & found.str.contains(r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?$")
    )
    # The server itself rejects a number past a double's range, and what is no JSON.
    inexact = db.inexact_numbers([number for number in found if math.isfinite(float(number))])
    why = tr(
        "has a number that MySQL's JSON type would round. A LONGTEXT column keeps it",
        "中有数字会被 MySQL 的 JSON 类型舍入。改用 LONGTEXT 列即可原样保存",
    )
    return [(tokens.list.eval(pl.element().is_in(inexact)).list.any(), why)] if inexact else []


def _is_guesswork(moments: pl.Series, type: Type) -> pl.Series:
    """Where a server would guess the day, as of 03/05/2024 or "today", or would round the seconds."""
    dated = moments.str.contains(r"^[0-9]{4}|(?i:[a-z]{3}.*[0-9]{4})|^-?infinity$")
    return ~dated | moments.str.contains(
        rf":[0-9]{{2}}\.[0-9]{{{6 if type.scale is None else type.scale}}}0*[1-9]"
    )


def too_long(text: pl.Series, type: Type) -> pl.Series | None:
    if type.size is not None:
        return text.str.len_chars() > type.size
    return None if type.most_bytes is None else text.str.len_bytes() > type.most_bytes


def out_of_range(integers: pl.Series, type: Type) -> pl.Series:
    bits = type.size or 64
    low, high = (0, 2**bits - 1) if type.unsigned else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    wide = integers.cast(pl.Int128, strict=False)
    return ~wide.is_between(pl.lit(low, pl.Int128), pl.lit(high, pl.Int128))


def digits(text: pl.Series) -> pl.DataFrame:
    """The `whole` and `fraction` digits without idle zeros, and the `plain` spelling. Null if no number."""
    powers = text.filter(text.str.contains(r"^[+-]?[0-9]+\.?[0-9]*[eE][+-]?[0-9]{1,3}$")).unique()
    if len(powers):
        text = text.replace(powers, [f"{Decimal(each):f}" for each in powers])
    sign, whole, fraction = pl.col("sign").fill_null(""), pl.col("whole"), pl.col("fraction").fill_null("")
    plain = sign + whole.str.zfill(1) + ("." + fraction).str.strip_suffix(".")
    number = pl.when(_VALUE.str.contains("[0-9]")).then(_VALUE)
    parts = text.to_frame().select(number.str.extract_groups(_NUMBER).struct.unnest())
    return parts.select(whole, fraction, plain=plain.replace("-0", "0"))


def _number(text: pl.Series, kind: str, type: Type, keep_zeros: bool = False) -> pl.Series:
    """Null where the number would not come back the same."""
    parts = digits(text)
    plain = parts["plain"]
    if kind == "integer":
        integers = plain.cast(pl.Int128, strict=False)
        return _unless(out_of_range(integers, type), integers).cast(pl.UInt64 if type.unsigned else pl.Int64)
    if kind == "float":
        held = plain.cast(pl.Float32 if type.size == 32 else pl.Float64, strict=False)
        if type.scale is not None:  # MySQL's FLOAT(10,2)
            held = held.cast(pl.Float64).round(type.scale)
        back = digits(held.cast(pl.String))["plain"]
        changed = back.ne_missing(plain)
        if type.size == 32:  # it holds 33554448 exactly, although 33554450 is that float's shortest name
            changed &= held.cast(pl.Int64, strict=False).cast(pl.String).ne_missing(plain)
        return _unless(changed, plain.cast(pl.Float64, strict=False))
    if type.scale is None:
        return text if keep_zeros else plain
    wrong = parts["fraction"].str.len_bytes() > max(type.scale, 0)
    if type.size is not None:
        wrong |= parts["whole"].str.len_bytes() > type.size - type.scale
    return _unless(wrong, plain)


def _clock(values: pl.Series, text: pl.Series, kind: str, type: Type) -> pl.Series:
    """Dates and times in ISO form. Null where some of the value would be lost."""
    if kind == "time":
        moments = _parsed("2000-01-01 " + text)
    elif isinstance(values.dtype, pl.Datetime):
        moments = values if kind == "instant" else values.dt.replace_time_zone(None)
    else:
        moments = _parsed(text)
    if kind == "date":
        return _unless(moments != moments.dt.truncate("1d"), moments.dt.to_string("%Y-%m-%d"))
    finest = 10 ** (9 - (6 if type.scale is None else type.scale))
    written = moments.dt.to_string("%H:%M:%S%.f") if kind == "time" else text_of(moments)
    return _unless(moments.dt.nanosecond() % finest != 0, written)


def _parsed(text: pl.Series) -> pl.Series:
    """Only the year-first order is read: 03/05/2024 could be March or May."""
    spelled = pl.when(_VALUE.str.contains(_DAY) & ~_VALUE.str.contains(r"\.[0-9]{6}0*[1-9]")).then(
        _VALUE.str.replace(_DAY, "$1-$2-$3 ").str.replace(" $", " 00:00")
    )
    forms = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M")
    read = [spelled.str.to_datetime(form, time_unit="us", strict=False) for form in forms]
    return text.to_frame().select(pl.coalesce(read)).to_series()


def _unless(wrong: pl.Series, values: pl.Series) -> pl.Series:
    return pl.select(pl.when(~wrong).then(values)).to_series()


def natural_type(values: pl.Series) -> Type:
    """The type for a new column. Of mixed cells, 1 and 2.5 are numbers; 1 and "…" are text."""
    if values.dtype != JSON or not holds_scalars(values):
        return type_for(values.dtype)
    text = _json_text(values).drop_nulls()
    if text.is_in(["true", "false"]).all():
        return Type("boolean")
    for type in (INTEGER, FLOAT):
        if not _number(text, type.kind, type).has_nulls():
            return type
    if text.str.contains("^-?[0-9]{1,38}$").all():
        return Type("decimal", scale=0)
    return TEXT

"""A column given another type by a Java mask. Usual values go by Polars, the rest one by one."""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

import polars as pl

from windrow.tables.frames import as_text
from windrow.tables.values.java_masks import DateMask, NumberMask
from windrow.tables.values.local_time import local_time, zoned

Target = Literal["text", "integer", "float", "decimal", "boolean", "datetime", "timestamp", "binary"]
DATE_MASK = "yyyy/MM/dd HH:mm:ss.SSS"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TRUE = ["Y", "YES", "TRUE", "1"]


@dataclass(frozen=True)
class Masking:
    to: Target
    mask: str | None = None
    decimal: str = "."
    group: str = ","
    currency: str = "$"
    lenient: bool = False
    places: int = 10

    @cached_property
    def numbers(self) -> NumberMask:
        return NumberMask(self.mask or "0.0#########", self.decimal, self.group, self.currency)

    @cached_property
    def dates(self) -> DateMask:
        mask = self.mask or DATE_MASK
        return DateMask(mask, self.lenient, self.to == "timestamp" or "SSSS" in mask)

    @property
    def dtype(self) -> pl.DataType:
        types = {"text": pl.String(), "integer": pl.Int64(), "float": pl.Float64(), "boolean": pl.Boolean()}
        others = {"decimal": pl.Decimal(38, self.places), "binary": pl.Binary()}
        return (types | others).get(self.to, pl.Datetime("us"))

    def column(self, values: pl.Series) -> pl.Series:
        """Null where a value will not convert."""
        if values.dtype == self.dtype:
            return values
        if not values.count():
            return pl.repeat(None, len(values), dtype=self.dtype, eager=True)
        made = self._quickly(values)
        if made.count() == values.count():
            return made
        places = (made.is_null() & values.is_not_null()).arg_true()
        left = values.gather(places).to_list()
        known = dict.fromkeys(left)
        for value in known:
            with suppress(ValueError, ArithmeticError, TypeError, OSError):
                known[value] = self.value(value)
        rest = pl.Series([known[value] for value in left], dtype=self.dtype)
        order = pl.int_range(len(made), eager=True).scatter(places, range(len(made), len(made) + len(rest)))
        return pl.concat([made, rest]).gather(order)

    def _quickly(self, values: pl.Series) -> pl.Series:
        cell, dtype = pl.first(), values.dtype
        made = pl.repeat(None, len(values), dtype=self.dtype)
        dated = dtype == pl.Date or (isinstance(dtype, pl.Datetime) and not dtype.time_zone)
        with suppress(ValueError):  # a mask of the wrong kind, for which every value fails
            if dtype == pl.String and self.to in ("integer", "float") and self.numbers.is_plain:
                text = cell.str.strip_chars_start(" ")
                if self.numbers.grouping and self.group == ",":
                    grouped = text.str.contains(r"^-?[0-9][0-9,]*(?:\.[0-9]+)?$")
                    text = pl.when(grouped).then(text.str.replace_all(",", "", literal=True))
                made = text.cast(self.dtype, strict=False)
                made = pl.when(made.is_finite()).then(made)
            elif dtype == pl.String and self.dtype == pl.Datetime and (codes := self.dates.codes):
                if "%d" in codes and "%m" in codes and "%Y" in codes and ("%H" in codes) == ("%M" in codes):
                    made = cell.str.to_datetime(codes, time_unit="us", strict=False)
                    made = pl.when(made.dt.to_string(codes) == cell).then(made)
            elif dated and self.to == "text" and (codes := self.dates.codes):
                made = cell.cast(pl.Datetime("us")).dt.to_string(codes)
            elif dtype.is_integer() and self.to in ("integer", "float", "decimal"):
                made = cell.cast(self.dtype, strict=False)
            elif dtype.is_numeric() and self.to == "text":
                made = self._number_texts(cell.cast(pl.String), dtype)
        return values.to_frame().select(made).to_series()

    def _number_texts(self, text: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        """Those that need no rounding, grouping or padding."""
        if not self.mask and dtype.is_integer():
            return text
        mask = self.numbers
        simple = mask.affixes == [["", ""], ["-", ""]] and mask.decimal == "."
        if not simple or mask.grouping or mask.exponent or mask.bare_point or mask.digits > 1:
            return pl.when(text.is_null()).then(text)
        parts = text.str.splitn(".", 2)
        whole = parts.struct[0]
        fraction = parts.struct[1].fill_null("").str.strip_chars_end("0").str.pad_end(mask.least, "0")
        fits = text.str.contains("^-?[0-9.]+$" if mask.digits else "^-?[1-9][0-9.]*$")
        return pl.when(fits & (fraction.str.len_bytes() <= mask.most)).then(
            (whole + "." + fraction).str.strip_suffix(".")
        )

    def value(self, value: Any) -> Any:
        """Raises ValueError, TypeError or ArithmeticError if it will not convert."""
        if isinstance(value, time):
            value = datetime.combine(date(1970, 1, 1), value)
        elif isinstance(value, datetime):
            value = local_time(value) if value.tzinfo else value
        elif isinstance(value, date):
            value = datetime.combine(value, time())
        if self.to == "text":
            return self._text(value)
        if self.to == "binary":
            return self._text(value).encode()
        value = value.decode() if isinstance(value, bytes) else value
        if self.to == "boolean":
            return value.upper() in _TRUE if isinstance(value, str) else int(value) != 0
        if self.to in ("datetime", "timestamp"):
            if isinstance(value, str):
                return self._moment(value)
            if isinstance(value, datetime):
                return value
            return local_time(_EPOCH + timedelta(milliseconds=int(value)))
        return self._number(value)

    def _moment(self, text: str) -> datetime:
        if self.to == "timestamp":
            with suppress(ValueError):
                return DateMask("yyyy-MM-dd HH:mm:ss" + ".S" * ("." in text), fraction=True).read(text)
        return self.dates.read(text)

    def _text(self, value: Any) -> str:
        if isinstance(value, bool):
            return "Y" if value else "N"
        if isinstance(value, datetime):
            return self.dates.write(value)
        if isinstance(value, int | float | Decimal):
            return str(value) if isinstance(value, int) and not self.mask else self.numbers.write(value)
        return value.decode() if isinstance(value, bytes) else str(value)

    def _number(self, value: Any) -> int | float | Decimal:
        if isinstance(value, str):
            value = self.numbers.read(value)
        elif isinstance(value, datetime):
            value = round((zoned(value) - _EPOCH) / timedelta(milliseconds=1))
        if self.to == "float":
            return float(value)
        if self.to == "integer":
            whole = math.floor(value + 0.5) if isinstance(value, float) else int(value)
            if not -(2**63) <= whole < 2**63:
                raise OverflowError(value)
            return whole
        exact = Decimal(int(value) if isinstance(value, bool) else str(value))
        fixed = Decimal(f"{exact:.{self.places}f}")
        if (fixed != exact and not isinstance(value, float)) or fixed.adjusted() + self.places >= 38:
            raise OverflowError(value)
        return fixed


def plain(values: pl.Series) -> pl.Series:
    """A column of nested or mixed values as text; any other as it is."""
    if not isinstance(values.dtype, pl.BaseExtension):
        return values
    return values.to_frame().select(as_text(pl.first(), values.dtype)).to_series()

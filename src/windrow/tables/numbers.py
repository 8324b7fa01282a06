"""Columns of any type read as exact numbers, for sorting, adding and comparing."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from windrow.tables.frames import Schema
from windrow.tables.keys import text_of

PRECISION = 38  # digits in Polars' decimals

_NUMBER = r"^[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?$"
_PLAIN = r"^-?[0-9]+(?:\.[0-9]+)?$"
_GROUPED = r"^[+-]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]*)?$"
_WIDE = dict(zip("０１２３４５６７８９．＋－−", "0123456789.+--", strict=True))


def is_filled(text: pl.Expr) -> pl.Expr:
    return text.str.contains(r"\S").fill_null(False)


def numeral(text: pl.Expr) -> pl.Expr:
    """The number that the text spells, as in " 1,200.5", in plain digits; null if it spells none."""
    tidy = text.str.strip_chars().str.replace_many(_WIDE)
    return (
        pl.when(tidy.str.contains(_NUMBER))
        .then(tidy)
        .when(tidy.str.contains(_GROUPED))
        .then(tidy.str.replace_all(",", "", literal=True))
    )


@dataclass(frozen=True)
class Digits:
    """How much room the numbers in a column need."""

    whole: int = 0
    places: int = 0
    numbers: bool = False  # whether there is any
    others: bool = False  # whether a value is neither blank nor a number
    plain: bool = True  # whether every value is null or already in plain digits

    def numeral(self, text: pl.Expr) -> pl.Expr:
        return text if self.plain else numeral(text)

    def exact(self, text: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        number = self.numeral(text)
        # Only a decimal is read from "1e2" or "5.".
        return (number if self.plain or dtype.is_decimal() else number.cast(pl.Decimal(PRECISION, 0))).cast(
            dtype
        )

    @property
    def fit(self) -> bool:
        return self.whole + self.places <= PRECISION


def survey(
    batches: Iterable[pl.DataFrame], name: str, schema: Schema, *, past_others: bool = False
) -> Digits:
    """Unless `past_others`, stops at the first batch with a value that is no number."""
    found = Digits()
    text, number, mantissa = pl.col("text"), pl.col("number"), pl.col("mantissa")
    length = mantissa.str.len_bytes().cast(pl.Int64)
    point = mantissa.str.find(".", literal=True).cast(pl.Int64).fill_null(length)
    for rows in batches:
        texts = rows.select(text=text_of(name, schema))
        plain = texts["text"].str.contains(_PLAIN).all()  # the usual case, and several times quicker
        bare = number.str.strip_chars_start("+-0")
        exponent = pl.lit(0) if plain else number.str.extract("[eE](.*)").cast(pl.Int64).fill_null(0)
        whole, places, others = (
            texts.lazy()
            .with_columns(number=text if plain else numeral(text))
            .with_columns(mantissa=bare if plain else bare.str.replace("[eE].*", ""))
            .select(
                whole=(point + exponent).max(),
                places=((length - point - 1).clip(0) - exponent).max(),
                others=pl.lit(False) if plain else (number.is_null() & is_filled(text)).any(),
            )
            .collect()
            .row(0)
        )
        found = Digits(
            max(found.whole, whole or 0),
            max(found.places, places or 0),
            found.numbers or whole is not None,
            found.others or others,
            found.plain and plain,
        )
        if others and not past_others:
            break
    return found

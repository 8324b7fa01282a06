"""When two values count as the same: when they read the same, whatever their types.

Text is taken letter for letter, so "007" is not "7". A number is taken by value, so 1.50 is 1.5 and "1.5".
"""

from collections.abc import Iterable

import polars as pl

from windrow.tables.frames import JSON, Schema, as_text, col


def text_of(name: str, schema: Schema) -> pl.Expr:
    """A column as text; null if this batch lacks it."""
    return as_text(col(name), schema[name]) if name in schema else pl.repeat(None, pl.len(), dtype=pl.String)


def key_of(name: str, schema: Schema) -> pl.Expr:
    """One column as text that is equal where the values are. Null stays null."""
    text, dtype = text_of(name, schema), schema.get(name, pl.Null())
    shortest = text.str.replace(r"^(-?[0-9]+)(?:\.0+|(\.[0-9]*[1-9])0+)$", "${1}${2}")
    if dtype == JSON:
        return pl.when(col(name).ext.storage().str.starts_with('"')).then(text).otherwise(shortest)
    return shortest if dtype.is_float() or dtype.is_decimal() else text


def joint_key(names: Iterable[str], schema: Schema, *, nulls_match: bool = True) -> pl.Expr:
    """Several columns as one text. Unless `nulls_match`, a null in any of them makes it null."""
    parts = [
        pl.concat_str(key.str.len_bytes(), pl.lit(":"), key) for key in (key_of(n, schema) for n in names)
    ]
    if not parts:
        return pl.repeat("", pl.len())
    return pl.concat_str(part.fill_null("-") if nulls_match else part for part in parts)


def has_value(names: Iterable[str], schema: Schema) -> pl.Expr:
    """Whether any of the columns holds more than blanks. A key that does not says nothing about its row."""

    def filled(name: str) -> pl.Expr:
        if name in schema and schema[name].is_numeric():
            return col(name).is_not_null()
        return text_of(name, schema).str.contains(r"\S").fill_null(False)

    return pl.any_horizontal(map(filled, names))


def row_key(names: Iterable[str], schema: Schema) -> pl.Expr:
    """Like `joint_key`, but the same in any column order, and whether a null column is present or not."""
    parts = (
        pl.concat_str(pl.lit(f"{len(name)}:{name}"), joint_key([name], schema, nulls_match=False))
        for name in sorted(names)
    )
    return pl.concat_str(pl.repeat("", pl.len()), *parts, ignore_nulls=True)


def free_name(name: str, taken: Iterable[str]) -> str:
    """`name`, or else the first of `name_2`, `name_3`... that is not taken."""
    used, found, number = set(taken), name, 1
    while found in used:
        number += 1
        found = f"{name}_{number}"
    return found


def first_alike(rows: pl.DataFrame, names: list[str]) -> pl.Series:
    """For each row, the place of the first one that has the same cells in these columns."""
    if not names:
        return pl.zeros(rows.height, pl.Int64, eager=True)
    keys = rows.select(row_key(names, rows.schema).alias("key")).with_row_index("place")
    return keys.select(pl.col("place").first().over("key").cast(pl.Int64)).to_series()


def without_address(rows: pl.DataFrame) -> pl.DataFrame:
    """With null for `page_url`, and for any other cell that holds the same address."""
    if rows.schema.get("page_url") != pl.String:
        return rows
    texts = (col(name) for name, dtype in rows.schema.items() if dtype == pl.String)
    return rows.with_columns(pl.when(each.ne_missing(pl.col("page_url"))).then(each) for each in texts)

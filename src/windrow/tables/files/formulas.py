"""Keeps text in a CSV from running as a formula: an apostrophe goes before it, and comes off on reading."""

import polars as pl

from windrow.tables.frames import col

_START = r"'*\s*[=+@-]"
# Signed numbers, and dashes that stand for "no value".
_HARMLESS = r"^'*\s*(?:[+-](?:\d[\d,]*\.?\d*|\.\d+)(?:[eE][+-]?\d+)?[%\p{Han}]*|[=+@-]+)\s*$"
_FIRST_BYTES = list(b"'=+@- \t\r\n")


def escape(rows: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """The rows made safe, and the number of cells that changed."""
    texts = [name for name, dtype in rows.schema.items() if dtype == pl.String]
    suspects = rows.select(_suspect(col(name)).any() for name in texts)
    names = [column.name for column in suspects if column[0]]
    if not names:
        return rows, 0
    risky = rows.select(_risky(col(name)) for name in names)
    changed = [mask for mask in risky if mask.any()]
    safe = (
        pl.when(mask).then("'" + col(mask.name)).otherwise(col(mask.name)).alias(mask.name)
        for mask in changed
    )
    return rows.with_columns(safe), sum(int(mask.sum()) for mask in changed)


def unescape(rows: pl.DataFrame) -> pl.DataFrame:
    """Undo `escape`."""
    marked = rows.select(pl.col(pl.String).str.starts_with("'").any())
    values = [col(column.name) for column in marked if column[0]]
    return rows.with_columns(
        pl.when(_risky(value)).then(value.str.strip_prefix("'")).otherwise(value) for value in values
    )


def unwrap(rows: pl.DataFrame) -> pl.DataFrame:
    """Exports write ="007" so that Excel keeps the zeros. This gives the 007 that Excel shows."""
    marked = rows.select(pl.col(pl.String).str.starts_with('="').any())
    values = [col(column.name) for column in marked if column[0]]
    return rows.with_columns(
        pl.when(value.str.contains(r'^="(?:[^"]|"")*"$'))
        .then(value.str.slice(2).str.strip_suffix('"').str.replace_all('""', '"').replace("", None))
        .otherwise(value)
        for value in values
    )


def _suspect(value: pl.Expr) -> pl.Expr:
    """A third of the cost of `_risky`, and it rules out most columns."""
    return value.cast(pl.Binary).bin.get(0, null_on_oob=True).is_in(_FIRST_BYTES)


def _risky(value: pl.Expr) -> pl.Expr:
    return value.str.contains(f"(?-u)^{_START}") & ~value.str.contains(_HARMLESS)

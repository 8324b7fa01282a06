"""The option `per`: a step that counts or waits starts again whenever a column's value changes."""

from typing import Any

import polars as pl

from windrow.steps.options import option
from windrow.tables.frames import as_text, col


def per_option() -> Any:
    return option(
        "Start again whenever this column's value differs from the row above.",
        "分组列",
        "每当此列的值与上一行不同，就重新开始。",
        default=None,
    )


class Tally:
    """A running count within each stretch of rows that share a value, carried from batch to batch."""

    def __init__(self, column: str, saved: Any) -> None:
        self.column = column
        self.value: str | None = saved[0] if saved else None
        self.total: int = saved[1] if saved else 0

    def count(self, rows: pl.DataFrame, counted: pl.Series | None = None) -> pl.Series:
        """For each row, how many rows of its stretch are `counted` (by default all), itself included."""
        values = rows.select(
            value=as_text(col(self.column), rows.schema[self.column]),
            ones=pl.lit(1, pl.Int64) if counted is None else counted.cast(pl.Int64),
        )
        values, stretch = values.with_columns(stretch=pl.col("value").rle_id()), pl.col("stretch")
        goes_on = (stretch == 0) & pl.col("value").eq_missing(pl.lit(self.value, pl.String))
        so_far = pl.col("ones").cum_sum()
        before = pl.when(stretch.ne_missing(stretch.shift())).then(so_far - pl.col("ones")).forward_fill()
        totals = values.select(so_far - before + goes_on * self.total).to_series()
        if rows.height:
            self.value, self.total = values["value"][-1], totals[-1]
        return totals

    def save(self) -> Any:
        return [self.value, self.total]

"""A query under construction, for cell operations that take several stages or can fail."""

from collections.abc import Callable
from typing import Any

import orjson
import polars as pl

from windrow.language import language
from windrow.tables.frames import HIDDEN

DataType = pl.DataType | type[pl.DataType]


class BadValue(Exception):
    """Fails the row. The message ends the sentence `column "x": "value" ...`."""


class Work:
    def __init__(self, rows: pl.LazyFrame) -> None:
        self.rows = rows
        self.held: list[str] = []
        self.faults: list[pl.Expr] = []

    def hold(self, value: pl.Expr) -> pl.Expr:
        """The same value, computed only once however often it is used."""
        self.held.append(f"{HIDDEN}held{len(self.held)}")
        self.rows = self.rows.with_columns(value.alias(self.held[-1]))
        return pl.col(self.held[-1])

    def fail(self, where: pl.Expr, message: str) -> None:
        self.faults.append(pl.when(where).then(pl.lit(message)))

    def each(self, value: pl.Expr, function: Callable[[Any], Any], dtype: DataType) -> pl.Expr:
        """Call Python once per distinct value that is not null. `function` may raise BadValue."""
        reader = language.get()

        def batch(values: pl.Series) -> pl.Series:
            language.set(reader)  # Polars calls from threads of its own
            distinct = values.drop_nulls().unique()
            results: list[Any] = [None] * len(distinct)
            faults: list[str | None] = [None] * len(distinct)
            for i, item in enumerate(distinct.to_list()):
                try:
                    results[i] = function(item)
                except BadValue as fault:
                    faults[i] = str(fault)
            answers = pl.DataFrame(
                [
                    distinct.alias("key"),
                    _series(results, dtype).alias("value"),
                    pl.Series("fault", faults, pl.String),
                ]
            )
            spread = values.to_frame("key").join(answers, on="key", how="left", maintain_order="left")
            return spread.drop("key").to_struct()

        shape = pl.Struct({"value": dtype, "fault": pl.String})
        answer = self.hold(self.hold(value).map_batches(batch, shape, is_elementwise=True))
        self.faults.append(answer.struct["fault"])
        return answer.struct["value"]

    def otherwise(
        self, quick: pl.Expr, value: pl.Expr, function: Callable[[Any], Any], dtype: DataType
    ) -> pl.Expr:
        """`quick`, with Python asked only about the values that it leaves null."""
        quick = self.hold(quick)
        return pl.coalesce(quick, self.each(pl.when(quick.is_null()).then(value), function, dtype))


def _series(values: list[Any], dtype: DataType) -> pl.Series:
    if dtype != pl.List(pl.String):
        return pl.Series(values, dtype=dtype)
    # Given Python's lists, Polars makes a Series of each, which takes twenty times as long.
    texts = [orjson.dumps(value).decode() for value in values]
    return pl.Series(texts, dtype=pl.String).str.json_decode(dtype)

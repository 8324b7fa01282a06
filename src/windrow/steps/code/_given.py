"""From the frames and values that a program gives to those that rows carry."""

from datetime import date, datetime, time
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from uuid import UUID

import polars as pl

from windrow.flow.attached import is_missing, is_pandas, own_copy
from windrow.flow.plain_values import SIMPLE, stored
from windrow.language import tr
from windrow.tables import categories, frames, pandas_frames
from windrow.tables.categories import Categories
from windrow.tables.files.table import with_plain_types


def rows_of(frame: Any) -> pl.DataFrame:
    """Of a pandas or Polars frame. Raises ValueError."""
    rows = pandas_frames.from_pandas(frame, _of_objects) if is_pandas(frame) else frame
    objects = [values for values in rows.iter_columns() if values.dtype == pl.Object]
    rows = rows.with_columns(_of_objects(values.name, values.to_list()) for values in objects)
    return with_plain_types(rows.lazy().with_columns(pl.selectors.float().fill_nan(None))).collect()


def categories_of(frame: Any) -> dict[str, Categories]:
    found = pandas_frames.categories(frame, _of_objects) if is_pandas(frame) else categories.of_polars(frame)
    return {name: each for name, each in found.items() if each.values.dtype not in (frames.JSON, pl.Null)}


def is_table(value: Any) -> bool:
    return hasattr(type(value), "columns") and hasattr(type(value), "shape")


def without_gaps(value: Any) -> Any:
    """As `stored`, with NaN, NA and NaT as None at any depth. A frame becomes its records."""
    if type(value) in SIMPLE:
        return value if value == value else None
    if is_missing(value):
        return None
    if isinstance(value, dict):
        return {str(key): without_gaps(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(without_gaps, value))
    if is_table(value):
        return frames.to_dicts(rows_of(own_copy(value)), exact=True)
    if hasattr(value, "to_pydatetime"):
        return value.to_pydatetime(warn=False)
    if type(value).__name__ in ("datetime64", "timedelta64"):  # NumPy gives the finest ones as bare numbers
        return value.astype(f"{type(value).__name__}[us]").item()
    if isinstance(value, UUID | PurePath) or type(value).__name__ in ("Period", "Interval"):
        return str(value)
    return without_gaps(value.tolist()) if hasattr(value, "tolist") else stored(value)


def _of_objects(name: str, values: list[Any]) -> pl.Series:
    try:
        cells = [value if type(value) is str else without_gaps(value) for value in values]
        return frames.series(name, _of_one_type(cells))
    except TypeError as error:
        raise ValueError(tr(f'column "{name}": {error}', f"列“{name}”：{error}")) from None


def _of_one_type(cells: list[Any]) -> list[Any]:
    """Amounts after `fillna(0)` are still decimals, and days among times are times."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {Decimal, int}:
        return [Decimal(cell) if type(cell) is int else cell for cell in cells]
    if kinds == {datetime, date}:
        return [datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells]
    return cells

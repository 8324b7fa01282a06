"""Between pandas and the frames that carry rows. Polars' own conversions need PyArrow; these do not."""

from collections.abc import Callable
from typing import Any

import polars as pl

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.tables import frames


def from_pandas(frame: Any, of_objects: Callable[[str, list[Any]], pl.Series]) -> pl.DataFrame:
    """`of_objects` makes a column of Python values. Raises ValueError."""
    index = frame.index
    # An index of bare numbers is only what is left of the rows' places. Any other is data.
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    kept = [each for each in levels if each.name is not None or len(levels) > 1 or each.dtype.kind != "i"]
    columns = [(_name(label), values) for label, values in frame.items()]
    taken = [name for name, _ in columns]
    for place, level in enumerate(kept):
        name = _name(level.name) if level.name is not None else f"level_{place}" if place else "index"
        if name not in taken or not (frame[name].to_numpy() == level.to_numpy()).all():
            columns.insert(min(place, len(columns)), (name, level.to_series()))
    names = [name for name, _ in columns]
    for name in (name for name in set(names) if names.count(name) > 1):
        raise ValueError(tr(f'The frame has two columns named "{name}".', f"数据框中有两列都叫“{name}”。"))
    return pl.DataFrame([_series(name, values, of_objects) for name, values in columns])


def _name(label: Any) -> str:
    return "_".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)


def _series(name: str, values: Any, of_objects: Callable[[str, list[Any]], pl.Series]) -> pl.Series:
    import pandas as pd

    dtype = values.dtype
    if isinstance(values.array, pd.arrays.ArrowExtensionArray):
        return pl.Series(pl.from_pandas(values)).alias(name)
    if isinstance(dtype, pd.DatetimeTZDtype):
        in_utc = _series(name, values.dt.tz_convert(None), of_objects).dt.replace_time_zone("UTC")
        # Polars has only named zones, so times with a fixed offset stay in UTC.
        zone = getattr(dtype.tz, "key", None) or getattr(dtype.tz, "zone", None)
        return in_utc.dt.convert_time_zone(zone) if zone else in_utc
    if dtype.kind in "mM":
        return pl.Series(name, (values.dt.as_unit("ms") if values.dt.unit == "s" else values).to_numpy())
    if dtype.kind in "iufb":
        kind = getattr(dtype, "numpy_dtype", None)
        if kind is None:
            return pl.Series(name, values.to_numpy())
        filled = pl.Series(name, values.to_numpy(kind, na_value=0))
        return filled.set(pl.Series(values.isna().to_numpy()), None)
    return of_objects(name, values.tolist())


def to_pandas(rows: pl.DataFrame) -> Any:
    try:
        import pandas as pd
    except ModuleNotFoundError:
        raise WindrowError(
            tr("to_pandas needs pandas: pip install pandas", "to_pandas 需要 pandas：pip install pandas")
        ) from None
    return pd.DataFrame({values.name: _pandas_series(values) for values in rows.iter_columns()})


def _pandas_series(values: pl.Series) -> Any:
    import pandas as pd

    dtype = values.dtype
    if dtype == frames.JSON:
        return pd.Series([row[values.name] for row in frames.to_dicts(values.to_frame())], dtype=object)
    if dtype == pl.String:
        return pd.Series(values.to_numpy())
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return pd.Series(values.to_numpy()).dt.tz_localize("UTC").dt.tz_convert(dtype.time_zone)
    is_whole = dtype == pl.Boolean or (dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128))
    if is_whole and values.null_count():  # NumPy would make fractions of them, and lose digits
        masked = pd.arrays.BooleanArray if dtype == pl.Boolean else pd.arrays.IntegerArray
        filled = values.fill_null(strategy="zero").to_numpy(writable=True)
        return pd.Series(masked(filled, values.is_null().to_numpy(writable=True)))
    if is_whole or dtype.is_float() or isinstance(dtype, pl.Datetime | pl.Duration):
        return pd.Series(values.to_numpy(writable=True))
    return pd.Series(values.to_list(), dtype=object)

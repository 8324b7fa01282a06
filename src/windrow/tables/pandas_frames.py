"""Between pandas and the frames that carry rows. Polars' own conversions need PyArrow; these do not."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

import polars as pl

from windrow.errors import WindrowError
from windrow.flow.attached import require_distinct
from windrow.language import tr
from windrow.tables import frames
from windrow.tables.categories import Categories

OfObjects = Callable[[str, list[Any]], pl.Series]  # makes a column of Python values


def from_pandas(frame: Any, of_objects: OfObjects) -> pl.DataFrame:
    """Raises ValueError."""
    return pl.DataFrame([_series(name, values, of_objects) for name, values in _columns(frame)])


def categories(frame: Any, of_objects: OfObjects) -> dict[str, Categories]:
    return {
        name: Categories(of_objects(name, values.cat.categories.tolist()), values.cat.ordered)
        for name, values in _columns(frame)
        if values.dtype.name == "category"
    }


def _columns(frame: Any) -> list[tuple[str, Any]]:
    index = frame.index
    # An index of bare numbers is only what is left of the rows' places. Any other is data.
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    kept = [each for each in levels if each.name is not None or len(levels) > 1 or each.dtype.kind != "i"]
    columns = [(_name(label), values) for label, values in frame.items()]
    taken = dict(columns)
    for place, level in enumerate(kept):
        unnamed = f"level_{place}" if place or "index" in taken else "index"
        name = unnamed if level.name is None else _name(level.name)
        if name not in taken or not taken[name].array.equals(level.array):
            columns.insert(min(place, len(columns)), (name, level.to_series()))
    require_distinct([name for name, _ in columns])
    return columns


def _name(label: Any) -> str:
    return "_".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)


def _series(name: str, values: Any, of_objects: OfObjects) -> pl.Series:
    import pandas as pd

    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        places = pl.Series(values.cat.codes.to_numpy()).replace(-1, None)
        return of_objects(name, dtype.categories.tolist()).gather(places)
    if isinstance(values.array, pd.arrays.ArrowExtensionArray) and "decimal256" not in str(dtype):
        return pl.Series(pl.from_pandas(values)).alias(name)
    if isinstance(dtype, pd.DatetimeTZDtype):
        in_utc = _series(name, values.dt.tz_convert(None), of_objects).dt.replace_time_zone("UTC")
        return in_utc.dt.convert_time_zone(_zone_name(dtype.tz))
    if dtype.kind in "mM":
        return pl.Series(name, (values.dt.as_unit("ms") if values.dt.unit == "s" else values).to_numpy())
    if dtype.kind in "iufb":
        kind = getattr(dtype, "numpy_dtype", None)
        if kind is None:
            return pl.Series(name, values.to_numpy())
        filled = pl.Series(name, values.to_numpy(kind, na_value=0))
        return filled.set(pl.Series(values.isna().to_numpy()), None)
    return of_objects(name, values.tolist())


def _zone_name(zone: Any) -> str:
    """Polars has only named zones. Offsets of whole hours have names, whose sign is the other way round."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    hours, rest = divmod(zone.utcoffset(None) or timedelta(), timedelta(hours=1))
    return f"Etc/GMT{-hours:+}" if hours and not rest and -12 <= hours <= 14 else "UTC"


def to_pandas(rows: pl.DataFrame, categories: Mapping[str, Categories]) -> Any:
    try:
        import pandas as pd
    except ModuleNotFoundError:
        raise WindrowError(
            tr("to_pandas needs pandas: pip install pandas", "to_pandas 需要 pandas：pip install pandas")
        ) from None
    columns = {}
    for values in rows.iter_columns():
        known = categories.get(values.name)
        if known and (places := known.places(values)) is not None:
            labels = _pandas_series(known.values)
            columns[values.name] = pd.Categorical.from_codes(
                places.fill_null(-1).to_numpy(), labels, known.ordered
            )
        else:
            columns[values.name] = _pandas_series(values)
    return pd.DataFrame(columns)


def _pandas_series(values: pl.Series) -> Any:
    import pandas as pd

    dtype = values.dtype
    if dtype == frames.JSON:
        cells = [row[values.name] for row in frames.to_dicts(values.to_frame(), exact=True)]
        return pd.Series(cells, dtype=float if _are_floats(cells) else object)
    if dtype == pl.String:
        # With no text to go by, pandas would not choose its type for text.
        return pd.Series(values.to_numpy(), dtype=pd.Series([""]).dtype)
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


def _are_floats(cells: list[Any]) -> bool:
    """Whether they are fractions and whole numbers, all of which a float holds."""
    kinds = set(map(type, cells)) - {type(None)}
    return kinds == {int, float} and all(abs(cell) <= 2**53 for cell in cells if type(cell) is int)

"""From what a script returns to columns."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

import polars as pl

from windrow.language import tr
from windrow.tables import frames, late_columns

# Values of these types can be stored as they are, with no closer look.
SIMPLE = frozenset({str, int, float, bool, type(None), date, datetime, time, timedelta, bytes})


def stored(value: Any) -> Any:
    """A copy made of plain values, which later rows cannot change. Raises TypeError if there is none."""
    if type(value) in SIMPLE:
        return value
    if isinstance(value, Decimal) and value.is_finite():
        return value
    if isinstance(value, Enum):
        return stored(value.value)
    for kind in (str, int, float):
        if isinstance(value, kind):
            return kind(value)
    if isinstance(value, date | time | timedelta):
        return value
    if isinstance(value, Mapping):
        return {str(key): stored(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(stored, value), key=lambda item: (type(item).__name__, item))
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return stored(value.tolist())
    if isinstance(value, Iterable):
        return [stored(item) for item in value]
    shown = repr(value)[:100]
    raise TypeError(tr(f"{shown} cannot be stored in a cell", f"{shown} 无法存入单元格"))


def unstorable(values: Sequence[Any]) -> dict[int, str]:
    """The places of values that no column takes, such as text with half a character, and the reasons."""
    try:
        frames.series("", values)
    except Exception as error:
        if len(values) == 1:
            return {0: f"{type(error).__name__}: {error}"}
        half = len(values) // 2
        return unstorable(values[:half]) | {half + i: why for i, why in unstorable(values[half:]).items()}
    return {}


def cells(rows: pl.DataFrame, name: str) -> list[Any]:
    """A column as Python values."""
    if rows.schema[name] == frames.JSON:
        return [row[name] for row in frames.to_dicts(rows.select(frames.col(name)))]
    return rows[name].to_list()


def merged(parents: pl.DataFrame, records: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """Each parent row with its record's values laid over it."""
    columns = []
    for name in frames.visible(dict.fromkeys(name for record in records for name in record)):
        if name in parents.columns:
            values = [
                record.get(name, old) for record, old in zip(records, cells(parents, name), strict=True)
            ]
        else:
            values = [record.get(name) for record in records]
        columns.append(frames.series(name, values))
    return parents.with_columns(*columns, late_columns.written(records, set(parents.columns), text=False))


def with_column(rows: pl.DataFrame, name: str, values: Sequence[Any]) -> pl.DataFrame:
    mark = late_columns.written([[name]], rows.columns, text=False)
    return rows.with_columns(frames.series(name, values), mark.new_from_index(0, rows.height))

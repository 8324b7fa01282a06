"""From what a script returns to columns."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any
from uuid import UUID

import polars as pl

from windrow.flow.attached import is_missing
from windrow.flow.plain_values import stored
from windrow.steps.runtime import Outcome
from windrow.tables import frames, late_columns


def without_gaps(value: Any) -> Any:
    """As `stored`, with NaN, NA and NaT as None at any depth."""
    if type(value) in (str, int, bool):
        return value
    if is_missing(value):
        return None
    if isinstance(value, dict):
        return {str(key): without_gaps(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(without_gaps, value))
    if hasattr(value, "to_pydatetime"):
        return value.to_pydatetime(warn=False)
    if type(value).__name__ == "datetime64":  # NumPy gives the finest ones as bare numbers
        return value.astype("datetime64[us]").item()
    if isinstance(value, UUID | PurePath) or type(value).__name__ in ("Period", "Interval"):
        return str(value)
    return without_gaps(value.tolist()) if hasattr(value, "tolist") else stored(value)


def outcome(
    rows: pl.DataFrame,
    results: list[Any],
    causes: dict[int, str],
    keep: Sequence[str] | None,
    cell: str | None,
) -> Outcome:
    """Each row's result is the value of `cell`, or else a list of records. `causes` fail rows, by place."""
    try:
        made = _table(rows, results, causes, keep, cell)
    except Exception:
        causes |= unstorable(results) if cell else _unstorable_records(results)
        made = _table(rows, results, causes, keep, cell)
    failed = None
    if causes:
        places = sorted(causes)
        failed = rows[places].with_columns(pl.Series(frames.CAUSE, [causes[place] for place in places]))
    return Outcome(made, failed, 0 if cell else results.count([]))


def _table(
    rows: pl.DataFrame,
    results: list[Any],
    causes: dict[int, str],
    keep: Sequence[str] | None,
    cell: str | None,
) -> pl.DataFrame:
    if keep is not None:
        rows = rows.select(map(frames.col, [*keep, *frames.hidden(rows.columns)]))
    if causes:
        good = [place for place in range(rows.height) if place not in causes]
        rows, results = rows[pl.Series(good, dtype=pl.Int64)], [results[place] for place in good]
    if cell:
        return with_column(rows, cell, results)
    parents = pl.Series([place for place, records in enumerate(results) for _ in records], dtype=pl.Int64)
    return merged(rows[parents], [record for records in results for record in records])


def _unstorable_records(results: list[Any]) -> dict[int, str]:
    return {
        place: why
        for place, records in enumerate(results)
        for record in records or ()
        for value in (*record, *record.values())
        for why in unstorable([value]).values()
    }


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

"""From what a script returns to columns."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import polars as pl

from windrow.steps.runtime import Outcome
from windrow.tables import frames, late_columns


def outcome(
    rows: pl.DataFrame,
    results: list[Any],
    causes: dict[int, str],
    keep: Sequence[str] | None,
    cell: str | None,
) -> Outcome:
    """Each row's result is the value of `cell`, or else a record or a list of them. `causes` fail rows."""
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
    if set(map(type, results)) == {dict}:
        return merged(rows, results)
    lists = list(map(_listed, results))
    parents = pl.Series([place for place, records in enumerate(lists) for _ in records], dtype=pl.Int64)
    return merged(rows[parents], list(chain.from_iterable(lists)))


def _listed(records: Any) -> list[Any]:
    return [records] if type(records) is dict else records or []


def _unstorable_records(results: list[Any]) -> dict[int, str]:
    return {
        place: why
        for place, records in enumerate(results)
        for record in _listed(records)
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


def cells(rows: pl.DataFrame, name: str, *, exact: bool = False) -> list[Any]:
    """A column as Python values."""
    if rows.schema[name] == frames.JSON:
        return [row[name] for row in frames.to_dicts(rows.select(frames.col(name)), exact=exact)]
    return rows[name].to_list()


def merged(parents: pl.DataFrame, records: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """Each parent row with its record's values laid over it."""
    columns = []
    for name in frames.visible(dict.fromkeys(chain.from_iterable(records))):
        if name in parents.columns:
            before = cells(parents, name, exact=True)
            values = [record.get(name, old) for record, old in zip(records, before, strict=True)]
        else:
            values = [record.get(name) for record in records]
        columns.append(frames.series(name, values))
    return parents.with_columns(*columns, late_columns.written(records, set(parents.columns), text=False))


def with_column(rows: pl.DataFrame, name: str, values: Sequence[Any]) -> pl.DataFrame:
    mark = late_columns.written([[name]], rows.columns, text=False)
    return rows.with_columns(frames.series(name, values), mark.new_from_index(0, rows.height))

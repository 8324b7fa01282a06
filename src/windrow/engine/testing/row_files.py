"""Rows as JSON Lines that give the same values when they are read back."""

import json
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from windrow.engine.testing.folder import damaged
from windrow.tables import frames

# The types that JSON has no spelling of its own for.
_SPELLED_AS_TEXT = {
    "Date": date,
    "Datetime": datetime,
    "Time": time,
    "Duration": timedelta,
    "Binary": bytes,
    "Decimal": Decimal,
}


def lines_of(rows: pl.DataFrame) -> list[str]:
    return [
        frames.dump_json(msgspec.to_builtins(row, builtin_types=[Decimal])) for row in frames.to_dicts(rows)
    ]


def types_of(rows: pl.DataFrame) -> dict[str, str]:
    return {
        name: "JSON" if rows.schema[name] == frames.JSON else rows.schema[name].base_type().__name__
        for name in frames.visible(rows.columns)
    }


def read_rows(path: Path, types: dict[str, str]) -> pl.DataFrame:
    """Raises WindrowError."""
    try:
        records, exact = _records(path, float), _records(path, Decimal)
        columns = []
        for name in dict.fromkeys([*types, *(name for record in records for name in record)]):
            kind: Any = _SPELLED_AS_TEXT.get(types.get(name, ""))
            values = [record.get(name) for record in (exact if kind is Decimal else records)]
            columns.append(
                frames.series(name, msgspec.convert(values, list[kind | None]) if kind else values)
            )
        return pl.DataFrame(columns)
    except (OSError, ValueError) as error:
        raise damaged(path, error) from None


def read_cells(path: Path) -> pl.DataFrame:
    """See `cells_of`. Raises WindrowError."""
    try:
        return cells_of(_lines(path))
    except (OSError, ValueError) as error:
        raise damaged(path, error) from None


def cells_of(lines: list[str]) -> pl.DataFrame:
    """Each cell in its JSON spelling, so that 12 and "12" differ."""
    records = (_record(line, Decimal) for line in lines)
    spelled = [
        {name: None if value is None else frames.dump_json(value) for name, value in record.items()}
        for record in records
    ]
    return frames.from_dicts(spelled).cast(pl.String)


def _records(path: Path, fraction: type) -> list[dict[str, Any]]:
    return [_record(line, fraction) for line in _lines(path)]


def _record(line: str, fraction: type) -> dict[str, Any]:
    record = json.loads(line, parse_float=fraction)
    if not isinstance(record, dict):
        raise ValueError(line[:100])
    return record


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text("utf-8-sig").split("\n") if line.strip()]

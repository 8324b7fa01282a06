"""Records (JSON objects, XML elements) as rows. A column's type comes from all its values in the file."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.tables.files.layout import unique
from windrow.tables.files.table import NUMBER
from windrow.tables.frames import JSON, dump_json

Record = Mapping[str, Any]
_TYPES: dict[frozenset[Any], Any] = {
    frozenset(): pl.String,
    frozenset({str}): pl.String,
    frozenset({bool}): pl.Boolean,
    frozenset({int}): pl.Int64,
    frozenset({int, "long"}): pl.Int64,
    frozenset({float}): pl.Float64,
    frozenset({int, float}): pl.Float64,
}


def settle_types(batches: Iterable[Sequence[Record]]) -> dict[str, Any]:
    kinds: dict[str, set[Any]] = {}
    for records in batches:
        for key, values in _columns(records).items():
            found = set(map(type, values)) - {type(None)}
            seen = kinds.setdefault(key, set())
            seen |= found
            if int in found:
                largest = max(abs(value) for value in values if type(value) is int)
                if largest > 2**53:  # past what a float holds
                    seen.add("long" if largest < 2**63 else "huge")
    return {key: _TYPES.get(frozenset(found), JSON) for key, found in kinds.items()}


def to_frame(records: Sequence[Record], numbers: Iterable[int], types: Mapping[str, Any]) -> pl.DataFrame:
    columns, found = [], _columns(records)
    for (key, dtype), name in zip(types.items(), unique([key or "column" for key in types]), strict=True):
        values = found.get(key) or [None] * len(records)
        if dtype == JSON:
            texts = [None if value is None else _dump(value) for value in values]
            columns.append(pl.Series(name, texts, pl.String).ext.to(JSON))
        else:
            columns.append(pl.Series(name, values, dtype, strict=dtype != pl.Float64))
    return pl.DataFrame([*columns, pl.Series(NUMBER, list(numbers), pl.Int64)])


def _dump(value: Any) -> str:
    try:
        return dump_json(value)
    except (RecursionError, TypeError) as error:
        raise WindrowError(tr("The JSON nests over 250 levels deep.", "JSON 嵌套超过 250 层。")) from error


def _columns(records: Sequence[Record]) -> dict[str, Sequence[Any]]:
    shapes = dict.fromkeys(map(tuple, records))
    keys = dict.fromkeys(key for shape in shapes for key in shape)
    if len(shapes) == 1:
        return dict(zip(keys, zip(*(record.values() for record in records), strict=True), strict=True))
    return {key: [record.get(key) for record in records] for key in keys}

"""Records (JSON objects, XML elements) as rows. A column's type comes from all its values in the file."""

import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

import polars as pl

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.tables.files.layout import unique
from windrow.tables.files.table import NUMBER, Batch, Fault
from windrow.tables.frames import JSON, conform, dump_json, from_bytes, to_bytes

Record = Mapping[str, Any]
_MEMORY = 64 << 20
_TYPES: dict[frozenset[Any], Any] = {
    frozenset(): pl.String,
    frozenset({str}): pl.String,
    frozenset({bool}): pl.Boolean,
    frozenset({int}): pl.Int64,
    frozenset({int, "long"}): pl.Int64,
    frozenset({float}): pl.Float64,
    frozenset({int, float}): pl.Float64,
}


class Part(NamedTuple):
    """Some records of a file, with the rest of their `Batch`."""

    records: Sequence[Record]
    numbers: Iterable[int]
    position: Any
    faults: list[Fault]


def settled(parts: Iterable[Part], sample: bool) -> Iterator[Batch]:
    """The parts wait until all have been seen. In a `sample`, only those so far count."""
    kinds: dict[str, set[Any]] = {}
    with SpooledTemporaryFile(_MEMORY) as waiting:
        count = 0
        for part in parts:
            rows = _exact_rows(part, kinds)
            if sample:
                yield Batch(_typed(rows, kinds), part.position, part.faults)
            else:
                pickle.dump((to_bytes(rows), part.position, part.faults), waiting)
                count += 1
        waiting.seek(0)
        for _ in range(count):
            data, position, faults = pickle.load(waiting)
            yield Batch(_typed(from_bytes(data), kinds), position, faults)


def _exact_rows(part: Part, kinds: dict[str, set[Any]]) -> pl.DataFrame:
    """Columns named by their places in `kinds`, which learns of them. No value is changed yet."""
    columns, found = [], _columns(part.records)
    for key in found:
        kinds.setdefault(key, set())
    for place, key in enumerate(kinds):
        if values := found.get(key):
            here = _kinds(values)
            kinds[key] |= here
            dtype = JSON if here == {int, float} else _TYPES.get(here, JSON)
            if dtype == JSON:
                texts = [None if value is None else _dump(value) for value in values]
                columns.append(pl.Series(str(place), texts, pl.String).ext.to(JSON))
            elif here:
                columns.append(pl.Series(str(place), values, dtype))
    return pl.DataFrame([*columns, pl.Series(NUMBER, list(part.numbers), pl.Int64)])


def _kinds(values: Sequence[Any]) -> frozenset[Any]:
    found: set[Any] = set(map(type, values)) - {type(None)}
    if int in found and (largest := max(abs(value) for value in values if type(value) is int)) > 2**53:
        found.add("long" if largest < 2**63 else "huge")  # past what a float holds
    return frozenset(found)


def _typed(rows: pl.DataFrame, kinds: Mapping[str, set[Any]]) -> pl.DataFrame:
    schema = {str(place): _TYPES.get(frozenset(found), JSON) for place, found in enumerate(kinds.values())}
    numbers = (name for name, dtype in rows.schema.items() if dtype == JSON and schema[name] == pl.Float64)
    rows = conform(
        rows.with_columns(pl.col(name).ext.storage() for name in numbers), schema | {NUMBER: pl.Int64()}
    )
    return rows.rename(dict(zip(schema, unique([key or "column" for key in kinds]), strict=True)))


def _dump(value: Any) -> str:
    try:
        return dump_json(value)
    except (RecursionError, TypeError) as error:
        raise WindrowError(tr("The JSON nests over 250 levels deep.", "JSON 嵌套超过 250 层。")) from error


def _columns(records: Sequence[Record]) -> dict[str, Sequence[Any]]:
    keys = dict.fromkeys(chain.from_iterable(records))
    return {key: [record.get(key) for record in records] for key in keys}

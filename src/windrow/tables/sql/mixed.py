"""In a column of mixed types each cell counts as its own type, as it would in a batch of its like."""

from collections.abc import Callable, Iterable

import polars as pl

from windrow.tables import frames
from windrow.tables.frames import HIDDEN, JSON, ROW, col

_KINDS = f"{HIDDEN}kinds"
_NUMBERS = {"int": pl.Int64(), "float": pl.Float64()}


def by_cell_type(
    rows: pl.DataFrame, used: Iterable[str], run: Callable[[pl.DataFrame], pl.DataFrame]
) -> pl.DataFrame:
    """Call `run`, whose results keep `ROW`, for the rows of each set of types that the `used` cells have."""
    mixed = [name for name in dict.fromkeys(used) if rows.schema.get(name) == JSON]
    if not (mixed and rows.height):
        return run(rows)
    marked = rows.with_columns(pl.concat_str(map(_kind, mixed), separator=" ").alias(_KINDS))
    results = []
    for (kinds,), alike in marked.partition_by(_KINDS, as_dict=True, include_key=False).items():
        typed = (_typed(name, kind).alias(name) for name, kind in zip(mixed, kinds.split(), strict=True))
        results.append(run(alike.with_columns(typed)))
    return frames.concat([each for each in results if each.height] or results[:1]).sort(ROW)


def _kind(name: str) -> pl.Expr:
    """A number that its type would spell otherwise, such as 9.90, stays as it is."""
    text = col(name).ext.storage()
    kinds = {"null": text.is_null(), "bool": text.is_in(["true", "false"])}
    for label, dtype in _NUMBERS.items():
        kinds[label] = frames.as_json(text.cast(dtype, strict=False), dtype).ext.storage() == text
    return pl.coalesce(*(pl.when(fits).then(pl.lit(label)) for label, fits in kinds.items()), pl.lit("other"))


def _typed(name: str, kind: str) -> pl.Expr:
    text = col(name).ext.storage()
    if kind == "null":
        return pl.lit(None)
    if kind == "bool":
        return text == "true"
    return text.cast(_NUMBERS[kind]) if kind in _NUMBERS else col(name)

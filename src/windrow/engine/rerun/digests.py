"""A 64-bit digest of each row that a sink appends, and the files that hold them."""

import zlib
from pathlib import Path

import polars as pl

from windrow.engine.graph.build import Node
from windrow.steps.base import Sink
from windrow.tables import frames
from windrow.tables.operators.spool import Spool

# A file of digests has one column, whose name says how they were made. Others must be made alike to compare.
STABLE = "xxh3"
POLARS_HASH = "digest"  # as release 0.1.0 made them; the same only within one version of Polars
_POLARS_OF_FIRST_RELEASE = "2.2."
_SCALARS = (pl.String(), pl.Int64(), pl.Float64(), pl.Boolean())


def scheme_of(spool: Spool) -> str:
    """How the digests in a spool were made, or will be if it is empty."""
    return next(iter(spool.schema), STABLE)


def open_digests(file: Path) -> Spool:
    return Spool(file, file.stat().st_size if file.exists() else 0)


def read_digests(spool: Spool) -> pl.Series:
    """All of them, under the name of their scheme."""
    return spool.collect().to_series() if spool.height else pl.Series(scheme_of(spool), [], pl.UInt64)


def can_reproduce(scheme: str) -> bool:
    """Whether equal rows are sure to get the digests that they got then."""
    return scheme == STABLE or pl.__version__.startswith(_POLARS_OF_FIRST_RELEASE)


def digests_of(rows: pl.DataFrame, sink: Node, scheme: str) -> pl.DataFrame:
    """A digest for each row, of the columns that identify it to the sink."""
    assert isinstance(sink.step, Sink)
    chosen = sink.step.identifying_columns()
    return row_digests(rows, rows.columns if chosen is None else chosen, scheme)


def row_digests(rows: pl.DataFrame, names: list[str], scheme: str = STABLE) -> pl.DataFrame:
    """The order of the columns does not count, and a null is the same as no column."""
    terms, schema = [pl.repeat(0, rows.height, dtype=pl.UInt64)], rows.schema
    for name in (name for name in frames.visible(names) if schema.get(name, pl.Null()) != pl.Null):
        value, seed = frames.col(name), zlib.crc32(name.encode())
        # In a column of mixed types, a cell counts as it would in a column of its own.
        kinds = _SCALARS if schema[name] == frames.JSON and scheme == STABLE else ()
        scalars = [(frames.scalars_of(value, kind), kind == pl.String) for kind in kinds]
        value = value.ext.storage() if schema[name] == frames.JSON else value
        is_text = schema[name] in (pl.String, frames.JSON)
        hashed = _xxh3(value, is_text, seed) if scheme == STABLE else value.hash(seed).hash(seed)
        for scalar, is_text in scalars:
            hashed = pl.when(scalar.is_not_null()).then(_xxh3(scalar, is_text, seed)).otherwise(hashed)
        terms.append(pl.when(value.is_not_null()).then(hashed).otherwise(0).cast(pl.UInt64))
    # A chain of additions would cost time and memory by the square of the number of columns.
    return rows.select(pl.sum_horizontal(terms).alias(scheme))


def _xxh3(value: pl.Expr, is_text: bool, seed: int) -> pl.Expr:
    import polars_hash

    data = value if is_text else polars_hash.hash_rows(value, version=1)
    return polars_hash.NonCryptographicHashingNameSpace(data).xxh3_64(seed=seed)

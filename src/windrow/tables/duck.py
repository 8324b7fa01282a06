"""Frames into DuckDB and back, through Arrow's C stream interface, in bounded memory."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import duckdb
import polars as pl


def connect(folder: Path) -> duckdb.DuckDBPyConnection:
    """A database whose tables and work overflow into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    return duckdb.connect(config={"memory_limit": "400MB", "temp_directory": str(folder)})


def load(database: duckdb.DuckDBPyConnection, table: str, batches: Iterable[pl.DataFrame]) -> None:
    """Create `table` from one or more batches of one schema, such as those of a spool."""
    for index, rows in enumerate(batches):
        relation = database.from_arrow(_Stream(rows))
        (relation.insert_into if index else relation.create)(table)


def read(result: duckdb.DuckDBPyRelation) -> Iterator[pl.DataFrame]:
    yield from pl.scan_arrow_c_stream(_Stream(result)).collect_batches(chunk_size=20_000)


class _Stream:
    """Shows nothing but the stream: given a Polars frame as such, DuckDB asks for pyarrow."""

    def __init__(self, source: Any) -> None:
        self.source = source

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.source.__arrow_c_stream__()

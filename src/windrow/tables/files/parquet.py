"""Reads and writes Parquet, a slice at a time."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from windrow.tables.files.table import BATCH_ROWS, Batch, Table, numbered, with_plain_types
from windrow.tables.frames import JSON, as_text, col, holds_scalars
from windrow.tables.operators.spool import Spool


class ParquetTable(Table):
    def columns(self) -> tuple[list[str], bool]:
        return self._scan().collect_schema().names(), False

    def batches(self, position: Any) -> Iterator[Batch]:
        done = position or 0
        plain = with_plain_types(self._scan().slice(done))
        for batch in plain.collect_batches(chunk_size=BATCH_ROWS):
            yield Batch(numbered(batch, done + 1), done + batch.height)
            done += batch.height
        if not done:
            yield Batch(numbered(plain.collect(), 1), 0)

    def _scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.path, glob=False, hive_partitioning=False)


def _mixed_columns(table: Spool) -> set[str]:
    """Those with numbers and text, which other programs must not get as quoted JSON."""
    names = [name for name, dtype in table.schema.items() if dtype == JSON]
    return {name for rows in (table if names else ()) for name in names if holds_scalars(rows[name])}


def write(file: BinaryIO, table: Spool) -> None:
    table.path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=table.path.parent, ignore_cleanup_errors=True) as folder:
        parts: list[Path] = []
        as_text_columns = [as_text(col(name), JSON).alias(name) for name in _mixed_columns(table)]
        for rows in table:
            parts.append(Path(folder, f"{len(parts)}.arrow"))
            rows.with_columns(as_text_columns).write_ipc(parts[-1], compression="lz4")
        source = pl.scan_ipc(parts, glob=False) if parts else pl.LazyFrame(schema=table.schema)
        try:
            source.sink_parquet(file)
        except pl.exceptions.ComputeError as error:
            if "os error" in str(error):
                raise OSError(str(error)) from error
            raise

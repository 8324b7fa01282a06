"""Finds the rows of a table that share a key with the rows of a batch."""

from collections.abc import Iterator

import polars as pl

from windrow.tables.operators import spill
from windrow.tables.operators.spill import KEY


class Index:
    """Rows in memory, sorted by `KEY`, so a small batch is matched without reading them all."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self.rows = rows.sort(KEY, nulls_last=True, maintain_order=True).rechunk()
        self._keys = self.rows[KEY].drop_nulls()
        self._row_size = spill.size_of(rows) // max(1, rows.height)

    def find(self, keys: pl.Series) -> pl.DataFrame:
        """For each key, the `count` of its rows and the `first` of them, which is null if there is none."""
        first, stop = (self._keys.search_sorted(keys, side) for side in ("left", "right"))
        count = (stop - first).cast(pl.Int64) * keys.is_not_null()
        return pl.select(first=pl.when(count > 0).then(first.cast(pl.Int64)), count=count)

    def pairs(self, rows: pl.DataFrame, found: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Each row beside each of its matches, or beside nulls, in batches however many there are."""
        counts = found["count"].clip(1)
        ends = counts.cum_sum()
        starts, total = ends - counts, int(counts.sum())
        row_size = self._row_size + spill.size_of(rows) // max(1, rows.height)
        step = min(spill.BATCH_ROWS, spill.MEMORY // (2 * row_size + 1) + 1)
        for start in range(0, total, step):
            pairs = pl.int_range(start, min(start + step, total), eager=True)
            left = ends.search_sorted(pairs, "right")
            yield rows[left], self.rows.gather(found["first"][left] + pairs - starts[left])

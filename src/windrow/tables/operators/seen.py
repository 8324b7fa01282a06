"""The keys that a step has met. The first million or so are looked up in memory, the rest on disk."""

from collections.abc import Callable, Iterable
from pathlib import Path

import polars as pl

from windrow.tables.operators.spool import Spool

MEMORY = 128 << 20
_KEYS_AT_ONCE = 50_000
_BYTES_PER_KEY = 120  # what a Python set needs besides the letters


class SeenKeys:
    def __init__(self, path: Path, saved: int | None, overflow: Callable[[Iterable[str]], pl.Series]) -> None:
        """`saved` is what `save` returned. `overflow` is `Context.first_seen`."""
        self._log, self._overflow = Spool(path, saved or 0), overflow
        self._held: set[str] = set()
        self._size = 0
        for rows in self._log:
            self._held.update(rows["key"].to_list())
            self._count(rows["key"])

    def add(self, keys: pl.Series) -> pl.Series:
        """Marks the keys that are new."""
        parts = [self._add(some["key"]) for some in keys.to_frame("key").iter_slices(_KEYS_AT_ONCE)]
        return pl.concat([pl.Series(dtype=pl.Boolean), *parts])

    def _add(self, keys: pl.Series) -> pl.Series:
        new = keys.is_first_distinct()
        distinct = keys.filter(new)
        texts = distinct.to_list()
        unmet = ~pl.Series(list(map(self._held.__contains__, texts)), dtype=pl.Boolean)
        new, fresh = new.scatter(new.arg_true(), unmet), distinct.filter(unmet)
        if not len(fresh):
            return new
        if self._size >= MEMORY:
            return new.scatter(new.arg_true(), self._overflow(fresh.to_list()))
        self._held.update(texts)
        self._count(fresh)
        self._log.append(fresh.to_frame("key"))
        return new

    def save(self) -> int:
        return self._log.save()

    def _count(self, keys: pl.Series) -> None:
        self._size += int(keys.str.len_bytes().cast(pl.Int64).sum()) + _BYTES_PER_KEY * len(keys)

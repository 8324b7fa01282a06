"""A run's keys beside a table's: which of the run's rows a later one outdates, and which keys are gone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from windrow.tables import frames
from windrow.tables.databases.store import IDENTITY, POSITION, Store
from windrow.tables.frames import col
from windrow.tables.keys import joint_key, key_of

# By column, the values that make up the part of a table that a run answers for. None is those that it has.
Part = Mapping[str, Sequence[Any] | None]

_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"


class Census:
    """Keeps 40 bytes for each row of the run, and none for those of the table."""

    def __init__(self, store: Store, part: Part) -> None:
        """`store` is one that changes nothing."""
        self.store, self.part = store, part
        self.had = 0  # the rows of the part, as far as `gone` has come
        self.inside = self.outside = 0  # the run's rows, by whether they have the values that are named
        self._open = [name for name, values in part.items() if values is None]
        self._named = {name: values for name, values in part.items() if values is not None}
        self._rows: list[pl.DataFrame] = []
        self._seen: dict[str, list[pl.Series]] = defaultdict(list)
        self._parts: dict[str, set[str]] = defaultdict(set)

    def note(self, wanted: str, rows: pl.DataFrame) -> dict[int, str]:
        """Returns why the table cannot take some of the rows, by position."""
        found = self.store.look_up(wanted, rows)
        identities = _digests(found.rows.select(pl.lit(wanted), IDENTITY))
        self._rows.append(found.rows.select(POSITION, identities))
        if found.stored.height:
            self._seen[wanted].append(_key_digests(found.stored, found.stored.columns))
        if self._open:
            self._parts[wanted].update(_part_of(rows, self._open).unique())
        if self._named and self._named.keys() <= set(rows.columns):
            inside = self._with_named_values(rows).height
            self.inside += inside
            self.outside += rows.height - inside
        return found.faults

    def outdated(self) -> list[int]:
        """The positions of the rows whose key comes again."""
        if not self._rows:
            return []
        rows = pl.concat(self._rows)
        return rows[POSITION].filter(~rows[IDENTITY].is_last_distinct()).to_list()

    def gone(self, wanted: str) -> Iterator[pl.DataFrame]:
        """The keys that the table's part has and the run has not."""
        key, given = list(self.store.job.key), self._seen.pop(wanted, [])
        seen = pl.concat([pl.Series(IDENTITY, [], pl.UInt128), *given]).sort()
        for rows in self.store.current(wanted, list(dict.fromkeys([*key, *self.part])), self._named):
            rows = self._in_part(wanted, rows.filter(col(name).is_not_null() for name in key))
            self.had += rows.height
            digests = _key_digests(rows, key)
            if len(seen):
                nearest = seen.gather(seen.search_sorted(digests).clip(upper_bound=len(seen) - 1))
                rows = rows.filter(nearest != digests)
            if rows.height:
                yield rows.select(map(col, key))

    def _in_part(self, wanted: str, rows: pl.DataFrame) -> pl.DataFrame:
        rows = self._with_named_values(rows)
        return rows.filter(_part_of(rows, self._open).is_in(self._parts[wanted])) if self._open else rows

    def _with_named_values(self, rows: pl.DataFrame) -> pl.DataFrame:
        for name, values in self._named.items():
            given = _part_of(frames.series(name, values).to_frame(), [name])
            rows = rows.filter(_part_of(rows, [name]).is_in(given.implode()))
        return rows


def _part_of(rows: pl.DataFrame, names: list[str]) -> pl.Series:
    """Midnight is its day, which is how MongoDB and a column of times keep a date."""
    texts = rows.select(
        key_of(name, rows.schema).str.replace(_MIDNIGHT, "${1}").alias(name) for name in names
    )
    return texts.select(joint_key(names, texts.schema)).to_series()


def _key_digests(rows: pl.DataFrame, key: Sequence[str]) -> pl.Series:
    return _digests(rows.select(joint_key(key, rows.schema)))


def _digests(rows: pl.DataFrame) -> pl.Series:
    """128 bits for each row, so that no two of any table are equal by chance. They are never stored."""
    high, low = (rows.hash_rows(seed).cast(pl.UInt128) for seed in (1, 2))
    return (high * pl.Series([2**64], dtype=pl.UInt128) + low).alias(IDENTITY)

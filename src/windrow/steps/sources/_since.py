"""`read_table` with `since`: where to start reading, and how a row is known again.

Rows are skipped because the engine knows their keys. The bookmark only spares reading those of long ago,
so reading from too far back is always safe.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, Self

import polars as pl

from windrow.language import Text
from windrow.steps.runtime import Context
from windrow.steps.versions import digest
from windrow.tables.frames import HIDDEN, JSON, known_mark, visible
from windrow.tables.keys import key_of, row_key
from windrow.tables.operators.spool import Spool

# A row that commits late has a value a little below the mark. So this much is read again.
_AGAIN_ROWS = 5000
_AGAIN_TIME = timedelta(hours=1)
_KEY, _OTHER_KEY, _VERSION, _SETTLED = _OWN = [
    f"{HIDDEN}since {name}" for name in ("key", "other key", "version", "settled")
]
_READ_BEFORE = Text("read before", "已读过")
_READERS: dict[str, Any] = {
    "int": int,
    "float": float,
    "str": str,
    "Decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
}


@dataclass(frozen=True)
class Bookmark:
    source: str  # a digest of what was read
    mark: str | None = None  # the highest value, as `key_of` spells it
    kind: str = "str"  # the type of `floor`
    floor: str | None = None  # the value from which to read. None is the start
    below: int = 0  # how many rows had a lower value. If there are more, some came very late

    @classmethod
    def load(cls, text: str | None, source: str) -> Self:
        stored = json.loads(text) if text else {}
        return cls(**stored) if stored.get("source") == source else cls(source)

    def dump(self) -> str:
        return json.dumps(asdict(self))

    @property
    def start(self) -> Any:
        return None if self.floor is None else _READERS[self.kind](self.floor)

    def from_start(self) -> "Bookmark":
        return Bookmark(self.source, self.mark)

    def after(self, values: pl.Series) -> "Bookmark":
        """The next one, once the rows with these values have been read from this one's floor."""
        values = values.drop_nulls()
        if values.is_empty() or values.dtype == JSON:
            return self
        values = values.sort()
        top = values.tail(1).to_frame()
        mark = top.select(key_of(values.name, top.schema)).item()
        floor = values[max(len(values) - _AGAIN_ROWS, 0)]
        if isinstance(floor, datetime):
            floor = min(floor, values[-1] - _AGAIN_TIME).replace(microsecond=0)
        kind = type(floor).__name__
        if kind not in _READERS or not (passed := int((values < floor).sum())):
            return Bookmark(self.source, mark, self.kind, self.floor, self.below)
        return Bookmark(self.source, mark, kind, str(floor), self.below + passed)


@dataclass(frozen=True)
class RowKey:
    """The columns that tell rows apart."""

    names: Sequence[str]
    declared: bool  # the table has a unique index on them
    holds: bool  # no two of the rows that were read share them

    @classmethod
    def of(cls, spool: Spool, column: str, unique: Sequence[str]) -> Self:
        """With no `unique` key, the first column stands in. `column` alone is a key only if it has ids."""
        if unique:
            return cls(unique, declared=True, holds=True)
        name = visible(spool.schema)[0]
        values = values_of(spool, name).to_frame()
        texts = values.select(key_of(name, values.schema)).to_series().drop_nulls()
        holds = (name != column or spool.schema[name].is_integer()) and texts.n_unique() == len(texts)
        return cls([name], declared=False, holds=holds)


def identified(
    batches: Iterable[pl.DataFrame], column: str, key: RowKey, origin: str, mark: str | None
) -> Iterator[pl.DataFrame]:
    """The rows, which come in the order of `column`, with what `unread` needs.

    A row is known by its key and `column`, or else by all of its cells. A key that is not declared may hold
    in one run and not in the next, so such rows are looked up both ways.
    """
    is_id = {*key.names} == {column}
    numbering = _Numbering()
    for rows in batches:
        schema = rows.schema
        texts = rows.select(
            key=row_key({*key.names, column}, schema),
            cells=pl.lit("") if is_id and key.declared else row_key(visible(rows.columns), schema),
            value=key_of(column, schema),
        )
        numbers = numbering.of(texts["key" if key.declared else "cells"], texts["value"])
        keys = _digests(origin, numbers, texts["key"])
        others = keys if key.declared else _digests(origin, numbers, texts["cells"])
        trusted = (rows[key.names[0]].is_not_null() & key.holds) | key.declared
        at_mark = texts["value"].eq_missing(pl.Series([mark], dtype=pl.String))
        yield rows.with_columns(
            keys.zip_with(trusted, others).alias(_KEY),
            others.zip_with(trusted, keys).alias(_OTHER_KEY),
            pl.Series(_VERSION, [text and digest(text) for text in texts["cells"]], pl.String),
            # One at the mark may have changed again within the same second.
            (trusted & (~at_mark | is_id)).alias(_SETTLED),
        )


class _Numbering:
    """Counts equal rows, so that one more of them is a new one."""

    def __init__(self) -> None:
        self.earlier = Counter[str]()
        self.value: str | None = None

    def of(self, texts: pl.Series, values: pl.Series) -> list[int]:
        numbers = []
        for text, value in zip(texts, values, strict=True):
            if value != self.value:
                self.earlier.clear()
            self.earlier[text] += 1
            numbers.append(self.earlier[text])
            self.value = value
        return numbers


def _digests(origin: str, numbers: list[int], texts: pl.Series) -> pl.Series:
    pairs = zip(numbers, texts, strict=True)
    return pl.Series([digest(f"{origin} {number} {text}") for number, text in pairs], dtype=pl.String)


def unread(rows: pl.DataFrame, context: Context) -> pl.DataFrame:
    """The rows that some target lacks."""
    if _KEY not in rows.columns:
        return rows
    keys, versions = rows[_KEY].to_list(), rows[_VERSION]
    stored = pl.Series(context.recall(keys), dtype=pl.String)
    known = stored.is_not_null() & (rows[_SETTLED] | (stored == versions))
    unsure = (~known & (rows[_OTHER_KEY] != rows[_KEY])).arg_true()
    if len(unsure):
        earlier = pl.Series(context.recall(rows[_OTHER_KEY].gather(unsure).to_list()), dtype=pl.String)
        known.scatter(unsure, earlier.eq_missing(versions.gather(unsure)))
    if count := int(known.sum()):
        context.count(_READ_BEFORE, count)
    return rows.with_columns(known_mark(context.step_id, keys, versions.to_list())).filter(~known).drop(_OWN)


def values_of(spool: Spool, column: str) -> pl.Series:
    return pl.concat(spool.only([column])).to_series()

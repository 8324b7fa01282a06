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
from windrow.tables.frames import HIDDEN, JSON, col, known_mark, visible
from windrow.tables.keys import key_of, row_key

# A row that commits late has a value a little below the mark. So this much is read again.
_AGAIN_ROWS = 5000
_AGAIN_TIME = timedelta(hours=1)
_KEY, _VERSION, _AT_MARK = (f"{HIDDEN}since {name}" for name in ("key", "version", "at mark"))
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


def identified(
    batches: Iterable[pl.DataFrame], column: str, unique: Sequence[str], origin: str, mark: str | None
) -> Iterator[pl.DataFrame]:
    """The rows, which come in the order of `column`, with what `unread` needs.

    `unique` is the table's own key. Without one, a row is known by all of its cells.
    """
    earlier = Counter[str]()  # equal rows are counted, so that one more of them is a new one
    for rows in batches:
        schema, names = rows.schema, visible(rows.columns)
        texts = rows.select(
            key=row_key({*unique, column} if unique else names, schema),
            version=row_key(names, schema) if {*unique} - {column} else pl.lit(""),
            value=key_of(column, schema),
        )
        keys, last = list[str](), None
        for text, value in texts.select("key", "value").iter_rows():
            if keys and value != last:
                earlier.clear()
            earlier[text] += 1
            keys.append(digest(f"{origin} {earlier[text]} {text}"))
            last = value
        versions = [text and digest(text) for text in texts["version"]]
        yield rows.with_columns(
            pl.Series(_KEY, keys, pl.String),
            pl.Series(_VERSION, versions, pl.String),
            texts["value"].eq_missing(pl.Series([mark], dtype=pl.String)).alias(_AT_MARK),
        )


def unread(rows: pl.DataFrame, context: Context) -> pl.DataFrame:
    """The rows that some target lacks. One at the mark may have changed again within the same second."""
    if _KEY not in rows.columns:
        return rows
    keys, versions = rows[_KEY].to_list(), rows[_VERSION].to_list()
    stored = pl.Series(context.recall(keys), dtype=pl.String)
    fresh = stored.is_null() | (rows[_AT_MARK] & stored.ne_missing(rows[_VERSION]))
    if known := rows.height - int(fresh.sum()):
        context.count(_READ_BEFORE, known)
    return (
        rows.with_columns(known_mark(context.step_id, keys, versions))
        .filter(fresh)
        .drop(_KEY, _VERSION, _AT_MARK)
    )


def values_of(batches: Iterable[pl.DataFrame], column: str) -> pl.Series:
    return pl.concat(rows.select(col(column)) for rows in batches).to_series()

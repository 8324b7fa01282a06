"""Columns and types that depend on the data, made the same however the rows fell into batches.

A frame has a column if any of its rows does, and a type that holds them all. So a batch is cut wherever a
column appears or a type widens, and each row gets just the columns and types of the rows up to it.
"""

import base64
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache

import orjson
import polars as pl

from windrow.tables import frames
from windrow.tables.frames import HIDDEN, JSON

WRITTEN = f"{HIDDEN}written"
# Holds a JSON object of texts, by the names of the columns that they are to have, or null.
FURTHER = f"{HIDDEN}further"
# Databases allow only so many columns. Past this, the rest stay together in one.
_MOST_FURTHER, _REST = 200, "other_fields"
# Each cut costs every later step a batch. Data with more has its keys for values.
_MOST_CUTS = 200

_Change = tuple[int, str, pl.DataType]  # from which row on, a column has a type


def written(keys: Iterable[Iterable[str]], given: Collection[str], *, text: bool) -> pl.Series:
    """A hidden column by which a step tells the engine which `keys` it wrote in each row.

    `given` are the columns that the rows had. With `text`, a column is text until it has a value.
    """

    @cache
    def spelled(names: tuple[str, ...]) -> str:
        return orjson.dumps([text, {str(name): name not in given for name in frames.visible(names)}]).decode()

    return pl.Series(WRITTEN, list(map(spelled, map(tuple, keys))), pl.String)


def names_in(marks: pl.Series) -> set[str]:
    """The keys that any row of a `written` column has."""
    return {name for mark in marks.drop_nulls().unique() for name in orjson.loads(mark)[1]}


class LateColumns:
    """The columns that one step has written so far."""

    def __init__(self, saved: Sequence[object] | None = None) -> None:
        self.types: dict[str, pl.DataType] = {}
        self.added: list[str] = []  # those that its input lacked, as they appeared
        self.filled: set[str] = set()
        self.cuts = 0
        if saved:
            types, added, filled, cuts = saved
            assert isinstance(added, list) and isinstance(filled, list) and isinstance(cuts, int)
            self.types = dict(frames.from_bytes(base64.b64decode(str(types))).schema)
            self.added, self.filled, self.cuts = added, set(filled), cuts

    def save(self) -> list[object] | None:
        types = base64.b64encode(frames.to_bytes(pl.DataFrame(schema=self.types))) if self.types else None
        return [types.decode(), list(self.added), sorted(self.filled), self.cuts] if types else None

    def spread(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A batch that has a `FURTHER` column, with those columns and a `WRITTEN` one in its place."""
        texts, rows = rows[FURTHER], rows.drop(FURTHER)
        if not (self.added or texts.count()):
            return rows
        taken = {name.casefold() for name in rows.columns}
        spelled = {name.casefold(): name for name in self.added}  # databases ignore case
        records = []
        for text in texts:
            record, rest = {}, {}
            for name, value in orjson.loads(text or "{}").items():
                while name.casefold() in taken:
                    name += "_2"
                if name.casefold() in spelled or len(spelled) < _MOST_FURTHER:
                    record[spelled.setdefault(name.casefold(), name)] = value
                else:
                    rest[name] = value
            records.append(record | ({_REST: orjson.dumps(rest).decode()} if rest else {}))
        names = dict.fromkeys(name for record in records for name in record)
        columns = (pl.Series(name, [record.get(name) for record in records], pl.String) for name in names)
        return rows.with_columns(*columns, written(records, rows.columns, text=True))

    def pieces(self, rows: pl.DataFrame, *, exact: bool) -> Iterator[pl.DataFrame]:
        """A batch that has a `WRITTEN` column, without it. Unless `exact`, in one piece."""
        marks, rows = rows[WRITTEN], rows.drop(WRITTEN)
        types = dict(self.types)
        changes: dict[int, dict[str, pl.DataType]] = defaultdict(dict)
        for at, name, dtype in self._appearances(marks):
            changes[at][name] = types[name] = dtype
        for values in (values for values in rows if values.name in types):
            for at, name, dtype in self._widenings(values, types[values.name]):
                changes[at][name] = dtype
        start = 0
        for at in sorted(changes):
            if exact and at > start and self.cuts < _MOST_CUTS:
                yield self._shaped(rows[start:at])
                start, self.cuts = at, self.cuts + 1
            self.types |= changes[at]
        yield self._shaped(rows[start:])

    def _appearances(self, marks: pl.Series) -> Iterator[_Change]:
        known = set(self.types)
        for at in (marks.is_first_distinct() & marks.is_not_null()).arg_true():
            text, names = orjson.loads(marks[at])
            for name in () if known.issuperset(names) else [name for name in names if name not in known]:
                known.add(name)
                self.added += [name] * names[name]
                yield at if names[name] else 0, name, pl.String() if text else pl.Null()

    def _widenings(self, values: pl.Series, dtype: pl.DataType) -> Iterator[_Change]:
        name = values.name
        if dtype == JSON or not values.count():
            return
        first = values.is_not_null().arg_max() or 0
        found = _first_type(values, first) if values.dtype == JSON else values.dtype
        wider = frames.common_type(dtype, found) if name in self.filled else found
        self.filled.add(name)
        if wider != dtype:
            yield first, name, wider
        if values.dtype == JSON and wider != JSON:
            cell = pl.first()
            again = frames.as_json(frames.scalars_of(cell, wider), wider).ext.storage()
            odd = values.to_frame().select(again.ne_missing(cell.ext.storage())).to_series()
            if odd.any():
                yield odd.arg_max() or 0, name, JSON

    def _shaped(self, rows: pl.DataFrame) -> pl.DataFrame:
        added, schema = set(self.added), dict(rows.schema)
        wanted = {name: self.types.get(name, dtype) for name, dtype in schema.items() if name not in added}
        wanted |= {name: self.types[name] for name in self.added if name in self.types}
        narrowed = (
            frames.scalars_of(frames.col(name), dtype).alias(name)
            for name, dtype in wanted.items()
            if schema.get(name) == JSON and dtype != JSON
        )
        return frames.conform(rows.with_columns(narrowed), wanted)


def _first_type(values: pl.Series, first: int) -> pl.DataType:
    """The type that a `JSON` column would have, if all its cells were like that one."""
    text: str = values.ext.storage()[first]
    if text[0] in "[{n":
        return JSON
    if text[0] in '"tf':
        return pl.String() if text[0] == '"' else pl.Boolean()
    return pl.Int64() if text.removeprefix("-").isdigit() else pl.Float64()

"""For a plan of `append` or `replace`: the rows that a unique index would refuse, found without writing."""

from contextlib import closing
from copy import copy
from dataclasses import replace

import polars as pl

from windrow.language import tr
from windrow.tables.databases.merging import Merger
from windrow.tables.databases.store import POSITION
from windrow.tables.databases.table import Table
from windrow.tables.frames import col


class TakenKeys:
    def __init__(self) -> None:
        self._hashes: dict[tuple[str, ...], pl.Series] = {}  # of the keys so far, by table and columns

    def refused(self, table: Table, rows: pl.DataFrame) -> dict[int, str]:
        """Why, by position. `rows` are as the table would store them."""
        found: dict[int, str] = {}
        for key in (key for key in _unique_keys(table) if key and {*key} <= {*rows.columns}):
            keyed = rows.filter(*(col(name).is_not_null() for name in key), ~col(POSITION).is_in(list(found)))
            taken = self._repeated(table, key, keyed)
            if table.job.mode == "append" and keyed.height:
                taken += _stored(table, key, keyed)
            names = ", ".join(key)
            why = tr(f"The row repeats a key ({names}) of the table.", f"该行的键（{names}）在表中重复。")
            found |= dict.fromkeys(taken, why)
        return found

    def _repeated(self, table: Table, key: tuple[str, ...], rows: pl.DataFrame) -> list[int]:
        hashes = rows.select(pl.struct(map(col, key)).hash()).to_series()
        so_far = pl.concat([self._hashes.get((table.name, *key), hashes.clear()), hashes])
        self._hashes[table.name, *key] = so_far
        return rows[POSITION].filter(~so_far.is_first_distinct().tail(rows.height)).to_list()


def _unique_keys(table: Table) -> list[tuple[str, ...]]:
    if table.job.mode == "replace":
        return [tuple(table.unique)]
    indexes = table.db.indexes(table.name) if table.exists else []
    # A partial index holds only for some rows.
    return [
        each.columns for each in indexes if each.unique and "where" not in each.definition.lower().split()
    ]


def _stored(table: Table, key: tuple[str, ...], rows: pl.DataFrame) -> list[int]:
    keyed = copy(table)
    keyed.job = replace(
        table.job, key=[source for source, name in table.notes.columns.items() if name in key]
    )
    with closing(Merger(keyed)) as merger:
        merger.get_ready()
        with table.db.transaction():
            return merger.known(rows)

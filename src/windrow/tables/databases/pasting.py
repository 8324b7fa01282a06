"""SQL into which chosen values go as text, for table names and clauses that cannot be bound."""

import copy
from collections.abc import Collection, Mapping
from typing import Any

import polars as pl

from windrow.flow.template import Cell, Template
from windrow.flow.values import Substituted
from windrow.tables.databases.database import Database
from windrow.tables.databases.fitting import text_of
from windrow.tables.frames import JSON

Paste = bool | Collection[str]  # the parameters, or those and these columns


def pasted(sql: Template, paste: Paste, texts: Mapping[str, str | None] | None = None) -> Template:
    """Without `texts`, a column stands as a query, which is good enough to check the rest."""
    if paste is False:
        return sql

    def part(piece: str | Substituted | Cell) -> str | Cell:
        if isinstance(piece, Cell) and paste is not True and piece.column in paste:
            return "select" if texts is None else texts[piece.column] or "NULL"
        return piece.text if isinstance(piece, Substituted) else piece

    made = copy.copy(sql)
    made.parts = [*map(part, sql.parts)]
    return made


def bindings(sql: Template, rows: pl.DataFrame, db: Database) -> list[list[dict[str, Any]]]:
    """For each row, the cells that the SQL names: as the driver takes them, and as text."""
    cells, texts = {}, {}
    for name in sql.columns:
        values = rows.get_column(name, default=pl.repeat(None, rows.height, eager=True))
        texts[name] = text_of(values).to_list()
        plain = values.dtype != JSON and not values.dtype.is_nested()
        cells[name] = list(map(db.adapt, values.to_list())) if plain else texts[name]
    return [
        [{name: values[at] for name, values in source.items()} for source in (cells, texts)]
        for at in range(rows.height)
    ]

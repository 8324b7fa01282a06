"""Reading back some columns of a SQL table that a step writes, under the step's names for them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from windrow.flow.escaping import double_braces
from windrow.flow.template import Template
from windrow.tables.databases.database import Database
from windrow.tables.databases.names import choose
from windrow.tables.databases.reading import read_table
from windrow.tables.databases.selection import Selection
from windrow.tables.databases.store import TableNotes
from windrow.tables.databases.versions import VALID_TO
from windrow.tables.frames import col


def current_rows(
    db: Database,
    schema: str,
    notes: TableNotes,
    columns: Sequence[str],
    among: Mapping[str, Sequence[Any]],
    *,
    versioned: bool,
) -> Iterator[pl.DataFrame]:
    """See `Store.current`. A table that lacks one of the columns gives no rows."""
    if notes.target not in db.tables():
        return
    kinds = {each.name: each.type.kind for each in db.columns(notes.target)}
    names = {
        source: notes.columns.get(source) or choose(source, kinds, notes.columns, db.longest_name)
        for source in (*columns, VALID_TO)
    }
    if not all(names[source] in kinds for source in columns):
        return
    # Servers differ in what they make of a value of another type, so only text is left to them.
    texts = {
        names[source]: values
        for source, values in among.items()
        if kinds[names[source]] == "text" and all(isinstance(each, str) for each in values)
    }
    still_valid = [names[VALID_TO]] if versioned and names[VALID_TO] in kinds else []
    selection = Selection([names[source] for source in columns], texts, still_valid)
    for rows in read_table(db.address, Template(double_braces(schema + notes.target)), selection):
        yield rows.select(col(names[source]).alias(source) for source in columns)

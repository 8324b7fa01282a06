"""Column names for tables that are put side by side."""

from collections.abc import Iterable, Sequence

import polars as pl

from windrow.steps.options import Columns
from windrow.tables.frames import HIDDEN, col
from windrow.tables.keys import free_name
from windrow.tables.spool import Spool


class SideBySide:
    """Gives each input's columns their names in the result. A name that is taken gets _2, _3..."""

    def __init__(self, inputs: Sequence[Iterable[str]], saved: list[dict[str, str]] | None = None) -> None:
        self.names = saved or [{} for _ in inputs]
        for input, names in enumerate(inputs):
            self.note(input, names)

    def note(self, input: int, names: Iterable[str]) -> None:
        new = [name for name in names if name not in self.names[input] and not name.startswith(HIDDEN)]
        taken = set(self.all())
        for name in new:
            self.names[input][name] = free_name(name, {*taken, *new}) if name in taken else name
            taken.add(self.names[input][name])

    def all(self) -> list[str]:
        return [name for names in self.names for name in names.values()]

    def joined(self, parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
        """One frame from a part of each input, all of one height. A hidden column comes from the first."""
        columns: dict[str, pl.Series] = {}
        for input, part in enumerate(parts):
            self.note(input, part.columns)
            for column in filled(part, self.names[input]):
                name = self.names[input].get(column.name, column.name)
                columns.setdefault(name, column)
        return pl.DataFrame(columns)


def side_by_side(inputs: Sequence[Columns]) -> Columns:
    names = SideBySide([each.names for each in inputs]).all()
    return stacked(inputs).only(*names).plus(open=any(each.open for each in inputs))


def stacked(inputs: Sequence[Columns]) -> Columns:
    pages = frozenset(page for each in inputs for page in each.pages)
    names = (name for each in inputs for name in each.names)
    return Columns(pages=pages).plus(*names, open=any(each.open for each in inputs))


def filled(rows: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """The rows with these columns first, null where they were missing."""
    wanted = list(dict.fromkeys([*names, *rows.columns]))
    if wanted == rows.columns:
        return rows
    present = set(rows.columns)
    return rows.select(
        col(name) if name in present else pl.repeat(None, rows.height).alias(name) for name in wanted
    )


def expect(table: Spool, names: Iterable[str]) -> None:
    """Give the table these columns as nulls if it lacks them, as one with no rows may."""
    table.schema |= {name: pl.String() for name in names if name not in table.schema}

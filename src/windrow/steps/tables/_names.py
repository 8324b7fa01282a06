"""Column names for tables that are put side by side."""

from collections.abc import Iterable, Sequence

import polars as pl

from windrow.errors import Refusal
from windrow.language import tr
from windrow.steps.options import Columns
from windrow.tables.frames import HIDDEN, col
from windrow.tables.keys import free_name
from windrow.tables.operators.spool import Spool


class SideBySide:
    """Gives each input's columns their names in the result. A name that is taken gets _2, _3...

    Names are given only when rows come, since an earlier input may have more columns than it declared.
    """

    def __init__(self, inputs: Sequence[Iterable[str]], saved: list[dict[str, str]] | None = None) -> None:
        self.names = saved or [{} for _ in inputs]
        self.declared = [list(names) for names in inputs]

    def note(self, input: int, names: Iterable[str] = ()) -> None:
        names = dict.fromkeys([*self.declared[input], *names])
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
            self._refuse_late_rivals(input, part.columns)
            self.note(input, part.columns)
            for column in filled(part, self.names[input]):
                name = self.names[input].get(column.name, column.name)
                columns.setdefault(name, column)
        return pl.DataFrame(columns)

    def _refuse_late_rivals(self, input: int, names: Iterable[str]) -> None:
        """The name belongs to this input, but rows have left with a later input's values under it."""
        given = {name for later in self.names[input + 1 :] for name in later.values()}
        for name in (name for name in names if name in given and name not in self.names[input]):
            raise Refusal(
                tr(
                    f'Table {input + 1} brought a column "{name}" only after a later table had taken that '
                    "name. Rename the later table's column first.",
                    f"第 {input + 1} 个表中途才出现列“{name}”，而后面的表已占用这个列名。"
                    "请先给后面那个表的这一列改名。",
                )
            )


def side_by_side(inputs: Sequence[Columns]) -> Columns:
    names = SideBySide([each.names for each in inputs])
    for input in range(len(inputs)):
        names.note(input)
    return stacked(inputs).only(*names.all()).plus(open=any(each.open for each in inputs))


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

"""Where a table has the columns that fields are named after, since another page may order them otherwise."""

from collections.abc import Mapping

from windrow.web.parse.cells import cells_of
from windrow.web.parse.html import Element, text_of

_HEADER_ROWS = 3


def moves_in(table: Element, columns: Mapping[str, int]) -> dict[int, int | None]:
    """From the column that a field expects to the one under its name, or to None if another has taken it."""
    wanted = {"".join(name.split()): column for name, column in columns.items()}
    for row in table.select(f":scope > * > tr:nth-child(-n+{_HEADER_ROWS})")[:_HEADER_ROWS]:
        headers = ["" if cell is None else "".join(text_of(cell).split()) for cell in cells_of(row)]
        found = {column: headers.index(name) for name, column in wanted.items() if headers.count(name) == 1}
        if len(found) > 1:  # one name may match by chance
            taken = dict.fromkeys(set(found.values()) - found.keys())
            return taken | {old: new for old, new in found.items() if old != new}
    return {}

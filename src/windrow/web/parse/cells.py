"""Which column of its table each cell of a page stands in."""

from collections.abc import Sequence
from functools import lru_cache

from windrow.errors import WindrowError
from windrow.flow.grid import Grid, filled_down, html_span, lay_out
from windrow.flow.styles import takes_no_room
from windrow.web.failure import PageFault
from windrow.web.parse.html import Element, Node


def grid_of(rows: Sequence[Element]) -> Grid[Element]:
    """The rows' children, placed by their spans. Raises PageFault if those are absurd."""
    try:
        return lay_out(
            [
                [(cell, *html_span(cell.attr("rowspan"), cell.attr("colspan"))) for cell in _children(row)]
                for row in rows
            ]
        )
    except WindrowError as error:
        raise PageFault(str(error)) from None


def _children(row: Element) -> list[Element]:
    cells = [child for child in row.children if isinstance(child, Element) and child.tag in ("td", "th")]
    if row.select_one("[hidden], [style*=none i]") is None:
        return cells
    return [cell for cell in cells if not takes_no_room(cell.attr("hidden"), cell.attr("style"))]


@lru_cache(maxsize=2)
def spanned_rows(section: Node) -> dict[Element, list[Element | None]]:
    """Each row's cells by column, with those that reach down from above. Empty if no cell spans."""
    if section.select_one("[rowspan], [colspan]") is None:
        return {}
    rows = [row for row in section.children if isinstance(row, Element) and row.tag == "tr"]
    grid = grid_of(rows)
    return (
        {rows[index]: cells for index, cells in filled_down(enumerate(grid.rows), grid.merges)}
        if grid.merges
        else {}
    )


@lru_cache(maxsize=2)  # each of a record's fields asks in turn
def cells_of(row: Element) -> Sequence[Element | None]:
    """By column, from 0. A cell that spans several is in the first alone."""
    section = row.parent
    return (None if section is None else spanned_rows(section).get(row)) or _children(row)


def column_of(cell: Element) -> int:
    cells = cells_of(cell.parent) if isinstance(cell.parent, Element) else ()
    return cells.index(cell) if cell in cells else 0

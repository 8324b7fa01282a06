"""Tables with a header. Their records are all the rows below it, however unlike their markup is."""

from dataclasses import dataclass

from windrow.flow.grid import Grid, column_names
from windrow.flow.headers.shapes import Line, Shape
from windrow.flow.headers.table_start import Finder
from windrow.flow.headers.totals import is_subtotal, is_total
from windrow.web.detect.blocks import Block
from windrow.web.detect.groups import Group, holds_pager
from windrow.web.parse.cells import cells_of, grid_of
from windrow.web.parse.html import Element, text_of

_JUDGED_ROWS = 30
_MOST_TITLES, _MOST_LEVELS, _LONGEST_NAME = 3, 5, 60


@dataclass(frozen=True)
class _Table:
    names: list[str]
    records: list[Block]


def as_table_rows(group: Group) -> list[Group]:
    """The records of the tables that the group lies in, or mostly consists of, the largest first.

    Several tables are one list only if their headers agree. Empty if none has a header.
    """
    lists: dict[tuple[str, ...], Group] = {}
    for table in filter(None, map(_read, _tables_of(group))):
        # A forum names each board in the first header cell.
        is_board = len(table.names) > 2 and table.records[0].links > 0
        lists.setdefault(tuple(table.names[is_board:]), Group([], names=table.names)).heads += table.records
    found = {row for each in lists.values() for row in each.heads}
    if group.heads[0].tag == "tr" and len(found.intersection(group.heads)) < len(group.heads) / 2 - 1:
        return []  # the list goes on in tables with no header
    several = [each for each in lists.values() if len(each.heads) > 1]
    return sorted(several, key=lambda each: -sum(row.size for row in each.heads))


def _tables_of(group: Group) -> list[Block]:
    around = dict.fromkeys(
        next((block for block in head.lineage() if block.tag == "table"), None) for head in group.heads
    )
    first = group.heads[0]
    if first.tag == "tr" or (None not in around and first.tag != "table" and not first.links):
        return list(filter(None, around))
    parts = [part for head in group.heads for part in group.parts(head)]
    inside = [block for part in parts for block in part.walk() if block.tag == "table"]
    is_most = sum(table.size for table in inside) > 0.8 * sum(part.size for part in parts)
    return inside if is_most and not any(part.links for part in parts) else []


def _read(table: Block) -> _Table | None:
    parts = sorted((part for part in table.children if part.tag != "tfoot"), key=lambda p: p.tag != "thead")
    sections = [[row for row in part.children if row.tag == "tr"] for part in parts]
    rows = [row for section in sections for row in section]
    grid = Grid[Element]()
    for section in sections:
        if (room := _JUDGED_ROWS - len(grid.rows)) > 0:
            grid.extend(grid_of([row.element for row in section[:room]]))
    texts = texts_of(grid)
    lines = [Line(index, row) for index, row in enumerate(texts)]
    first, end = _marked_header(rows, lines, grid) or _found_header(rows, lines, grid)
    if not first < end < len(lines) or first > _MOST_TITLES or end - first > _MOST_LEVELS:
        return None
    names = header_names(texts[first:end], grid, first)
    shape = Shape(line for line in lines[end:] if line.width > 1 and not is_total(line))
    levels = {row.text() for row in rows[first:end]}
    below = [row for row in rows[end:] if (row.size or row.images) and row.text() not in levels]
    records = [row for row in below if _is_record(row, len(names), shape)]
    # Otherwise a record takes several rows, or the table only lays out the page.
    is_regular = sum(map(bool, names)) > 1 and records and 3 * len(records) >= 2 * (len(below) - 1)
    short = sum(None in (cells := cells_of(row.element)) or len(cells) < len(names) for row in records)
    has_second_rows = any(row.links for row in records) and 3 * short > len(records) > 3
    return _Table(names, records) if is_regular and not has_second_rows else None


def texts_of(grid: Grid[Element]) -> list[list[str | None]]:
    return [[None if cell is None else " ".join(text_of(cell).split()) for cell in row] for row in grid.rows]


def header_names(texts: list[list[str | None]], grid: Grid[Element], first: int = 0) -> list[str]:
    """`texts` are the header's rows, which start at row `first` of the grid."""
    merges = [merge for merge in grid.merges if first <= merge[0][0] < first + len(texts)]
    # With a second level, even an empty one, a name covers every column that it spans.
    width = max((right + 1 for _, (_, right) in merges), default=0)
    return [name[:_LONGEST_NAME] for name in column_names([*texts, [None] * width], merges, first, " ")]


def _marked_header(rows: list[Block], lines: list[Line], grid: Grid[Element]) -> tuple[int, int] | None:
    """Its first row and the row after its last, where <thead> or <th> tell them."""

    def is_marked(row: Block) -> bool:
        in_head = row.parent is not None and row.parent.tag == "thead"
        return in_head or (row.size > 0 and all(cell.tag == "th" for cell in row.children if cell.size))

    first = next((line.index for line in lines if line.width > 1), len(lines))
    end = next((at for at in range(first, len(lines)) if not is_marked(rows[at])), len(lines))
    if first == end:
        return None
    return first, max([end, *(last + 1 for (top, _), (last, _) in grid.merges if first <= top < end)])


def _found_header(rows: list[Block], lines: list[Line], grid: Grid[Element]) -> tuple[int, int]:
    """As in a workbook: names that stand over values. Words over words may be a form, or a list of links."""
    start = Finder(lines, grid.merges).start(headed=False)
    header = rows[start.first : start.end]
    if start.rival or not start.is_evident or any(row.links or _has_label(row) for row in header):
        return 0, 0
    return start.first, start.end


def _has_label(row: Block) -> bool:
    return any(cell.tag == "th" or cell.size > _LONGEST_NAME for cell in row.children)


def _is_record(row: Block, width: int, shape: Shape) -> bool:
    """Not a heading, a pager, a total whose label spans columns, or a line of notes under a record."""
    cells = [cell for cell in cells_of(row.element) if cell is not None]
    if len(cells) < 2 or all(cell.tag == "th" for cell in cells):
        return False
    if len(cells) >= width:
        line = Line(0, [cell.text for cell in cells])
        is_note = line.width == 1 and line.is_labelled and shape.fit(line).is_foreign
        return not (is_note or is_subtotal(line, shape))
    line = Line(0, list(map(text_of, cells)))
    return line.width > 1 and not (is_total(line) or holds_pager(row))

"""What only tables have: headers over their columns, and cells that span rows."""

from itertools import islice

from windrow.web.detect.blocks import CELLS, Block, span_of, stacked_header
from windrow.web.detect.columns import Column, Slot, cell_of
from windrow.web.detect.groups import Group, holds_pager, is_header, unwrapped
from windrow.web.detect.headed_tables import as_table_rows, header_names, texts_of
from windrow.web.parse.cells import cells_of, column_of, grid_of, spanned_rows
from windrow.web.parse.html import Element, text_of

_HEADER_ROWS = 4


def find_headers(group: Group, head: Block) -> list[str]:
    """The header text over each child of a record. Stacked headers are joined."""
    names = _column_names(group)
    places = (column_of(cell.element) if cell.tag in CELLS else at for at, cell in enumerate(head.children))
    return [names[place] if place < len(names) else "" for place in places] if names else []


def _column_names(group: Group) -> list[str]:
    if group.names:
        return group.names
    head = group.heads[0]
    rows = [group.header] if group.header else []
    table = next((block for block in head.lineage() if block.tag == "table"), None)
    if head.tag == "tr" and table:
        before = [row for part in table.children for row in part.children if row.start < head.start]
        rows = [row for row in before if _has_columns(row) and (row is group.header or _is_heading(row))]
        rows = stacked_header(head) or rows or _header_apart(table)
    if rows and rows[0].tag != "tr":
        return [_text(cell.element)[:60] for cell in rows[0].children]
    grid = grid_of([row.element for row in rows[-_HEADER_ROWS:]])
    return header_names(texts_of(grid), grid)


def _text(cell: Element) -> str:
    return " ".join(text_of(cell).split())


def _has_columns(row: Block) -> bool:
    """Whether it has several cells, counting those that reach down into it."""
    return len(row.children) > 1 or len(_cells(row)) > 1


def _cells(row: Block) -> dict[int, Element]:
    """By column, if its part of the table has spans."""
    cells = spanned_rows(row.parent.element).get(row.element, ()) if row.parent else ()
    return {column: cell for column, cell in enumerate(cells) if cell is not None}


def _header_apart(table: Block) -> list[Block]:
    """A grid whose rows scroll keeps its header in a table of its own, just above."""
    around = list(islice(table.lineage(), 5))[-1]
    for other in around.walk():
        if other.tag == "table" and other.size and other.start + other.size == table.start:
            rows = [row for part in other.children for row in part.children]
            if all(cell.tag == "th" for row in rows for cell in row.children):
                return rows
    return []


def _is_heading(row: Block) -> bool:
    if row.parent and row.parent.tag == "thead":
        return True
    if all(cell.tag == "th" for cell in row.children if cell.size):
        return True
    return not row.links and not any(map(str.isdigit, row.text()))


def whole_lists(group: Group) -> list[Group]:
    """The list, or lists, that a group of like elements is a part of."""
    return as_table_rows(group) or [_with_spanned_rows(unwrapped(group))]


def _with_spanned_rows(group: Group) -> Group:
    """All records of a table in which spans give some rows fewer cells, so that they look unlike the rest."""
    sections = dict.fromkeys(head.parent for head in group.heads if head.tag == "tr" and head.parent)
    if not any(spanned_rows(section.element) for section in sections):
        return group
    heads = set(group.heads)
    rows = [row for section in sections for row in section.children if row.size and _has_columns(row)]
    above = {group.header, *stacked_header(group.heads[0])}
    if len(rows) > 2 and rows[0] not in heads and is_header(rows[0], rows[1:20]):
        above.add(rows[0])
    names = {row.text() for row in above if row}
    rows = [
        row for row in rows if row in heads or not (row in above or row.text() in names or _is_no_record(row))
    ]
    header = group.header or next((row for row in above if row and len(above) == 2), None)
    whole = Group(rows, header=header)
    if len(rows) < 2 or not heads <= set(rows) or len({len(row.children) for row in rows}) == 1:
        return group
    # A record of two rows, such as a title and a line below it, is not two records.
    second = [row for row in rows if row not in heads]
    if len(second) > 0.6 * len(heads) or group.followers:
        is_level = all(_has_tall_cell(row) or span_of(row.children[0], "colspan") == 1 for row in second)
        if not is_level or not _column_names(whole) or _wide_rows(rows) > len(rows) / 3:
            return group
    return whole if _column_names(whole) or any(map(_has_tall_cell, rows)) else group


def _is_no_record(row: Block) -> bool:
    """A row of headings, a pager, or a total whose label spans the first columns."""
    is_label = len(row.children) == len(_cells(row)) and span_of(row.children[0], "colspan") > 1
    return all(cell.tag == "th" for cell in row.children) or is_label or holds_pager(row)


def _has_tall_cell(row: Block) -> bool:
    return any(span_of(cell, "rowspan") > 1 for cell in row.children)


def _wide_rows(rows: list[Block]) -> int:
    return sum(any(span_of(cell, "colspan") > 1 for cell in row.children) for row in rows)


def full_rows(group: Group) -> Group | None:
    """The records that have all their cells, which fields can be learned from. None if too few do."""
    if group.heads[0].tag != "tr" or group.followers or not any(map(_cells, group.heads)):
        return group
    if group.names and not any(row.links or row.images for row in group.heads):
        return None
    widest = max(len(row.children) for row in group.heads)
    full = [row for row in group.heads if len(row.children) == widest]
    if len(full) == len(group.heads):
        return group
    if any(map(_has_tall_cell, group.heads)) or len(full) < 2:
        return None
    return Group(full, header=group.header, names=group.names) if _column_names(group) else group


def spanned_columns(group: Group) -> list[tuple[str, str, list[Element]]]:
    """Each column's header, its selector, and its cells in the records."""
    names, columns = _column_names(group), dict[int, list[Element]]()
    for row in group.heads:
        for column, cell in (_cells(row) or dict(enumerate(filter(None, cells_of(row.element))))).items():
            columns.setdefault(column, []).append(cell)
    return [
        (names[column] if column < len(names) else "", f":nth-col({column + 1})", cells)
        for column, cells in sorted(columns.items())
    ]


def with_whole_cells(columns: list[Column]) -> list[Column]:
    """Under a header a cell is one column, unless links, labels or class names mark several fields in it."""
    by_cell: dict[Slot | None, list[Column]] = {}
    for column in columns:
        by_cell.setdefault(cell_of(column.slot), []).append(column)
    found = []
    for cell, inside in by_cell.items():
        texts = [column for column in inside if column.kind in ("text", "own")]
        marks = {column.slot.name for column in texts}
        is_marked = len(marks) > 1 and not any(each.slot is cell and each.kind == "text" for each in texts)
        has_fields = any(column.kind == "link" or column.slot.label for column in inside)
        if cell is None or len(texts) < 2 or is_marked or has_fields:
            found += inside
        else:
            filled = {head: block for head, block in cell.blocks.items() if block.size}
            found += [Column(cell, "text", filled), *(each for each in inside if each not in texts)]
    return found

"""What only tables have: headers over their columns, and cells that span rows."""

from itertools import islice

from windrow.web.detect.blocks import Block, span_of, stacked_header
from windrow.web.detect.groups import Group
from windrow.web.parse.html import text_of

_HEADER_ROWS = 3


def find_headers(group: Group) -> list[str]:
    """The header text over each child of the first record. Stacked headers are joined."""
    head = group.heads[0]
    rows = [group.header] if group.header else []
    table = next((block for block in head.lineage() if block.tag == "table"), None)
    if head.tag == "tr" and table:
        before = [row for part in table.children for row in part.children if row.start < head.start]
        rows = [row for row in before if len(row.children) > 1 and (row is group.header or _is_heading(row))]
        rows = stacked_header(head) or rows or _header_apart(table)
    grid: dict[tuple[int, int], str] = {}
    for y, row in enumerate(rows[-_HEADER_ROWS:]):
        x = 0
        for cell in row.children:
            while (y, x) in grid:
                x += 1
            across, down = span_of(cell, "colspan"), min(span_of(cell, "rowspan"), _HEADER_ROWS)
            text = " ".join(text_of(cell.element).split())
            grid.update({(y + j, x + i): text for i in range(across) for j in range(down)})
            x += across
    headers, x = [], 0
    for cell in head.children if grid else ():
        stacked = dict.fromkeys(grid.get((y, x)) for y in range(_HEADER_ROWS))
        headers.append(" ".join(filter(None, stacked))[:60])
        x += span_of(cell, "colspan")
    return headers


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


def spanned_cells(group: Group) -> list[str]:
    """An XPath for each column, if rows lack their first cells because those above reach down.

    Such rows line up from the right, and a missing cell is that of the nearest row above that has it.
    """
    rows = group.heads
    widths = {len(row.children) for row in rows}
    if rows[0].tag != "tr" or len(widths) == 1 or len(rows[0].children) < max(widths):
        return []
    if not any(span_of(row.children[0], "rowspan") > 1 for row in rows):
        return []
    if any(span_of(cell, "rowspan") > 1 for row in rows for cell in row.children[-min(widths) :]):
        return []
    paths = []
    for place in range(max(widths), 0, -1):
        row = (
            "." if place <= min(widths) else f"(preceding-sibling::tr[*[{place}]][1] | .)[*[{place}]][last()]"
        )
        paths.append(f"{row}/*[last() - {place - 1}]" if place > 1 else f"{row}/*[last()]")
    return paths

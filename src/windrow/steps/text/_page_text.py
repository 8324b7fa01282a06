"""A page as the text in which fields are looked for."""

from collections.abc import Iterator, Sequence

from windrow.flow.grid import filled_down
from windrow.tables.prose.cells import table_lines
from windrow.web.parse import html
from windrow.web.parse.cells import grid_of

_LONGEST_NAME = 80
_LONGEST_CELL = 300  # a table with a longer one lays the page out


def page_text(root: html.Node, labels: Sequence[str]) -> str:
    """What a reader sees, with each cell of a table after its label. Raises PageFault."""
    return "\n".join(filter(None, _lines(root.select_one("body") or root, labels)))


def _lines(root: html.Node, labels: Sequence[str]) -> Iterator[str]:
    pending, inline = [root], ""
    while pending:
        node = pending.pop()
        if isinstance(node, html.Text):
            inline += node.data
        elif not isinstance(node, html.Element) or (node is not root and html.is_hidden(node)):
            continue
        elif node.tag in ("a", "b", "font", "span", "strong", "u") and node.select_one("table") is None:
            inline += html.text_of(node)
        else:
            yield inline.strip()
            inline = ""
            if node.select_one("table"):
                pending += reversed(node.children)
            elif node.tag == "table" and (rows := _rows(node)):
                yield from table_lines(rows, labels)
            else:
                yield html.text_of(node)
    yield inline.strip()


def _is_passage(cell: str) -> bool:
    """Its line breaks part statements. In another cell they only wrap a name."""
    return len(cell) > _LONGEST_NAME or "：" in cell or ":" in cell


def _rows(table: html.Element) -> list[list[str]] | None:
    grid = grid_of([row for row in table.select("tr") if not html.is_hidden(row)])
    filled = filled_down(enumerate(grid.rows), grid.merges)
    rows = [[html.text_of(cell) for cell in cells if cell is not None] for _, cells in filled]
    if any(len(row) > 1 and max(map(len, row)) > _LONGEST_CELL for row in rows) and len(rows) < 3:
        return None
    return [
        [cell if len(row) == 1 or _is_passage(cell) else cell.replace("\n", "") for cell in row]
        for row in rows
    ]

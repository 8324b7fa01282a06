"""A record's own small tables, such as a notice's suppliers and sums, read by their headers."""

from collections.abc import Iterator
from itertools import chain

from windrow.web.detect.blocks import Block
from windrow.web.detect.record.content import Content, Cover, Span, Value
from windrow.web.detect.record.keys import label_name
from windrow.web.parse.cells import cells_of

_MOST_ROWS, _LONGEST = 30, 6000


def table_columns(content: Content, labels: Cover) -> Iterator[tuple[str, Value, Span]]:
    """Each header, its cells with a line for each row, and its table's place. Not a table of `labels`."""
    for table, span in content.spans.items():
        if table.tag != "table" or not 0 < table.size < _LONGEST or table.element.select_one("table"):
            continue
        rows = [row for part in content.children(table) for row in content.children(part) if row.tag == "tr"]
        if not 1 < len(rows) <= _MOST_ROWS or any(content.spans[row].start in labels for row in rows):
            continue
        header, *body = _texts(content, rows)
        names = [label_name(text) for text in header]
        is_marked = all(cell.tag == "th" for cell in rows[0].children)
        if len(set(names) - {None}) < max(len(names), 2 if is_marked else 3) or rows[0].links:
            continue
        for column, name in enumerate(filter(None, names)):
            cells = [row[column] if column < len(row) else "" for row in body if any(row)]
            if any(cells):
                yield name, Value("\n".join(cells), table.element), span


def _texts(content: Content, rows: list[Block]) -> list[list[str]]:
    cells = chain.from_iterable(map(content.children, rows))
    texts = {cell.element: " ".join(content.of(content.spans[cell]).split()) for cell in cells}
    return [["" if cell is None else texts.get(cell, "") for cell in cells_of(row.element)] for row in rows]

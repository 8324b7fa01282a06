"""Makes a table of cells whose edges need not line up, as when a border was dragged in one row."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping

from windrow.flow.grid import Merge
from windrow.tables.documents.content import Piece


def tidy(cells: Mapping[Merge, str | None]) -> tuple[Piece, list[int]]:
    """Neighbouring columns are one unless some row has a cell in each. Also gives where each column began."""
    begun: defaultdict[int, set[int]] = defaultdict(set)
    for (top, left), (bottom, _) in cells:
        begun[left].update(range(top, bottom + 1))
    columns: list[int] = []
    taken: set[int] = set()
    for left in sorted(begun):
        if not columns or taken & begun[left]:
            columns.append(left)
            taken = set()
        taken |= begun[left]
    last_starts = {bisect_right(columns, left) - 1: left for left in sorted(begun)}
    rows = sorted({top for (top, _), _ in cells})
    piece = Piece([[None] * len(columns) for _ in rows])
    for ((top, left), (bottom, right)), text in cells.items():
        first = bisect_right(rows, top) - 1, bisect_right(columns, left) - 1
        row, column = bisect_right(rows, bottom) - 1, bisect_right(columns, right) - 1
        if column > first[1] and right < last_starts[column]:  # it only reaches into a sliver
            column -= 1
        piece.rows[first[0]][first[1]] = text
        if first != (row, column):
            piece.merges.append((first, (row, column)))
    return piece, columns

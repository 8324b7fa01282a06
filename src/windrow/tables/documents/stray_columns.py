"""Finds the pages that hold a column of a table which was too wide for the paper."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from windrow.tables.documents.content import Page, Piece

_FEWEST_ROWS = 4
_MOST_OTHER_LINES = 4  # a running head and foot
_LONGEST_CELL = 30
_HALF_ROW = 14  # in points


def pages_of_stray_columns(pages: Sequence[Page]) -> list[int]:
    """Those with no table, but with a short line at the height of each row of a table on another page."""
    by_rows: dict[int, list[Piece]] = defaultdict(list)
    for piece in (piece for page in pages for piece in page.pieces):
        if piece.sure and piece.columns and len(piece.rows) >= _FEWEST_ROWS:
            by_rows[len(piece.rows)].append(piece)
    found = []
    for page in pages:
        lengths = [len(passage.text) for passage in page.passages]
        if not lengths or median(lengths) > _LONGEST_CELL or any(piece.sure for piece in page.pieces):
            continue
        counts = range(len(lengths) - _MOST_OTHER_LINES, len(lengths) + 1)
        if any(_lines_up(page, piece) for count in counts for piece in by_rows[count]):
            found.append(page.number)
    return found


def _lines_up(page: Page, piece: Piece) -> bool:
    heights = [passage.y for passage in page.passages if piece.top < passage.y < piece.bottom]
    return (
        len(heights) == len(piece.rows)
        and min(heights) - piece.top < _HALF_ROW
        and piece.bottom - max(heights) < _HALF_ROW
    )

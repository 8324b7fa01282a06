"""Joins the pieces of a table that goes on over pages."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from windrow.flow.grid import Grid
from windrow.flow.headers.shapes import Line
from windrow.flow.headers.totals import is_total
from windrow.tables.documents.content import Page, Passage, Piece
from windrow.tables.documents.contents_page import is_contents
from windrow.tables.documents.forms import opens_with_fields
from windrow.tables.documents.ink import CAPTION, PAGE_NUMBER, is_number
from windrow.tables.documents.lining_up import column_places, realigned
from windrow.tables.documents.wrapping import run_on

Row = list[str | None]
_GOES_ON = re.compile(
    r"(?i)续表|[(（]续.{0,3}[)）]|[续接转][上下]?[前后]?[页表]|\bcontinued\b|\bcont(\.|'?d\b)"
)
_EDGE_NUMBER = re.compile(r"^\d+\s+|\s+\d+$")
_MOST_HEADER_ROWS = 6
_MOST_LINES_ABOVE = 60


@dataclass
class _Table:
    grid: Grid[str]
    last: Piece  # its latest piece that has all columns
    page: int
    bottom: float
    sure: bool
    above: list[str]  # the lines before it on its first page


def whole_tables(pages: Sequence[Page]) -> tuple[list[Grid[str]], int]:
    """A document's tables, and how many rows were left out because they repeat a header."""
    texts = _without_furniture(pages)
    tables: list[_Table] = []
    repeats = 0
    for page in pages:
        for piece in page.pieces:
            if (
                not piece.sure
                and not piece.ruled
                and not _any_within(texts[page.number], piece.top, piece.bottom)
            ):
                continue  # a running head
            before = tables[-1] if tables else None
            left_out = (
                _join(before, piece) if before and _adjoins(before, piece, page.number, texts) else None
            )
            if before and left_out is not None:
                repeats += left_out
                before.page, before.bottom = page.number, piece.bottom
                before.sure |= piece.sure or (len(before.grid.rows) > 1 and (piece.ruled or left_out > 0))
            else:
                grid = Grid([list(row) for row in piece.rows], list(piece.merges))
                lines = islice(page.passages, _MOST_LINES_ABOVE)
                above = [each.text for each in lines if each.y < piece.top]
                tables.append(_Table(grid, piece, page.number, piece.bottom, piece.sure, above))
    return list(_without_contents(tables)), repeats


def _without_contents(tables: list[_Table]) -> Iterator[Grid[str]]:
    contents_end = -1  # the page
    for table in tables:
        if not (table.last.ruled and table.last.columns) and is_contents(
            table.grid.rows, table.above, table.page <= contents_end + 1
        ):
            contents_end = table.page
        elif table.sure or (table.last.ruled and opens_with_fields(table.grid)):
            contents_end = -1
            yield table.grid


def _without_furniture(pages: Sequence[Page]) -> dict[int, list[float]]:
    """For each page, where it has text other than page numbers, "continued", and what other pages repeat."""

    def key(passage: Passage) -> str:
        numbered = passage.in_margin and not CAPTION.match(passage.text)
        return _EDGE_NUMBER.sub("", PAGE_NUMBER.sub("", passage.text).strip()) if numbered else passage.text

    seen = Counter(text for page in pages for text in set(map(key, page.passages)))
    return {
        page.number: [
            each.y
            for each in page.passages
            if seen[key(each)] < 2
            and not (each.text.isdigit() or PAGE_NUMBER.fullmatch(each.text) or _GOES_ON.search(each.text))
        ]
        for page in pages
    }


def _any_within(places: list[float], top: float, bottom: float) -> bool:
    return any(top < y < bottom for y in places)


def _adjoins(table: _Table, piece: Piece, page: int, texts: dict[int, list[float]]) -> bool:
    if page == table.page:  # in Word, or in the next column of the page
        return (not piece.columns or piece.top < table.bottom) and (
            not _any_within(texts[page], table.bottom, piece.top)
            and _repeated(table.grid.rows, piece.rows) > 0
        )
    if page != table.page + 1 or _any_within(texts[page], -1e9, piece.top):
        return False
    # Footnotes may stand under each piece, so a repeated header outweighs them.
    return not _any_within(texts[table.page], table.bottom, 1e9) or _repeated(table.grid.rows, piece.rows) > 0


def _join(table: _Table, piece: Piece) -> int | None:
    """Add a piece to the table if it fits, and tell how many of its rows repeat the header."""
    _widen(table, piece)
    rows, width = table.grid.rows, len(table.grid.rows[0])
    skip = _repeated(rows, piece.rows)
    places: list[int] | None = list(range(width))
    if not skip or len(piece.rows[0]) != width:
        if moved_in := realigned(table.last, piece):
            piece = moved_in
        else:
            places = column_places(table.last, piece)
    if places is None:
        return None
    more = Grid[str]()
    for row in piece.rows[skip:]:
        more.rows.append([None] * width)
        for place, text in zip(places, row, strict=True):
            more.rows[-1][place] = " ".join(filter(None, (more.rows[-1][place], text))) or None
    if _is_header(more.rows, rows):
        return None
    if more.rows and _is_rest_of_row(rows, more.rows[0], table.grid):
        for column, text in enumerate(more.rows.pop(0)):
            top = _merge_at(table.grid, column)
            at = len(rows) - 1 if top is None else table.grid.merges[top][0][0]
            rows[at][column] = run_on(rows[at][column], text)
        moved = skip + 1
    else:
        moved = skip
    more.merges = [
        ((top - moved, places[left]), (bottom - moved, places[right]))
        for (top, left), (bottom, right) in piece.merges
        if top >= moved
    ]
    if piece.ruled:
        _carry_merges(table.grid, more, piece, moved, places)
    table.grid.extend(more)
    if len(places) == width:
        table.last = piece
    return skip


def _widen(table: _Table, piece: Piece) -> None:
    """Give the table the piece's columns, if all its rows so far were merged over some of them."""
    if not (table.last.ruled and piece.ruled and 0 < len(table.last.columns) < len(piece.columns)):
        return
    places = column_places(piece, table.last)
    if places is None or len(set(places)) < len(places) or not opens_with_fields(table.grid):
        return
    ends = [at - 1 for at in (*places[1:], len(piece.columns))]
    old, grid = table.grid, Grid[str]()
    grid.merges = [
        ((top, places[left]), (bottom, ends[right])) for (top, left), (bottom, right) in old.merges
    ]
    merged = {(y, x) for (a, b), (c, d) in old.merges for y in range(a, c + 1) for x in range(b, d + 1)}
    for y, row in enumerate(old.rows):
        texts = dict(zip(places, row, strict=True))
        grid.rows.append([texts.get(at) for at in range(len(piece.columns))])
        grid.merges += [
            ((y, left), (y, right))
            for x, (left, right) in enumerate(zip(places, ends, strict=True))
            if left < right and (y, x) not in merged
        ]
    table.grid, table.last = grid, piece


def _plain(row: Row) -> str:
    return "".join("".join(filter(None, row)).split())


def _repeated(rows: list[Row], more: list[Row]) -> int:
    """How many first rows of a piece are among the table's first rows. Titles need not be repeated."""
    head = [_plain(row) for row in rows[:_MOST_HEADER_ROWS]]
    first = _plain(more[0]) if more else ""
    if not first or first not in head:
        return 0
    start = head.index(first)
    if any(sum(map(bool, row)) > max(2, len(row) / 2) for row in rows[:start]):
        return 0  # it is a record, which happens to recur
    count = 1
    for known, row in zip(head[start + 1 :], more[1:], strict=False):
        # Below the first row, a header has merged cells, and so blanks.
        if known != _plain(row) or (all(row) and all(more[count - 1])):
            break
        count += 1
    return count


def _is_header(more: list[Row], rows: list[Row]) -> bool:
    """Whether a piece opens with words in all columns where it and the table have numbers."""
    if len(more) < 2 or len(rows) < 2:
        return False
    numeric = [
        at
        for at, (a, b) in enumerate(zip(rows[-1], more[-1], strict=True))
        if is_number(a or "") and is_number(b or "")
    ]
    words = [
        bool(text) and not is_number(text or "") and len(text or "") > 1
        for text in (more[0][at] for at in numeric)
    ]
    return bool(words) and all(words)


def _merge_at(grid: Grid[str], column: int) -> int | None:
    """Which merge of several rows holds this column of the last row."""
    end = len(grid.rows) - 1
    recent = range(len(grid.merges) - 1, max(-1, len(grid.merges) - 500), -1)
    return next(
        (at for at in recent if (m := grid.merges[at])[0][1] == column and m[0][0] < m[1][0] == end), None
    )


def _is_rest_of_row(rows: list[Row], row: Row, grid: Grid[str]) -> bool:
    """Whether the page ended inside a row: cells that all rows have are in only one half."""
    earlier = rows[-21:-1]
    always = [at for at in range(len(row)) if earlier and all(each[at] for each in earlier[1:] or earlier)]
    if not always or always[0] > 1 or any(_merge_at(grid, at) is not None for at in always):
        return False
    both = [(a, b) for a, b in zip(rows[-1], row, strict=True) if a and b]
    halved = [at for at in always if not (rows[-1][at] and row[at])]
    return (
        always[0] in halved
        and 2 * len(halved) >= len(always)
        and bool(both)
        and not is_total(Line(0, row))
        and not any(is_number(a) and is_number(b) for a, b in both)
    )


def _carry_merges(grid: Grid[str], more: Grid[str], piece: Piece, moved: int, places: list[int]) -> None:
    """A cell that is merged over the page's end is blank on one of the two pages."""
    end = len(grid.rows) - 1
    for column in range(len(grid.rows[0])) if more.rows else ():
        above = _merge_at(grid, column)
        below = next((m for m in more.merges if m[0] == (0, column) and m[1][0] > 0), None)
        top = end if above is None else grid.merges[above][0][0]
        upper, lower = grid.rows[top][column], more.rows[0][column]
        # One blank cell may be merged or empty. It counts as merged in a left column of merged cells.
        is_grouped = column < 2 and any(
            m[0][1] == column and 0 < m[0][0] < m[1][0] for m in grid.merges[-200:]
        )
        blank_is_tall = below if upper else above is not None
        if bool(upper) == bool(lower) or not (blank_is_tall or (is_grouped and upper)) or top == 0:
            continue
        grid.rows[top][column], more.rows[0][column] = upper or lower, None
        if above is not None:
            del grid.merges[above]
        if below:
            more.merges.remove(below)
        grid.merges.append(((top, column), (end + 1 + (below[1][0] if below else 0), column)))

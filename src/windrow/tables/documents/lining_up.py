"""Finds which of a table's columns the cells on its next page stand under."""

from itertools import pairwise

from msgspec.structs import replace

from windrow.tables.documents.content import Extent, Piece

_NEAR = 4  # points


def realigned(last: Piece, piece: Piece) -> Piece | None:
    """An unruled piece in the table's columns, if its own differ and its cells still fit them.

    Without a header, two columns of which each row fills one, such as paid in and paid out, look like one.
    """
    known = last.columns
    extents = [*piece.columns, *(place for row in piece.places for place in row)]
    if not piece.places or all(sum(_overlap(each, extent) for each in known) == 1 for extent in extents):
        return None
    spanned = any(sum(a < sum(each) / 2 < b for each in known) > 1 for a, b in piece.columns)
    if len(known) == len(piece.columns) and not spanned:
        return None
    unused = [not any(_overlap(each, place) for row in piece.places for place in row) for each in known]
    rows: list[list[str | None]] = []
    misfits = 0
    for texts, places in zip(piece.rows, piece.places, strict=True):
        row: list[str | None] = [None] * len(known)
        rows.append(row)
        for text, (left, right) in zip(filter(None, texts), places, strict=False):
            shared = [min(right, b) - max(left, a) for a, b in known]  # negative: how far apart
            touched = [at for at, each in enumerate(shared) if each > 0]
            at = touched[0] if sum(map(bool, texts)) == 1 and touched else shared.index(max(shared))
            if not touched:  # between two columns, of which one may have shown only its heading so far
                after = sum(b <= left for _, b in known)
                at = next((each for each in (after - 1, after) if unused[each : each + 1] == [True]), at)
            misfits += len(touched) != 1 or bool(row[at])
            row[at] = f"{row[at]} {text}" if row[at] else text
    if misfits > 0.25 * sum(map(len, piece.places)) or 2 * len(piece.columns) < len(known):
        return None
    return replace(piece, rows=rows, merges=[], columns=known)


def column_places(last: Piece, piece: Piece) -> list[int] | None:
    """For each column of a piece, the table's column that it stands under; None if they do not line up."""
    if last.ruled and piece.ruled:
        lefts = [left - last.columns[0][0] for left, _ in last.columns]
        widths = [each.columns[-1][1] - each.columns[0][0] for each in (last, piece)]
        found = [
            [
                at
                for at, known in enumerate(lefts)
                if abs(left - piece.columns[0][0] - known * widths[1] / widths[0]) < _NEAR
            ]
            for left, _ in piece.columns
        ]
        if abs(widths[0] - widths[1]) > 0.1 * widths[0]:
            return None
    else:
        found = [
            [at for at, known in enumerate(last.columns) if _overlap(known, each)] for each in piece.columns
        ]
        if len(found) == len(last.columns) and sum(at in each for at, each in enumerate(found)) >= 0.75 * len(
            found
        ):
            return list(range(len(found)))
    if any(len(each) != 1 for each in found):
        return None
    places = [each[0] for each in found]
    return places if len(set(places)) > 1 and all(a <= b for a, b in pairwise(places)) else None


def _overlap(first: Extent, second: Extent) -> bool:
    return first[0] < second[1] and second[0] < first[1]

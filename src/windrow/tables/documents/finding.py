"""Finds the tables of a page: first those that are ruled, then those in the text that is left."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from windrow.tables.documents.content import Passage, Piece
from windrow.tables.documents.framed import add_rows_outside, framed_table, is_only_header
from windrow.tables.documents.ink import (
    PAGE_NUMBER,
    Ink,
    Word,
    length_in_words,
    merged_rules,
)
from windrow.tables.documents.lines import Line, phrased, without_typed_rules
from windrow.tables.documents.ruled import Frame, frames
from windrow.tables.documents.unruled import is_chart, unruled_tables

_MARGIN = 0.09  # of the page's height


def find_tables(ink: Ink) -> tuple[list[Piece], list[Passage]]:
    """The tables from the top, and the lines that are in none."""
    words, typed = without_typed_rules(ink.words)
    ink = replace(ink, words=words, across=merged_rules(ink.across + typed), down=merged_rules(ink.down))
    pieces, words = _framed_tables(ink)
    margin = _MARGIN * (ink.page.bottom - ink.page.top)

    def in_margin(line: Line) -> bool:
        return not ink.page.top + margin < line.y < ink.page.bottom - margin

    body = phrased(words, ink.down)
    outside = [
        body.pop(at)
        for at, beside in ((0, 1), (-1, -2))
        if len(body) > 1 and in_margin(body[at]) and _is_running(body[at], body[beside])
    ]
    for lines in _page_columns(body, ink):
        used: set[int] = set()
        for piece, block in unruled_tables(lines, ink):
            # A ruled row or two may be a whole piece, or the header or the stripes of this one.
            ruled = [each for each in pieces if each.ruled and not each.sure and _overlap(each, piece)]
            if ruled and (not piece.sure or ruled[0].top <= piece.top < piece.bottom <= ruled[0].bottom):
                continue
            pieces = [*(each for each in pieces if each not in ruled), piece]
            used.update(map(id, block) if piece.sure else ())
        outside += (line for line in lines if id(line) not in used)
    passages = [Passage(line.text, line.y, in_margin(line)) for line in outside]
    return sorted(pieces, key=lambda piece: (round(piece.top / 5), piece.columns[0][0])), passages


def _framed_tables(ink: Ink) -> tuple[list[Piece], list[Word]]:
    """With the words that are left for other tables."""
    pieces, words = [], ink.words
    for frame in frames(ink.across, ink.down):
        inside = [word for word in words if frame.box.holds(word.x, word.y)]
        piece = framed_table(frame, inside, ink) if inside else None
        if piece:
            piece.sure = piece.sure and not is_only_header(piece, words)
            pieces.append(piece)
        if piece.sure if piece else inside and _is_plot(frame, ink):
            words = [word for word in words if not frame.box.holds(word.x, word.y)]
    for piece in pieces:
        if piece.sure and piece.ruled and (taken := set(map(id, add_rows_outside(piece, words)))):
            words = [word for word in words if id(word) not in taken]
    return pieces, words


def _overlap(first: Piece, second: Piece) -> bool:
    return (
        first.top < second.bottom
        and second.top < first.bottom
        and first.columns[0][0] < second.columns[-1][1]
        and second.columns[0][0] < first.columns[-1][1]
    )


def _is_running(line: Line, beside: Line) -> bool:
    """Whether the first or last line of a page is its head or foot, and not a row like the line beside it."""
    numbered = any(PAGE_NUMBER.fullmatch(phrase.text) for phrase in line.phrases) or line.text.isdigit()
    return len(line.phrases) <= 3 and (
        line.size < 0.92 * beside.size or (numbered and len(line.phrases) != len(beside.phrases))
    )


def _is_plot(frame: Frame, ink: Ink) -> bool:
    """Axes or bars, whose labels are no table either."""
    return is_chart(frame.box, ink) and frame.box.area < 0.6 * ink.page.area


def _page_columns(lines: list[Line], ink: Ink) -> Iterator[list[Line]]:
    """The lines of a page; of each half, if it is set in two columns, and of what runs across both."""
    middle, width = (ink.page.left + ink.page.right) / 2, ink.page.right - ink.page.left
    prose = [
        phrase
        for line in lines
        for phrase in line.phrases
        if len(line.phrases) <= 2
        and 0.28 * width < phrase.right - phrase.left < 0.47 * width
        and length_in_words(phrase.text) > 5.5
    ]
    left = sorted(each.right for each in prose if each.right < middle + 0.03 * width)
    right = sorted(each.left for each in prose if each.left > middle - 0.03 * width)
    if min(len(left), len(right)) < 5:
        yield lines
        return
    low, high = left[len(left) * 3 // 4], right[len(right) // 4]
    gutter = (low + high) / 2
    across: list[Line] = []
    for crosses, group in groupby(lines, lambda line: any(p.left < gutter < p.right for p in line.phrases)):
        run = list(group)
        is_ruled = (
            sum(run[0].y < y < run[-1].y and start < low and end > high for y, start, end in ink.across) > 1
        )
        if crosses or is_ruled or sum(run[0].top <= each.y <= run[-1].bottom for each in prose) < 4:
            across += run
        else:
            yield phrased(word for line in run for word in line.words if word.x < gutter)
            yield phrased(word for line in run for word in line.words if word.x >= gutter)
    yield across
